#!/bin/sh
# on.sh HOST COMMAND...: what ssh would do, for the hosts of job.sh.
host=$1
shift
exec unshare --uts --ipc --mount sh -ec "hostname $host; mount -t tmpfs shm /dev/shm; $*"
