/* How to start Upland and each MPI, for work that is bound by the latency of messages. */
#ifndef BENCH_MESSAGE_PEERS_H
#define BENCH_MESSAGE_PEERS_H

#include "peers.h"

/* Ranks that share cores must yield. Upland's and MPI's are dealt to the cores alike, in turn. */
#define UPCRUN_2 "upcrun -n 2 "
#define UPCRUN_8 "upcrun -n 8 --no-bind "
#define RANKS_2 "-n 2 "
#define RANKS_8 "-n 8 --mca mpi_yield_when_idle 1 "

/* On one host, messages of 8 KiB are 2x faster if sent eagerly, and large ones 1.6x faster with a
 * single copy, which is the default. Open MPI's own transport and UCX each win some rows. */
#define EAGER "--mca btl_vader_eager_limit 32768 "
#define OVER_UCX                                                                                   \
    MPIRUN_ANY_TRANSPORT "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any "          \
                         "-x UCX_TLS=self,posix,cma -x UCX_POSIX_SEG_SIZE=16k "
#define MPICH_HOST(ranks)                                                                          \
    "bench-collectives-mpiexec 1 " #ranks " -genv UCX_TLS self,posix,cma "                         \
    "-genv UCX_POSIX_SEG_SIZE 16k "
#define MPICH_HOSTS "bench-collectives-mpiexec 2 1 "
#define LONG_SEGMENTS "-genv UCX_TCP_TX_SEG_SIZE 256k -genv UCX_TCP_RX_SEG_SIZE 256k "

#endif
