/* A step of merge sort: each thread merges its own sorted run with its neighbour's. */
#include "works.h"

#include <assert.h>
#include <stdlib.h>
#include <upc.h>
#include <upc_castable.h>

enum { LENGTH = SHARE / 4 / sizeof(int), MEAN_GAP = 8 };

typedef struct run {
    shared[] int *keys;
    int length;
} run;

typedef struct plain_run {
    int *keys;
    int length;
} plain_run;

static shared run runs[THREADS];
static run own, next, merged;
static plain_run plain_own, plain_next, plain_merged;
static int sorted[2 * LENGTH];

static inline int comes_first(int x, int y)
{
    return x <= y;
}

KERNEL void merge(const run *a, const run *b, run *to)
{
    int i = 0, j = 0, k = 0;
    while (i < a->length && j < b->length) {
        assert(k < to->length);
        if (comes_first(a->keys[i], b->keys[j]))
            to->keys[k++] = a->keys[i++];
        else
            to->keys[k++] = b->keys[j++];
    }
    while (i < a->length)
        to->keys[k++] = a->keys[i++];
    while (j < b->length)
        to->keys[k++] = b->keys[j++];
}

KERNEL void merge_plain(const plain_run *a, const plain_run *b, plain_run *to)
{
    int i = 0, j = 0, k = 0;
    while (i < a->length && j < b->length) {
        assert(k < to->length);
        if (comes_first(a->keys[i], b->keys[j]))
            to->keys[k++] = a->keys[i++];
        else
            to->keys[k++] = b->keys[j++];
    }
    while (i < a->length)
        to->keys[k++] = a->keys[i++];
    while (j < b->length)
        to->keys[k++] = b->keys[j++];
}

static void in_upc(void)
{
    merge(&own, &next, &merged);
}

static void in_c(void)
{
    merge_plain(&plain_own, &plain_next, &plain_merged);
}

static void check(uint64_t count)
{
    (void)count;
    for (int i = 0; i < 2 * LENGTH; i++) {
        work_expect((size_t)i, plain_merged.keys[i], sorted[i]);
        plain_merged.keys[i] = 0;
    }
}

static void draw_run(int thread, int keys[])
{
    for (int i = 0, key = 1; i < LENGTH; i++)
        keys[i] = key += work_draw(thread, i, 2 * MEAN_GAP);
}

static int compare(const void *x, const void *y)
{
    return *(const int *)x - *(const int *)y;
}

static run new_run(int length)
{
    return (run){upc_alloc((size_t)length * sizeof(int)), length};
}

static plain_run as_plain(run from)
{
    return (plain_run){upc_cast(from.keys), from.length};
}

void work_prepare(void)
{
    const int neighbour = (MYTHREAD + 1) % THREADS;
    runs[MYTHREAD] = own = new_run(LENGTH);
    merged = new_run(2 * LENGTH);
    upc_barrier;
    next = runs[neighbour];
    plain_own = as_plain(own);
    plain_next = as_plain(next);
    plain_merged = as_plain(merged);

    draw_run(MYTHREAD, plain_own.keys);
    draw_run(MYTHREAD, sorted);
    draw_run(neighbour, sorted + LENGTH);
    qsort(sorted, 2 * LENGTH, sizeof *sorted, compare);
}

const work_form work_forms[] = {
    {"merge", .pass = in_upc, .check = check},
    {"merge-plain", .pass = in_c, .check = check},
    {0},
};
