/* Sparse products, whose vectors are prefetched across rows, mirrored, or read in the thread's own
 * block. The matrix is followed by indices that are far out of range. */
#include "check.h"

#include <upc.h>

enum { PART = 1 << 19, ROWS = 2000, ROOM = 12 * ROWS, BAND = 300, SHIFT = PART + 5 };

typedef shared[PART] long *vector;

static shared[PART] long x[PART * THREADS];
static vector before, after; /* of zeros, and as x */
static shared[] int *start, *column;
static long sums[ROWS];

static void draw_matrix(int is_banded)
{
    const long size = (long)PART * THREADS;
    int *own_start = (int *)start, *own_column = (int *)column, k = 0;
    for (int i = 0; i < ROWS; i++) {
        own_start[i] = k;
        for (int left = i == 7 ? 3000 : i * 7 % 13; left > 0; left--, k++) {
            const long near = MYTHREAD * (long)PART + (i % 2 ? PART : 0) + k % BAND - BAND / 2;
            own_column[k] = (int)((is_banded ? near + size : k * 200003L) % size);
        }
    }
    own_start[ROWS] = k;
    while (k < ROOM)
        own_column[k] = k % 2 ? 2147483647 : -2147483647, k++;
}

static void check_sums(void)
{
    const int *own_start = (int *)start, *own_column = (int *)column;
    for (int i = 0; i < ROWS; i++) {
        for (int k = own_start[i]; k < own_start[i + 1]; k++)
            sums[i] -= 3L * own_column[k];
        CHECK(sums[i] == 0);
    }
}

static void multiply_static(shared[] const int *from, shared[] const int *at)
{
    for (int i = 0; i < ROWS; i++) {
        long sum = 0;
        for (int k = from[i]; k < from[i + 1]; k++)
            sum += x[at[k]];
        sums[i] = sum;
    }
}

/* Its rows go backwards, and it reads twice in one expression. */
static void multiply_shifted(shared[] const int *from, shared[] const int *at, vector middle,
                             int shift)
{
    for (int i = ROWS - 1; i >= 0; i--) {
        long sum = 0;
        for (int k = from[i]; k < from[i + 1]; k++)
            sum += middle[at[k] - shift] + middle[at[from[i]] - shift] - 3L * at[from[i]];
        sums[i] = sum;
    }
}

/* The pointer leads into the array before, which the loop reads too. */
static void multiply_biased(shared[] const int *from, shared[] const int *at, vector biased)
{
    for (int i = 0; i < ROWS; i++) {
        long sum = 0;
        for (int k = from[i]; k < from[i + 1]; k++)
            sum += before[at[k]] + biased[at[k] + PART * THREADS];
        sums[i] = sum;
    }
}

/* The written view stays closed between hosts. `to` may be `from`, and then the last read must see
 * the writes before it. */
static void scatter(vector to, vector from, shared[] const int *at)
{
    for (int k = 0; k < ROWS; k++) {
        const int own = (int)(k * 251L % (PART / THREADS)) * THREADS + MYTHREAD;
        const int place = own + (MYTHREAD + k) % THREADS * PART;
        to[place] = x[at[k]];
        to[place] += 4;
        --to[place];
        sums[k] = from[place] - (from == to ? 3L * at[k] + 3 : 3L * place);
    }
    for (int k = 0; k < ROWS; k++)
        CHECK(sums[k] == 0);
}

int main(void)
{
    const int shift = SHIFT % (PART * THREADS);
    start = upc_alloc(sizeof(int[ROWS + 1]));
    column = upc_alloc(sizeof(int[ROOM]));
    before = upc_all_alloc(THREADS, sizeof(long[PART]));
    after = upc_all_alloc(THREADS, sizeof(long[PART]));
    upc_forall (int i = 0; i < PART * THREADS; i++; &x[i])
        x[i] = after[i] = 3L * i;
    upc_barrier;
    for (int round = 0; round < 4; round++) {
        draw_matrix(round < 2);
        multiply_static(start, column);
        check_sums();
        multiply_shifted(start, column, &x[shift], shift);
        check_sums();
        multiply_biased(start, column, after - PART * THREADS);
        check_sums();
    }
    upc_barrier;
    for (int round = 0; round < 4; round++)
        scatter(before, round % 2 ? before : after, column);
    return 0;
}
