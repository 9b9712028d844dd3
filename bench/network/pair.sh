#!/bin/sh
# pair.sh MPIRUN_ARGUMENT...: a job of one rank on each of two new hosts, in the current folder.
exec "$(dirname "$(realpath "$0")")/../../tests/net/job.sh" 2 1 --wdir /run/here -x PATH "$@"
