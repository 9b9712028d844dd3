/* Counts the batches that a loop on thread 0 sends to another host, while the other threads wait.
 * The last thread is on that host. A program's argument names the one loop to run. */
#ifndef TESTS_LOOPS_MESSAGES_MEASURE_H
#define TESTS_LOOPS_MESSAGES_MEASURE_H

#include "check.h"

#include <assert.h>
#include <string.h>
#include <upc.h>

#define FAR (THREADS - 1)

long batches_sent(void);

typedef struct loop {
    const char *name;
    long (*run)(void);      /* returns a result, */
    long (*expected)(void); /* which this works out afterwards */
    long most;              /* batches */
} loop;

/* clang-format off */
#define LOOP(run, expected, most) {#run, run, expected, most}
/* clang-format on */

/* Below `limit`, and with no pattern. */
static inline int draw(unsigned long seed, int limit)
{
    seed = (seed + 1) * 0x9e3779b97f4a7c15u;
    seed = (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9u;
    return (int)((seed >> 33) % limit);
}

static inline int min(int a, int b)
{
    return a < b ? a : b;
}

static inline int max(int a, int b)
{
    return a > b ? a : b;
}

static long count_batches(long (*run)(void), long *result)
{
    upc_fence;
    long before = batches_sent();
    *result = run();
    upc_fence;
    return batches_sent() - before;
}

enum { TRIPS = 100 };

static long make_trips(void)
{
    static strict shared int words[THREADS];
    long sum = 0;
    for (int i = 0; i < TRIPS; i++)
        sum += words[FAR];
    return sum;
}

static int passes(const loop *each)
{
    long result, batches = count_batches(each->run, &result), expected = each->expected();
    printf("%-36s %5ld batches of at most %4ld%s%s\n", each->name, batches, each->most,
           batches > each->most ? ": TOO MANY" : "", result != expected ? ": WRONG RESULT" : "");
    fflush(stdout);
    return batches <= each->most && result == expected;
}

/* Collective. Returns the program's exit status. */
static int measure(const loop *loops, size_t count, const char *only)
{
    int failures = 0;
    long unused;
    upc_barrier;
    if (MYTHREAD == 0) {
        CHECK(count_batches(make_trips, &unused) >= TRIPS);
        for (const loop *each = loops; each < loops + count; each++)
            failures += (!only || strcmp(only, each->name) == 0) && !passes(each);
    }
    upc_barrier;
    return failures > 0;
}

#endif
