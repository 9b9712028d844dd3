#!/usr/bin/env bash
# slurm.sh COMMAND...: under tests/net/hosts.sh, makes a Slurm cluster of its hosts, and runs COMMAND on
# the first. Each node claims 4 processors, and binds nothing. The daemons' logs are in /run/slurm.
# TEST_SLURM_CONF may hold further lines for slurm.conf.
# Without the packages that `./dev test full` unpacks, or as another user than root, it exits with 77.
set -euo pipefail
source_tree=$(realpath "$(dirname "$0")/../..")
slurm=$source_tree/build/slurm
on=$source_tree/tests/net/on.sh
if [[ ! -e /run/h0 ]]; then
    echo "slurm.sh: run this under tests/net/hosts.sh" >&2
    exit 2
elif [[ ! -x $slurm/usr/bin/srun ]]; then
    echo "skipped: Slurm is not unpacked in $slurm" >&2
    exit 77
elif [[ $(</proc/self/setgroups) != allow ]]; then
    echo "skipped: slurmd needs root" >&2
    exit 77
fi
hosts=(/run/h[0-9]*)
hosts=("${hosts[@]#/run/}")

# Slurm's programs look for their parts under /usr, so each host sees the packages laid over its own.
mkdir -p /run/munge /run/slurm/usr/sbin
for daemon in slurmctld slurmd slurmstepd; do
    ln -s "$daemon-wlm" "/run/slurm/usr/sbin/$daemon"
done
ln -s "$slurm/usr" /run/slurm/packages
for host in "${hosts[@]}"; do
    "$on" "$host" mount -t overlay slurm -o lowerdir=/run/slurm/usr:/run/slurm/packages:/usr /usr
done

export SLURM_CONF=/run/slurm/slurm.conf
cat >$SLURM_CONF <<END
ClusterName=test
SlurmctldHost=h0
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmctldLogFile=/run/slurm/slurmctld.log
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmdLogFile=/run/slurm/%n.log
SlurmdParameters=config_overrides
TmpFS=/run/slurm/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
NodeName=$(IFS=,; echo "${hosts[*]}") CPUs=4
PartitionName=all Nodes=ALL Default=YES
${TEST_SLURM_CONF-}
END

echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf # never used; this one starts without /sys/fs/cgroup

PATH+=:/usr/sbin
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed 2>/dev/null
slurmctld
for host in "${hosts[@]}"; do
    mkdir "/run/slurm/$host"
    "$on" "$host" slurmd
done
until (($(sinfo --noheader --Node --responding --states idle | wc -l) == ${#hosts[@]})); do
    if ((SECONDS > 60)); then
        tail /run/slurm/*.log >&2
        exit 1
    fi
    sleep 0.1
done
exec "$@"
