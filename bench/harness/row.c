/* Measuring and printing rows. A machine's speed drifts, so contenders take turns, and a ratio is
 * the median of the ratios within each round, not the ratio of the medians. */
#include "row.h"

#include "process.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 32 };
enum { ROUNDS = 15 }; /* odd, so that a median is a sample */

/* Long enough to hide the cost of starting a sample, short enough that a round sees one machine. */
static const double sample_seconds = 0.03;

const bench_unit nanoseconds = {"ns", 1e-9}, microseconds = {"us", 1e-6},
                 milliseconds = {"ms", 1e-3}, bytes = {"B", 1}, megabytes = {"MB", 1e6},
                 percent = {"%", 0.01};

typedef struct series {
    uint64_t repetitions; /* in a worker's sample */
    double samples[ROUNDS];
} series;

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(series copy)
{
    qsort(copy.samples, ROUNDS, sizeof *copy.samples, compare_doubles);
    return copy.samples[ROUNDS / 2];
}

static double median_ratio(const series *above, const series *below)
{
    series ratios = {0};
    for (int round = 0; round < ROUNDS; round++)
        ratios.samples[round] = above->samples[round] / below->samples[round];
    return median(ratios);
}

static double median_difference(const series *from, const series *taken)
{
    series differences = {0};
    for (int round = 0; round < ROUNDS; round++)
        differences.samples[round] = from->samples[round] - taken->samples[round];
    return median(differences);
}

static double take_sample(const bench_contender *who, uint64_t repetitions)
{
    process_set_deadline(who->name);
    if (who->worker)
        return worker_time(who->worker, who->argument, repetitions) / (double)repetitions;
    return who->sample ? who->sample(who->argument) : who->constant;
}

/* Warms the contender up, and finds how many repetitions fill a sample. It takes the best speed of
 * several tries, since one stall would otherwise leave every sample too short. */
static uint64_t calibrate(const bench_contender *who)
{
    double best = take_sample(who, 1);
    uint64_t repetitions = 1;
    for (int attempt = 0; who->worker && attempt < 4; attempt++) {
        double seconds = take_sample(who, repetitions);
        best = seconds < best ? seconds : best;
        repetitions = 1 + (uint64_t)(sample_seconds / best);
    }
    return repetitions;
}

static void print_value(const series *measured, const bench_unit *unit)
{
    double value = median(*measured) / unit->size;
    printf(" %7.*f %-2s", value < 10 ? 2 : value < 100, value, unit->symbol);
}

static void print_verdict(const char *target, bool met)
{
    printf("%-13s %s\n", target, met ? "met" : "short");
}

static void print_line(const bench_row *row, const series *measured, int index)
{
    const bench_contender *peer = &row->contenders[index];
    const series *ours = &measured[0], *theirs = &measured[index];
    printf("%-*s", NAME_WIDTH, row->name);
    print_value(ours, row->unit);
    printf("  %-10s", peer->name);
    print_value(theirs, row->unit);

    char target[32];
    if (peer->relation == BENCH_NEAR) {
        double excess = median_difference(ours, theirs) / row->unit->size;
        printf(" %+5.2f %-2s  ", excess, row->unit->symbol);
        snprintf(target, sizeof target, "within %g %s", peer->bound, row->unit->symbol);
        print_verdict(target, excess <= peer->bound);
        return;
    }
    bool within = peer->relation == BENCH_WITHIN;
    double ratio = within ? median_ratio(ours, theirs) : median_ratio(theirs, ours);
    printf(" %7.2fx  ", ratio);
    snprintf(target, sizeof target, within ? "within %gx" : "%gx faster", peer->bound);
    if (peer->relation == BENCH_NO_TARGET)
        puts("faster, no target");
    else
        print_verdict(target, within ? ratio <= peer->bound : ratio >= peer->bound);
}

static void row_run(const bench_row *row)
{
    series measured[BENCH_MAX_CONTENDERS] = {0};
    int count = 0;
    for (; count < BENCH_MAX_CONTENDERS && row->contenders[count].name; count++)
        measured[count].repetitions = calibrate(&row->contenders[count]);

    /* Every other round runs backwards, so that nobody always inherits the same caches. */
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < count; turn++) {
            int i = round % 2 ? count - 1 - turn : turn;
            measured[i].samples[round] = take_sample(&row->contenders[i], measured[i].repetitions);
        }
    }
    for (int i = 1; i < count; i++)
        print_line(row, measured, i);
}

/* Whether `row` or a later one that passes the filter needs `worker`. */
static bool still_needed(const bench_worker *worker, const bench_row *row, const char *filter)
{
    for (; row->name; row++)
        for (int i = 0; i < BENCH_MAX_CONTENDERS; i++)
            if (row->contenders[i].worker == worker && strstr(row->name, filter))
                return true;
    return false;
}

static void stop_finished_workers(const bench_row *row, const char *filter)
{
    for (int i = 0; i < BENCH_MAX_CONTENDERS; i++) {
        bench_worker *worker = row->contenders[i].worker;
        if (worker && !still_needed(worker, row + 1, filter))
            worker_stop(worker);
    }
}

void group_run(const bench_group *group, const char *filter)
{
    int rows = 0;
    for (const bench_row *row = group->rows; row->name; row++) {
        if (!strstr(row->name, filter))
            continue;
        if (rows++ == 0) {
            printf("%s: medians of %d interleaved rounds on 2 cores\n", group->name, ROUNDS);
            printf("%-*s %10s  %-21s %8s  %s\n", NAME_WIDTH, "work", "Upland", "peer", "ratio",
                   "target");
        }
        row_run(row);
        stop_finished_workers(row, filter);
    }
    if (rows == 0)
        errx(2, "no row of %s has '%s' in its name", group->name, filter);
}
