/* An inspector runs ahead of its nest, and asks the cache for what the nest will read. An
 * *inspection* is one call of it, and has a pass for each level of indirection:
 *
 *     inspector_pass pass = {0};
 *     while (inspect_next_pass(&pass, bit))
 *         for (; the nest would go on && pass.fuel-- > 0; ...)
 *             if (inspect_peek(&index, ...))
 *                 inspect_prefetch(the element at that index);
 *
 * Every pointer is a guess, which may be near, far or bad. Everything is for the calling thread. */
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

void inspect_prefetch(uint64_t offset, uint32_t rank, size_t bytes);

/* Returns whether it could give the bytes with no wait. If not, it has asked for them. */
bool inspect_peek(void *to, uint64_t offset, uint32_t rank, size_t bytes);

/* The same for private memory, which is there or never will be. */
bool inspect_peek_private(void *to, const void *from, size_t bytes);

/* Whether the pass has asked for enough. */
bool inspect_has_stopped(void);

/* The rest is kept in the cache. */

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
    long calls, earlier_calls; /* far ones: in it, and in the pass before */
    bool goes_deeper;          /* an early peek missed, so another pass would find more */
    uint64_t began, requests_before, work; /* of the inspection */
    inspection_record latest[NEST_LEVELS];
    readable_pages pages;
} inspections;

void inspections_reset(inspections *self);

#endif
