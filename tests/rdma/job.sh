#!/usr/bin/env bash
# job.sh HOSTS RANKS_ON_EACH PROGRAM...: tests/net/job.sh for guest.sh's guest, over verbs.
#
# Soft-RoCE works only in the first network namespace, so the hosts share that, and the one card. UCX
# is allowed no other transport, and the job fails unless the card received packets.
set -euo pipefail
hosts=$1 ranks=$2
shift 2

packets() {
    cat /sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts
}

OMPI_MCA_plm_rsh_agent=$(dirname "$(realpath "$0")")/on.sh
export OMPI_MCA_plm_rsh_agent OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_rmaps_base_oversubscribe=1 HWLOC_PLUGINS_PATH=/none
export OMPI_MCA_odls_base_sigkill_timeout=0
export UCX_TLS=rc_verbs,ud_verbs UCX_UD_VERBS_ETH_DGID_CHECK=n
((ranks == 0)) ||
    set -- mpirun -n $((hosts * ranks)) --host "$(seq -s , -f "h%g:$ranks" 0 $((hosts - 1)))" "$@"

before=$(packets)
unshare --pid --fork --kill-child --mount-proc "$OMPI_MCA_plm_rsh_agent" h0 "${@@Q}"
received=$(($(packets) - before))
echo "the card received $received packets"
((received > 0))
