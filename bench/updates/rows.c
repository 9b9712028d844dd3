/* Random accesses to a table of 1 GB, from both of two hosts with one rank each, over TCP. */
#include "harness/peers.h"
#include "harness/row.h"

static bench_worker upland = {.command = PAIR PINNED "bench-updates-upland"};
static bench_worker mailbox = {.command = PAIR PINNED "bench-updates-mailbox"};
static bench_worker appends = {.command = PAIR "bench-updates-appends"};
static bench_worker mpi = {.command = PAIR MPI_EAGER_SETTINGS PINNED "bench-updates-mpi"};

/* clang-format off */
static const bench_row rows[] = {
    {"random add, non-blocking", &nanoseconds, {
        {"Upland",                 ASK(upland, "add-nbi")},
        {PEER("MPI by hand"),      ASK(mpi, "add"), WITHIN(2)},
        {PEER("MPI, locked adds"), ASK(mpi, "locked-add"), WITHIN(1.2)}}},
    {"random add, index list", &nanoseconds, {
        {"Upland",                 ASK(upland, "add-indexed")},
        {PEER("MPI by hand"),      ASK(mpi, "add"), WITHIN(2)},
        {PEER("MPI, locked adds"), ASK(mpi, "locked-add"), WITHIN(1.2)}}},
    {"random add, blocking", &nanoseconds, {
        {"Upland",                 ASK(upland, "add-blocking")},
        {PEER("MPI, locked adds"), ASK(mpi, "locked-add"), WITHIN(2)}}},
    {"random add, by mailbox", &nanoseconds, {
        {"Upland",                 ASK(mailbox, "add")},
        {PEER("MPI by hand"),      ASK(mpi, "add"), WITHIN(1.2)}}},
    {"random gather, index list", &nanoseconds, {
        {"Upland",                 ASK(upland, "gather-indexed")},
        {PEER("MPI by hand"),      ASK(mpi, "gather"), WITHIN(1.3)}}},
    {"random fetch-add, index list", &nanoseconds, {
        {"Upland",                 ASK(upland, "fetch-add-indexed")},
        {PEER("MPI by hand"),      ASK(mpi, "fetch-add"), WITHIN(1.3)}}},
    {"appends alone, non-blocking", &nanoseconds, {
        {"Upland",                 ASK(appends, "nbi-2")},
        {"one thread",             ASK(appends, "nbi-1"), WITHIN(1.2)}}},
    {"appends alone, blocking", &nanoseconds, {
        {"Upland",                 ASK(appends, "blocking-2")},
        {"one thread",             ASK(appends, "blocking-1"), WITHIN(1.2)}}},
    {0},
};
/* clang-format on */

const bench_group updates_group = {"updates", rows, NULL};
