/* Put with signal and wait, beside MPI's send and receive (ping_pong.h); and how soon and how
 * cheaply a sleeping waiter sees a write (sleeper.c). */
#include "harness/message_peers.h"
#include "harness/row.h"

#define UPLAND "bench-signals-upland"
#define MPI "bench-signals-mpi"
#define MPICH "bench-signals-mpich"
#define SLEEPER "bench-signals-sleeper "

typedef struct workers {
    bench_worker upland, open_mpi, mpich, variant;
} workers;

/* clang-format off */
#define ON_ONE_HOST(ranks) {                                                                       \
    {.command = UPCRUN_##ranks UPLAND},                                                            \
    {.command = MPIRUN RANKS_##ranks EAGER MPI},                                                   \
    {.command = MPICH_HOST(ranks) MPICH},                                                          \
    {.command = OVER_UCX RANKS_##ranks MPI}}

static workers two = ON_ONE_HOST(2), eight = ON_ONE_HOST(8), hosts = {
    {.command = PAIR PINNED UPLAND},
    {.command = PAIR MPI_EAGER_SETTINGS PINNED MPI},
    {.command = MPICH_HOSTS MPICH},
    {.command = MPICH_HOSTS LONG_SEGMENTS MPICH}};

#define PING_PONG(name, unit, on, work, variant_name, ...)                                         \
    {"ping-pong, " name, &(unit), {                                                                \
        {"Upland",           ASK((on).upland, work)},                                              \
        {PEER("Open MPI"),   ASK((on).open_mpi, work), __VA_ARGS__},                               \
        {PEER("MPICH"),      ASK((on).mpich, work),    OR},                                        \
        {PEER(variant_name), ASK((on).variant, work),  OR}}}
#define NEAR_PAIRS(name, unit, on, work, ...) PING_PONG(name, unit, on, work, "Open MPI, UCX", __VA_ARGS__)
#define FAR_PAIR(name, work) PING_PONG(name, microseconds, hosts, work, "MPICH, 256k", NO_TARGET)

#define ONE_HOST(work)  {"Upland", CALL(process_number, UPCRUN_2 "--no-bind " SLEEPER work)}
#define TWO_HOSTS(work) {"Upland", CALL(process_number, PAIR PINNED SLEEPER work)}

static const bench_row rows[] = {
    NEAR_PAIRS("8 B, 2 ranks",                     nanoseconds,  two,   "ping-1-8",       FASTER(1.5)),
    NEAR_PAIRS("8 B apart from its word, 2 ranks", nanoseconds,  two,   "apart-1-8",      FASTER(1.5)),
    NEAR_PAIRS("8 KiB, 2 ranks",                   nanoseconds,  two,   "ping-1-8192",    FASTER(1.5)),
    /* Ranks are dealt to the cores in turn. */
    NEAR_PAIRS("8 B, 8 ranks, across cores",       microseconds, eight, "ping-1-8",       NO_SLOWER),
    NEAR_PAIRS("8 B, 8 ranks, within cores",       microseconds, eight, "ping-2-8",       NO_SLOWER),
    FAR_PAIR("8 B, two hosts",   "ping-1-8"),
    FAR_PAIR("8 KiB, two hosts", "ping-1-8192"),
    FAR_PAIR("1 MiB, two hosts", "ping-1-1048576"),

    {"asleep: a signal, one host",           &microseconds, {ONE_HOST("signal"),  {AT_MOST(200e-6)}}},
    {"asleep: a signal, on a busy core",     &microseconds, {ONE_HOST("busy"),    {AT_MOST(200e-6)}}},
    {"asleep: a signal, two hosts",          &microseconds, {TWO_HOSTS("signal"), {AT_MOST(200e-6)}}},
    {"asleep: a plain put, one host",        &microseconds, {ONE_HOST("put"),     {AT_MOST(1e-3)}}},
    {"asleep: a plain put, two hosts",       &microseconds, {TWO_HOSTS("put"),    {AT_MOST(1e-3)}}},
    {"asleep: of a core",                    &percent,      {ONE_HOST("idle"),    {AT_MOST(0.03)}}},
    {"asleep: of a core, another host's word", &percent,    {TWO_HOSTS("far"),    {AT_MOST(0.15)}}},
    {0},
};
/* clang-format on */

const bench_group signals_group = {"signals", rows, NULL};
