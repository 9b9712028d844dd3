/* Plainly written UPC beside plain C, and between two hosts beside MPI or UPC by hand. */
#include "harness/peers.h"
#include "harness/row.h"

#define HOST "upcrun -n 2 bench-upc-"
#define HOSTS PAIR PINNED "bench-upc-"

enum { GCC_L2, CLANG_L2, GCC_LARGE, CLANG_LARGE, VARIANTS };
enum { GCC, CLANG, COMPILERS };

/* clang-format off */
#define WORKERS(program)                                                                           \
    {[GCC_L2]      = {.command = HOST program "-gcc-l2"},                                          \
     [CLANG_L2]    = {.command = HOST program "-clang-l2"},                                        \
     [GCC_LARGE]   = {.command = HOST program "-gcc-large"},                                       \
     [CLANG_LARGE] = {.command = HOST program "-clang-large"}}
#define ONE_SIZE(program)                                                                          \
    {[GCC]         = {.command = HOST program "-gcc"},                                             \
     [CLANG]       = {.command = HOST program "-clang"}}
/* clang-format on */

static bench_worker triad[VARIANTS] = WORKERS("triad");
static bench_worker vectors[VARIANTS] = WORKERS("vectors");
static bench_worker stencil[VARIANTS] = WORKERS("stencil");
static bench_worker matmul[VARIANTS] = WORKERS("matmul");
static bench_worker reads[VARIANTS] = WORKERS("random");
static bench_worker list[VARIANTS] = WORKERS("list");
static bench_worker sparse[VARIANTS] = WORKERS("sparse");
static bench_worker scalar[COMPILERS] = ONE_SIZE("scalar");
static bench_worker atomics[COMPILERS] = ONE_SIZE("atomics");
static bench_worker tiled[COMPILERS] = ONE_SIZE("tiled");
static bench_worker merge[COMPILERS] = ONE_SIZE("merge");
static bench_worker ranges[COMPILERS] = ONE_SIZE("ranges");

static bench_worker stencil_hosts = {.command = HOSTS "stencil-gcc-large"};
static bench_worker stencil_mpi = {.command = PAIR MPI_SETTINGS PINNED "bench-upc-stencil-mpi"};
static bench_worker histogram = {.command = HOSTS "atomics-gcc"};
static bench_worker blocking = {.command = HOSTS "atomics-O0 fetching"};
static bench_worker by_hand = {.command = PAIR MPI_EAGER_SETTINGS PINNED "bench-updates-mpi"};
static bench_worker gather = {.command = HOSTS "gather"};
static bench_worker gather_unoptimised = {.command = HOSTS "gather-O0"};
static bench_worker xor_updates = {.command = HOSTS "xor"};
static bench_worker knapsack = {.command = HOSTS "knapsack"};
static bench_worker cg = {.command = HOSTS "cg"};
static bench_worker slabs = {.command = HOSTS "slabs"};
static bench_worker faces = {.command = HOSTS "faces"};
static bench_worker transpose = {.command = HOSTS "transpose"};
static bench_worker permute = {.command = HOSTS "permute"};
static bench_worker triangles = {.command = HOSTS "triangles"};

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
#define BOTH(name, unit, workers, work, peer, times)                                               \
    ROW(name ", gcc",   unit, (workers)[GCC],   work, peer, times),                                \
    ROW(name ", clang", unit, (workers)[CLANG], work, peer, times)
#define BY_HAND(name, worker, work, times)                                                         \
    {name ", two hosts", &milliseconds, {                                                          \
        {"Upland",            ASK(worker, work)},                                                  \
        {"by hand",           ASK(worker, work "-by-hand"), WITHIN(times)}}}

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
    ROWS("sparse, blocked", sparse,  "blocked",        "sparse-plain",  1.5, 1.5),
    ROWS("sparse, cyclic",  sparse,  "cyclic",         "sparse-plain",  1.5, 1.5),
    BOTH("shared scalar",             &microseconds, scalar,  "scalar",       "scalar-plain",  1.5),
    BOTH("fetch-add",                 &nanoseconds,  atomics, "fetch-add",    "raw-fetch-add", 1.15),
    BOTH("tiled product",             &microseconds, tiled,   "tiled",        "tiled-plain",   1.2),
    BOTH("merge",                     &microseconds, merge,   "merge",        "merge-plain",   2),
    BOTH("cyclic range",              &microseconds, ranges,  "blend-cyclic", "blend-plain",   2),
    BOTH("block-cyclic range",        &microseconds, ranges,  "blend-blocks", "blend-plain",   2),
    BOTH("cyclic range, scan",        &microseconds, ranges,  "scan-cyclic",  "scan-plain",    2),
    BOTH("block-cyclic range, scan",  &microseconds, ranges,  "scan-blocks",  "scan-plain",    2),
    {"stencil, two hosts", &milliseconds, {
        {"Upland",            ASK(stencil_hosts, "stencil")},
        {PEER("Open MPI"),    ASK(stencil_mpi, "stencil"), WITHIN(1.3)}}},
    {"histogram, two hosts", &nanoseconds, {
        {"Upland",            ASK(histogram, "table-add")},
        {"blocking",          ASK(blocking, "table-add"), FASTER(150)},
        {PEER("MPI by hand"), ASK(by_hand, "add"), WITHIN(1.3)}}},
    {"xor updates, two hosts", &nanoseconds, {
        {"Upland",            ASK(xor_updates, "xor")},
        {PEER("MPI by hand"), ASK(by_hand, "add"), WITHIN(1.3)}}},
    {"gather, two hosts", &nanoseconds, {
        {"Upland",            ASK(gather, "gather")},
        {"-O0",               ASK(gather_unoptimised, "gather"), FASTER(30)},
        {"index lists",       ASK(gather, "gather-by-hand"), NO_TARGET}}},
    BY_HAND("knapsack",           knapsack,  "knapsack",  1.5),
    BY_HAND("CG, random columns", cg,        "random",    1.5),
    BY_HAND("CG, banded",         cg,        "banded",    1.5),
    BY_HAND("3-D stencil, slabs", slabs,     "slabs",     1.5),
    BY_HAND("3-D stencil, faces", faces,     "faces",     1.5),
    BY_HAND("transpose",          transpose, "transpose", 3),
    BY_HAND("permute rows",       permute,   "permute",   3),
    BY_HAND("triangles",          triangles, "triangles", 3),
    {0},
};
/* clang-format on */

const bench_group upc_group = {"upc", rows, NULL};
