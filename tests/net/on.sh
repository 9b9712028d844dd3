#!/bin/sh
# on.sh HOST COMMAND...: what ssh would do, for the hosts of hosts.sh.
host=$1
shift
exec nsenter --target "$(cat "/run/$host")" --net --uts --ipc --mount sh -c "$*"
