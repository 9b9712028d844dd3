/* The example kmers, as whole processes. */
#include "genome.h"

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
    {"reads, time", &milliseconds, {
        {"Upland",          CALL(kmers_seconds, GENOME_READS)},
        {PEER("KMC"),       CALL(kmc_seconds, GENOME_READS), FASTER(2)}}},
    {"reads, memory", &megabytes, {
        {"Upland",          CALL(kmers_peak_bytes, GENOME_READS)},
        {PEER("KMC"),       CALL(kmc_peak_bytes, GENOME_READS), WITHIN(1)}}},
    {"two hosts, one copy", &milliseconds, {
        {"Upland",          CALL(kmers_two_hosts_seconds, GENOME_PLAIN)},
        {"one host",        CALL(kmers_one_host_seconds, GENOME_PLAIN), WITHIN(1.5)}}},
    {"two hosts, reads", &milliseconds, {
        {"Upland",          CALL(kmers_two_hosts_seconds, GENOME_READS)},
        {"one host",        CALL(kmers_one_host_seconds, GENOME_READS), WITHIN(1.5)}}},
    {0},
};
/* clang-format on */

const bench_group kmers_group = {"kmers", rows, NULL};
