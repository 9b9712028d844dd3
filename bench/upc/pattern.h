/* The pattern of a square sparse matrix, in compressed rows that are dealt out in turn. Each thread
 * numbers its own entries from 0. Both arrays are cyclic, so its row i has the entries from
 * start[i] to start[i + THREADS], and its entry k is column[k * THREADS + MYTHREAD]. */
#ifndef BENCH_UPC_PATTERN_H
#define BENCH_UPC_PATTERN_H

#include "works.h"

#include <assert.h>

enum {
    ROWS = SHARE / 256, /* on a thread */
    N = PAIR * ROWS,
    LONGEST = 11,    /* row; the mean is 6 */
    ROOM = 7 * ROWS, /* for a thread's entries */
    AHEAD = 32       /* by hand: the iterations between a prefetch and its use */
};

typedef struct pattern {
    shared int *start, *column;
} pattern;

static inline int row_begin(const pattern *a, int i)
{
    assert(0 <= i && i < N);
    return a->start[i];
}

static inline int row_end(const pattern *a, int i)
{
    return a->start[i + THREADS];
}

/* Where entry k of the thread that has row i is. */
static inline int entry(int i, int k)
{
    return k * THREADS + i % THREADS;
}

/* One thread's rows, in private memory: row i is number i / THREADS. */
typedef struct pattern_part {
    int *start, *column;
} pattern_part;

/* Gives the length of row i, and its columns. */
typedef int row_source(int i, int columns[LONGEST]);

/* A row_source, with columns from all over. */
int pattern_random_row(int i, int columns[LONGEST]);

/* Collective. The first makes an empty one. */
pattern pattern_create(void);
pattern pattern_draw(row_source *source);

pattern_part pattern_own_part(const pattern *a);
void pattern_clear_own_part(const pattern *a);

/* Gives every thread's part: the caller's in place, and copies that last until the next call. */
void pattern_fetch_parts(const pattern *a, pattern_part parts[PAIR]);

#endif
