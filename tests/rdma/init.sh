#!/bin/busybox sh
# shellcheck shell=dash
# The first process of guest.sh's guest. If a step fails the kernel panics, which ends the guest.
set -e
/bin/busybox --install -s /bin
while read -r module; do
    insmod "/modules/$module"
done </modules/order

mkdir /lower /upper /guest
mount -t 9p -o ro,trans=virtio,msize=512000,cache=loose root /lower
mount -t tmpfs upper /upper
mkdir /upper/files /upper/work
mount -t overlay -o lowerdir=/lower,upperdir=/upper/files,workdir=/upper/work root /guest
mount -t proc proc /guest/proc
mount -t sysfs sysfs /guest/sys
mount -t devtmpfs dev /guest/dev
ln -s /proc/self/fd /guest/dev/fd
mkdir /guest/dev/shm /guest/dev/exchange
mount -t tmpfs shm /guest/dev/shm
mount -t 9p -o trans=virtio exchange /guest/dev/exchange
stty -onlcr

ip link set lo up
ip link add eth0 type dummy
ip address add 10.77.0.100/24 dev eth0
ip link set eth0 up
ulimit -l unlimited

export HOME=/root TEST_EXCHANGE=/dev/exchange
cp /bin/busybox /guest/dev/busybox
# shellcheck disable=SC2016
exec switch_root /guest /bin/sh -c '
    rdma link add rxe0 type rxe netdev eth0 && bash $TEST_EXCHANGE/command </dev/null
    echo $? >$TEST_EXCHANGE/status
    /dev/busybox poweroff -f'
