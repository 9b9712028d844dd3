/* What checking costs: the examples, checked and not. Both must print the same. */
#include "harness/clock.h"
#include "harness/memory.h"
#include "harness/row.h"
#include "kmers/genome.h"

#include <err.h>
#include <stdbool.h>
#include <string.h>

#define KMERS(program) "upcrun -n 2 " program " -k 21 " GENOME_PLAIN
#define HISTOGRAM(program) "upcrun -n 2 " program " 20000000"

static bool is_kmers(const char *command)
{
    return strstr(command, "kmers");
}

/* The unchecked example's output. */
static const process_output *wanted_of(const char *command)
{
    static process_output kmers, histogram;
    if (is_kmers(command) && !*kmers.text) {
        kmers_seconds(GENOME_PLAIN); /* makes the input, and compares with jellyfish */
        kmers = process_run(KMERS("kmers"));
    } else if (!is_kmers(command) && !*histogram.text) {
        histogram = process_run(HISTOGRAM("bench-check-histogram-unchecked"));
    }
    return is_kmers(command) ? &kmers : &histogram;
}

static void compare(const char *command, const process_output *found, const process_output *wanted)
{
    /* Of kmers, the figures: the histogram's length varies with a baseline's commit. */
    const char *end = is_kmers(command) ? strstr(wanted->text, "\n\n") : NULL;
    size_t length = end ? (size_t)(end - wanted->text) + 1 : sizeof wanted->text;
    if (strncmp(found->text, wanted->text, length) != 0)
        errx(1, "'%s' should print:\n%sbut printed:\n%s", command, wanted->text, found->text);
}

static double seconds(const char *command)
{
    const process_output *wanted = wanted_of(command);
    uint64_t start = clock_now();
    const process_output found = process_run(command);
    double taken = clock_seconds_since(start);
    compare(command, &found, wanted);
    return taken;
}

static double peak_bytes(const char *command)
{
    const process_output *wanted = wanted_of(command);
    process_output found;
    double peak = memory_peak(command, &found);
    compare(command, &found, wanted);
    return peak;
}

/* clang-format off */
static const bench_row rows[] = {
    {"kmers, time", &milliseconds, {
        {"checked",   CALL(seconds, KMERS("bench-check-kmers"))},
        {"unchecked", CALL(seconds, KMERS("kmers")), WITHIN(5)}}},
    {"kmers, memory", &megabytes, {
        {"checked",   CALL(peak_bytes, KMERS("bench-check-kmers"))},
        {"unchecked", CALL(peak_bytes, KMERS("kmers")), WITHIN(2)}}},
    {"histogram, time", &milliseconds, {
        {"checked",   CALL(seconds, HISTOGRAM("bench-check-histogram"))},
        {"unchecked", CALL(seconds, HISTOGRAM("bench-check-histogram-unchecked")), WITHIN(5)}}},
    {"histogram, memory", &megabytes, {
        {"checked",   CALL(peak_bytes, HISTOGRAM("bench-check-histogram"))},
        {"unchecked", CALL(peak_bytes, HISTOGRAM("bench-check-histogram-unchecked")), WITHIN(2)}}},
    {0},
};
/* clang-format on */

const bench_group check_group = {"check", rows, NULL};
