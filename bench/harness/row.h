/* A group of benchmarks is a table of rows. A row is one piece of work, done by Upland and by its
 * peers in turn. It prints a line for each peer, with that peer's ratio and target.
 *
 *     {"barrier", &nanoseconds, {
 *         {"Upland", ASK(upland, "barrier")},
 *         {"raw", ASK(upland, "raw-barrier"), WITHIN(2)},
 *         {"MPI", ASK(mpi, "barrier"), FASTER(3)}}},
 *
 * Any failure, a wrong result included, ends the program with a message and a non-zero status. */
#ifndef BENCH_ROW_H
#define BENCH_ROW_H

#include "worker.h"

typedef struct bench_unit {
    const char *symbol;
    double size; /* in the unit of the samples, such as seconds or bytes */
} bench_unit;

extern const bench_unit nanoseconds, microseconds, milliseconds, bytes, megabytes, percent;

typedef enum bench_relation {
    BENCH_NO_TARGET,
    BENCH_WITHIN, /* Upland / peer <= bound */
    BENCH_NEAR,   /* Upland - peer <= bound, in the row's unit */
    BENCH_FASTER  /* peer / Upland >= bound */
} bench_relation;

typedef struct bench_contender {
    const char *name;

    /* The source of the samples, in which less is better. Use one of the macros below. */
    bench_worker *worker;
    double (*sample)(const char *argument);
    const char *argument;
    double constant;

    bench_relation relation;
    double bound;
} bench_contender;

/* The seconds that one repetition of `work` takes a long-lived worker (worker.h). */
#define ASK(who, work) .worker = &(who), .argument = (work)
/* What a function returns, such as process_seconds (process.h). */
#define CALL(function, text) .sample = (function), .argument = (text)
/* A fixed limit in the place of a peer. */
#define LIMIT(value) .constant = (value), WITHIN(1)

#define WITHIN(times) .relation = BENCH_WITHIN, .bound = (times)
#define NEAR(units) .relation = BENCH_NEAR, .bound = (units)
#define FASTER(times) .relation = BENCH_FASTER, .bound = (times)
#define NO_TARGET .relation = BENCH_NO_TARGET

enum { BENCH_MAX_CONTENDERS = 6 };

typedef struct bench_row {
    const char *name;
    const bench_unit *unit;
    bench_contender contenders[BENCH_MAX_CONTENDERS]; /* Upland first */
} bench_row;

typedef struct bench_group {
    const char *name;
    const bench_row *rows; /* ends with a null name */
} bench_group;

/* Measures and prints the rows whose names contain `filter`. */
void group_run(const bench_group *group, const char *filter);

#endif
