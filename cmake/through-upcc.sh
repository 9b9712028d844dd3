#!/bin/sh
# through-upcc.sh UPCC LEVEL CC ARGUMENT...: CMake's command for CC, with upcc in front.
# LEVEL holds unless the arguments have their own -O.
upcc=$1 level=$2
export UPCC_CC="$3"
shift 3
exec "$upcc" "$level" "$@"
