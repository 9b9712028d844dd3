/* One step of a 3-D halo exchange (halo.h), beside MPI's derived types. */
#include "harness/peers.h"
#include "harness/row.h"

#define UPLAND "bench-halo-upland"
#define MPI "bench-halo-mpi"
#define MPICH "bench-halo-mpich"

/* The workers for one placement of ranks. */
typedef struct halo_workers {
    bench_worker upland, open_mpi, over_ucx, mpich;
} halo_workers;

/* Between hosts, each peer sends every face eagerly and whole. */
#define VADER_EAGER "--mca btl_vader_eager_limit 32768 "
#define TCP_EAGER "--mca btl_tcp_eager_limit 262144 --mca btl_tcp_max_send_size 262144 "
#define PML_UCX "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any "

/* clang-format off */
static halo_workers host = {
    {.command = "upcrun -n 2 " UPLAND},
    {.command = MPIRUN "-n 2 " VADER_EAGER MPI},
    {.command = MPIRUN_ANY_TRANSPORT "-n 2 " PML_UCX "-x UCX_TLS=self,posix,cma -x UCX_POSIX_SEG_SIZE=16k " MPI},
    {.command = "bench-collectives-mpiexec 1 2 -genv UCX_TLS self,posix,cma -genv UCX_POSIX_SEG_SIZE 16k " MPICH}};

static halo_workers hosts = {
    {.command = PAIR PINNED UPLAND},
    {.command = PAIR MPI_SETTINGS TCP_EAGER PINNED MPI},
    {.command = PAIR PML_UCX UCX_SETTINGS "-x UCX_RNDV_THRESH=inf " PINNED MPI},
    {.command = "bench-collectives-mpiexec 2 1 -genv UCX_TCP_TX_SEG_SIZE 256k -genv UCX_TCP_RX_SEG_SIZE 256k "
                "-genv UCX_RNDV_THRESH inf " MPICH}};

#define ROW(name, on, work)                                                                        \
    {name, &microseconds, {                                                                        \
        {"Upland",              ASK((on).upland, work)},                                           \
        {PEER("Open MPI"),      ASK((on).open_mpi, work), NO_SLOWER},                              \
        {PEER("Open MPI, UCX"), ASK((on).over_ucx, work), OR},                                     \
        {PEER("MPICH"),         ASK((on).mpich, work),    OR}}}
#define ROWS(edge, place, on)                                                                      \
    ROW("x faces of " #edge "^3, " place, on, "x-" #edge),                                         \
    ROW("y faces of " #edge "^3, " place, on, "y-" #edge),                                         \
    ROW("z faces of " #edge "^3, " place, on, "z-" #edge),                                         \
    ROW("all faces of " #edge "^3, " place, on, "xyz-" #edge)

static const bench_row rows[] = {
    ROWS(16,  "two hosts", hosts),
    ROWS(160, "two hosts", hosts),
    ROWS(16,  "one host",  host),
    ROWS(160, "one host",  host),
    {0},
};
/* clang-format on */

const bench_group halo_group = {"halo", rows, NULL};
