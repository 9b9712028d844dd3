/* An inspector runs ahead of its nest, and asks the cache for what the nest will read. An
 * *inspection* is one call of it, and has a pass for each level of indirection:
 *
 *     inspector_pass pass = {0};
 *     while (inspect_next_pass(&pass, bit))
 *         for (; the nest would go on && pass.fuel-- > 0; ...)
 *             if (hint_peek(&index, ...))
 *                 hint_prefetch(the element at that index);
 *
 * hint.h has the calls within a pass. Everything is for the calling thread. */
#ifndef ACCESS_INSPECT_H
#define ACCESS_INSPECT_H

#include "access/nest.h"
#include "base/readable.h"

typedef struct __attribute__((may_alias)) inspector_pass {
    long fuel;            /* iterations that it may still run; a call here may take them */
    long commits;         /* see pipeline.h */
    unsigned long number; /* from 1 */
} inspector_pass;

/* Waits for what the last pass asked for, and returns whether there is another. */
bool inspect_next_pass(inspector_pass *pass, unsigned long bit);

/* The rest is kept in the cache. */

/* A pass ends when it has used its fuel, or its room, or has long asked for nothing new. What one
 * inspection brings then fits in the processor's cache, and hides many round trips. */
enum { PASS_FUEL = 1 << 16, PASS_ROOM = 4096, PASS_IDLE_CALLS = 4096 };

/* Or after so many near hints in a row, which cost about as much as a miss would. So the pass for a
 * halo ends soon after the halo does. */
enum { PASS_NEAR_RUN = 2048 };

/* A prefetch within one line. */
typedef struct hint {
    uint64_t offset;
    uint32_t rank, bytes;
} hint;

enum { HINT_BATCH = 64, MOST_NEAR_HINTS = 4 * PASS_ROOM };

/* The cache's counts at some moment. */
typedef struct inspection_mark {
    uint64_t requests, useful_lines, misses, times_emptied;
} inspection_mark;

/* The latest inspection at some level. Its cost is in round trips. */
typedef struct inspection_record {
    inspection_mark end;
    uint64_t requests, cost;
    unsigned patience; /* the next waits for misses that cost this many times as much */
} inspection_record;

typedef struct inspections {
    inspector_pass *pass;      /* the one that is running, unless it has been stopped */
    long room;                 /* for more of its requests and missed peeks */
    long idle;                 /* more of its far calls may ask for nothing new */
    long near_run;             /* hints since the last batch that had a far call */
    long calls, earlier_calls; /* far ones: in it, and in the pass before */
    bool goes_deeper;          /* an early peek missed, so another pass would find more */
    uint64_t began, requests_before, work; /* of the inspection */
    inspection_record latest[NEST_LEVELS];

    size_t hint_count;
    size_t near_count, near_done; /* the latest pass's near hints, and those that have been used */
    uint64_t hits_before;         /* that inspection ended */
    hint hints[HINT_BATCH];       /* that have yet to be looked at */
    const void *near[MOST_NEAR_HINTS + HINT_BATCH];
    readable_pages pages;
} inspections;

void inspections_reset(inspections *self);

#endif
