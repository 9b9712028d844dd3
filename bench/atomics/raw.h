/* The works in plain C11 atomics. They run in Upland's own ranks and on its own memory, so that
 * processors, pages and compiler flags are the same, and only the way to reach a word differs. */
#ifndef BENCH_ATOMICS_RAW_H
#define BENCH_ATOMICS_RAW_H

#include "works.h"

typedef struct raw_memory {
    void *word;        /* WORD_OWNER's */
    void *arrivals;    /* a zeroed word for the barrier */
    void *parts[PAIR]; /* of the table */
} raw_memory;

const work_loops *raw_loops_on(raw_memory memory);

#endif
