/* The example kmers, as whole processes. */
#include "genome.h"

#include "harness/peers.h"
#include "harness/row.h"

/* clang-format off */
static const bench_row rows[] = {
    /* jellyfish cannot read gzip, so the target is on plain text, with kmers on gzip beside it. */
    {"one copy", &milliseconds, {
        {"Upland",          CALL(kmers_seconds, GENOME_PLAIN)},
        {PEER("jellyfish"), CALL(jellyfish_seconds, GENOME_PLAIN), FASTER(3)},
        {"from gzip",       CALL(kmers_seconds, GENOME_GZIP), NO_TARGET}}},
    {"profiled", &milliseconds, {
        {"Upland",          CALL(kmers_profiled_seconds, GENOME_PLAIN)},
        {"plain",           CALL(kmers_seconds, GENOME_PLAIN), WITHIN(1.1)}}},
    {"ten copies, time", &milliseconds, {
        {"Upland",          CALL(kmers_seconds, GENOME_TEN)},
        {"one copy",        CALL(kmers_seconds, GENOME_PLAIN), WITHIN(11)}}},
    {"ten copies, memory", &megabytes, {
        {"Upland",          CALL(kmers_peak_bytes, GENOME_TEN)},
        {"at most",         CALL(kmers_allowed_bytes, GENOME_TEN), WITHIN(1)}}},
    {"two hosts", &milliseconds, {
        {"Upland",          CALL(kmers_counting_seconds, PAIR "bench-network-pin")},
        {"one host",        CALL(kmers_counting_seconds, "upcrun -n 2"), WITHIN(1.5)}}},
    {0},
};
/* clang-format on */

const bench_group kmers_group = {"kmers", rows, NULL};
