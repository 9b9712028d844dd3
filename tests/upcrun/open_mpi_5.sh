#!/usr/bin/env bash
# open_mpi_5.sh COMMAND...: under tests/net/hosts.sh, runs COMMAND with Open MPI 5's mpirun first in PATH.
# Without the package that `./dev test full` fetches, it exits with 77, "skipped".
set -euo pipefail
prefix=$(realpath "$(dirname "$0")/../..")/build/open_mpi_5
if [[ ! -x $prefix/bin/prterun ]]; then
    echo "skipped: Open MPI 5 is not in $prefix" >&2
    exit 77
fi
export PATH=$prefix/bin:$PATH PRTE_MCA_plm_ssh_agent=${OMPI_MCA_plm_rsh_agent:?run this under tests/net/hosts.sh}
exec "$@"
