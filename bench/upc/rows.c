/* Plainly written UPC beside plain C, and between two hosts beside MPI. */
#include "harness/peers.h"
#include "harness/row.h"

#define HOST "upcrun -n 2 bench-upc-"
#define HOSTS PAIR PINNED "bench-upc-"

enum { GCC_L2, CLANG_L2, GCC_LARGE, CLANG_LARGE, VARIANTS };

/* clang-format off */
#define WORKERS(program)                                                                           \
    {[GCC_L2]      = {.command = HOST program "-gcc-l2"},                                          \
     [CLANG_L2]    = {.command = HOST program "-clang-l2"},                                        \
     [GCC_LARGE]   = {.command = HOST program "-gcc-large"},                                       \
     [CLANG_LARGE] = {.command = HOST program "-clang-large"}}
/* clang-format on */

static bench_worker triad[VARIANTS] = WORKERS("triad");
static bench_worker vectors[VARIANTS] = WORKERS("vectors");
static bench_worker stencil[VARIANTS] = WORKERS("stencil");
static bench_worker matmul[VARIANTS] = WORKERS("matmul");
static bench_worker reads[VARIANTS] = WORKERS("random");
static bench_worker list[VARIANTS] = WORKERS("list");
static bench_worker scalar_gcc = {.command = HOST "scalar-gcc"};
static bench_worker scalar_clang = {.command = HOST "scalar-clang"};
static bench_worker atomics_gcc = {.command = HOST "atomics-gcc"};
static bench_worker atomics_clang = {.command = HOST "atomics-clang"};

static bench_worker stencil_hosts = {.command = HOSTS "stencil-gcc-large"};
static bench_worker stencil_mpi = {.command = PAIR MPI_SETTINGS PINNED "bench-upc-stencil-mpi"};
static bench_worker histogram = {.command = HOSTS "atomics-gcc"};
static bench_worker blocking = {.command = HOSTS "atomics-gcc fetching"};
static bench_worker by_hand = {.command = PAIR MPI_EAGER_SETTINGS PINNED "bench-updates-mpi"};
static bench_worker gather = {.command = HOSTS "gather"};
static bench_worker gather_unoptimised = {.command = HOSTS "gather-O0"};

/* clang-format off */
#define ROW(name, unit, worker, work, peer, times)                                                 \
    {name, unit, {                                                                                 \
        {"Upland",            ASK(worker, work)},                                                  \
        {"C",                 ASK(worker, peer), WITHIN(times)}}}
#define ROWS(name, workers, work, peer, in_cache, outside)                                         \
    ROW(name ", gcc, L2",       &microseconds, (workers)[GCC_L2],      work, peer, in_cache),      \
    ROW(name ", clang, L2",     &microseconds, (workers)[CLANG_L2],    work, peer, in_cache),      \
    ROW(name ", gcc, 256 MB",   &milliseconds, (workers)[GCC_LARGE],   work, peer, outside),       \
    ROW(name ", clang, 256 MB", &milliseconds, (workers)[CLANG_LARGE], work, peer, outside)

static const bench_row rows[] = {
    ROWS("triad",           triad,   "triad",          "triad-plain",   1.1, 1.1),
    ROWS("triad, pointers", triad,   "triad-pointers", "triad-plain",   1.1, 1.1),
    ROWS("axpy",            vectors, "axpy",           "axpy-plain",    1.1, 1.1),
    ROWS("axpy, pointers",  vectors, "axpy-pointers",  "axpy-plain",    1.1, 1.1),
    ROWS("dot",             vectors, "dot",            "dot-plain",     1.1, 1.1),
    ROWS("dot, pointers",   vectors, "dot-pointers",   "dot-plain",     1.1, 1.1),
    ROWS("stencil",         stencil, "stencil",        "stencil-plain", 1.2, 1.2),
    ROWS("matmul",          matmul,  "matmul",         "matmul-plain",  1.2, 1.2),
    ROWS("random reads",    reads,   "random",         "random-plain",  3,   1.3),
    ROWS("shared [] reads", reads,   "random-indefinite", "random-plain", 3,  1.3),
    ROWS("list",            list,    "list",           "list-plain",    2.5, 1.3),
    ROW("shared scalar, gcc",   &microseconds, scalar_gcc,   "scalar", "scalar-plain", 1.5),
    ROW("shared scalar, clang", &microseconds, scalar_clang, "scalar", "scalar-plain", 1.5),
    ROW("fetch-add, gcc",   &nanoseconds, atomics_gcc,   "fetch-add", "raw-fetch-add", 1.15),
    ROW("fetch-add, clang", &nanoseconds, atomics_clang, "fetch-add", "raw-fetch-add", 1.15),
    {"stencil, two hosts", &milliseconds, {
        {"Upland",            ASK(stencil_hosts, "stencil")},
        {PEER("Open MPI"),    ASK(stencil_mpi, "stencil"), WITHIN(1.3)}}},
    {"histogram, two hosts", &nanoseconds, {
        {"Upland",            ASK(histogram, "table-add")},
        {"blocking",          ASK(blocking, "table-add"), FASTER(150)},
        {PEER("MPI by hand"), ASK(by_hand, "add"), WITHIN(2)}}},
    {"gather, two hosts", &nanoseconds, {
        {"Upland",            ASK(gather, "gather")},
        {"-O0",               ASK(gather_unoptimised, "gather"), FASTER(30)}}},
    {0},
};
/* clang-format on */

const bench_group upc_group = {"upc", rows, NULL};
