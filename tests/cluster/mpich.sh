#!/usr/bin/env bash
# mpich.sh COMMAND...: under tests/net/hosts.sh, runs COMMAND with MPICH's launcher, Hydra, first in PATH
# as mpiexec and mpirun. Without the packages that `./dev test full` unpacks, it exits with 77, "skipped".
set -euo pipefail
source_tree=$(realpath "$(dirname "$0")/../..")
mpich=$source_tree/build/mpich
if [[ ! -e /run/h0 ]]; then
    echo "mpich.sh: run this under tests/net/hosts.sh" >&2
    exit 2
elif [[ ! -x $mpich/usr/bin/mpiexec.hydra ]]; then
    echo "skipped: MPICH is not unpacked in $mpich" >&2
    exit 77
fi

mkdir /run/mpich
for name in mpiexec mpirun mpiexec.hydra; do
    ln -s "$mpich/usr/bin/mpiexec.hydra" "/run/mpich/$name"
done
ln -s "$mpich/usr/bin/hydra_pmi_proxy" /run/mpich

export PATH=/run/mpich:$PATH
export LD_LIBRARY_PATH=$mpich/usr/lib/$HOSTTYPE-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# In a Slurm allocation Hydra reaches the other hosts through srun.
[[ -n ${SLURM_JOB_ID-} ]] || export HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=$source_tree/tests/net/on.sh
exec "$@"
