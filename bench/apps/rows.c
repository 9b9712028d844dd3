/* The examples that use mailboxes, beside the same programs batched by hand, on two ranks. */
#include "harness/peers.h"
#include "harness/row.h"

#define UPLAND "bench-apps-upland"
#define BY_HAND "bench-apps-mpi"

/* Open MPI has two ways to use TCP, and two to use shared memory: by default the kernel copies a
 * large message once, but with these settings it goes through a queue, and the sender never waits.
 */
#define OVER_UCX                                                                                   \
    "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any -x UCX_RNDV_THRESH=inf "
#define THROUGH_QUEUE                                                                              \
    "--mca btl_vader_eager_limit 262144 --mca btl_vader_rndv_eager_limit 262144 "                  \
    "--mca btl_vader_max_send_size 262144 --mca btl_vader_segment_size 33554432 "

static bench_worker upland_far = {.command = PAIR PINNED UPLAND};
static bench_worker mpi_tcp = {.command = PAIR MPI_EAGER_SETTINGS BY_HAND};
static bench_worker mpi_ucx = {.command = PAIR OVER_UCX UCX_SETTINGS BY_HAND};
static bench_worker upland_near = {.command = "upcrun -n 2 " UPLAND};
static bench_worker mpi_kernel = {.command = MPIRUN "-n 2 " BY_HAND};
static bench_worker mpi_queue = {.command = MPIRUN "-n 2 " THROUGH_QUEUE BY_HAND};

/* clang-format off */
static const bench_row rows[] = {
    {"word counts, two hosts", &milliseconds, {
        {"Upland",                      ASK(upland_far, "words")},
        {PEER("MPI by hand"),           ASK(mpi_tcp, "words/128"), WITHIN(1.2)},
        {PEER("MPI by hand, UCX"),      ASK(mpi_ucx, "words/128"), OR}}},
    {"search, two hosts", &milliseconds, {
        {"Upland",                      ASK(upland_far, "search")},
        {PEER("MPI by hand"),           ASK(mpi_tcp, "search/128"), WITHIN(1.2)},
        {PEER("MPI by hand, UCX"),      ASK(mpi_ucx, "search/128"), OR},
        {PEER("MPI for a pair"),        ASK(mpi_tcp, "search-pair/128"), WITHIN(1.2)},
        {PEER("MPI for a pair, UCX"),   ASK(mpi_ucx, "search-pair/128"), OR}}},
    {"word counts, one host", &milliseconds, {
        {"Upland",                      ASK(upland_near, "words")},
        {PEER("MPI by hand"),           ASK(mpi_kernel, "words/32"), WITHIN(1.2)},
        {PEER("MPI by hand, eager"),    ASK(mpi_queue, "words/32"), OR}}},
    {"search, one host", &milliseconds, {
        {"Upland",                      ASK(upland_near, "search")},
        {PEER("MPI by hand"),           ASK(mpi_kernel, "search/128"), WITHIN(1.2)},
        {PEER("MPI by hand, eager"),    ASK(mpi_queue, "search/32"), OR},
        {PEER("MPI for a pair"),        ASK(mpi_kernel, "search-pair/128"), WITHIN(1.2)},
        {PEER("MPI for a pair, eager"), ASK(mpi_queue, "search-pair/32"), OR}}},
    {0},
};
/* clang-format on */

const bench_group apps_group = {"apps", rows, NULL};
