#!/usr/bin/env bash
# job.sh HOSTS RANKS_ON_EACH PROGRAM...: runs a job with a stock mpirun, on hosts made for it.
# With no ranks, it runs the program itself on the first host.
set -euo pipefail
hosts=$(dirname "$0")/hosts.sh
(($2 > 0)) || exec "$hosts" "$1" "${@:3}"
names=$(seq -s , -f "h%g:$2" 0 $(($1 - 1)))
exec "$hosts" "$1" mpirun -n $(($1 * $2)) --host "$names" "${@:3}"
