/* Transposes a sparse matrix: counts each column's entries, and then has each entry claim a place
 * in its new row. */
#include "pattern.h"

#include <string.h>
#include <upc.h>
#include <upc_atomic.h>

static pattern original, transposed;
static shared int cursor[ROWS * THREADS];
static upc_atomicdomain_t *domain;
static uint64_t digests[ROWS]; /* of the thread's new rows, whose order is free */

static inline void increment(shared int *counter)
{
    const int one = 1;
    upc_atomic_relaxed(domain, NULL, UPC_ADD, counter, &one, NULL);
}

static inline int fetch_and_increment(shared int *counter)
{
    const int one = 1;
    int old;
    upc_atomic_relaxed(domain, &old, UPC_ADD, counter, &one, NULL);
    return old;
}

KERNEL void transpose(const pattern *a, pattern *t)
{
    upc_forall (int j = 0; j < N; j++; j)
        cursor[j] = 0;
    upc_barrier;

    upc_forall (int i = 0; i < N; i++; i)
        for (int k = row_begin(a, i); k < row_end(a, i); k++)
            increment(&cursor[a->column[entry(i, k)]]);
    upc_barrier;

    int total = 0;
    upc_forall (int j = 0; j < N; j++; j) {
        const int count = cursor[j];
        cursor[j] = total;
        t->start[j + THREADS] = total += count;
    }
    upc_barrier;

    upc_forall (int i = 0; i < N; i++; i)
        for (int k = row_begin(a, i); k < row_end(a, i); k++) {
            const int j = a->column[entry(i, k)], place = fetch_and_increment(&cursor[j]);
            assert(place < ROOM);
            t->column[entry(j, place)] = i;
        }
    upc_barrier;
}

/* By hand, an entry goes once to its new owner, which sorts by counting, with no atomics. */
typedef struct element {
    int row, column; /* the new ones; the row is among its owner's */
} element;

enum { BUCKET = ROOM * 2 / 3 };

static shared[PAIR * BUCKET] element inboxes[THREADS][PAIR][BUCKET]; /* by sender */
static shared[PAIR] int received[THREADS][PAIR];
static element *outbox;

static void send_entries(pattern_part a)
{
    const int other = !MYTHREAD;
    element *buckets[PAIR];
    buckets[MYTHREAD] = (element *)inboxes[MYTHREAD][MYTHREAD];
    buckets[other] = outbox;
    element *even = buckets[0], *odd = buckets[1];
    for (int i = 0; i < ROWS; i++)
        for (int k = a.start[i], end = a.start[i + 1]; k < end; k++) {
            const unsigned j = (unsigned)a.column[k];
            *even = *odd = (element){(int)(j / PAIR), i * PAIR + MYTHREAD}; /* with no branch */
            odd += j % PAIR;
            even += 1 - j % PAIR;
        }
    const int counts[PAIR] = {(int)(even - buckets[0]), (int)(odd - buckets[1])};
    for (int thread = 0; thread < PAIR; thread++) {
        assert(counts[thread] + 2 * AHEAD <= BUCKET);
        received[thread][MYTHREAD] = counts[thread];
    }
    upc_memput(inboxes[other][MYTHREAD], outbox, (size_t)counts[other] * sizeof(element));
}

KERNEL void transpose_by_hand(pattern_part a, pattern_part t)
{
    send_entries(a);
    upc_barrier;

    int *next = (int *)&cursor[MYTHREAD];
    memset(next, 0, sizeof(int[ROWS]));
    for (int thread = 0; thread < PAIR; thread++) {
        const element *in = (element *)inboxes[MYTHREAD][thread];
        for (int k = 0, n = received[MYTHREAD][thread]; k < n; k++) {
            __builtin_prefetch(&next[in[k + 2 * AHEAD].row], 1);
            next[in[k].row]++;
        }
    }
    for (int j = 0, total = 0; j < ROWS; j++) {
        const int count = next[j];
        next[j] = total;
        t.start[j + 1] = total += count;
    }
    for (int thread = 0; thread < PAIR; thread++) {
        const element *in = (element *)inboxes[MYTHREAD][thread];
        for (int k = 0, n = received[MYTHREAD][thread]; k < n; k++) {
            __builtin_prefetch(&next[in[k + 2 * AHEAD].row], 1);
            __builtin_prefetch(&t.column[next[in[k + AHEAD].row]], 1);
            const int place = next[in[k].row]++;
            assert(place < ROOM);
            t.column[place] = in[k].column;
        }
    }
    upc_barrier;
}

static void plainly(void)
{
    transpose(&original, &transposed);
}

static void by_hand(void)
{
    transpose_by_hand(pattern_own_part(&original), pattern_own_part(&transposed));
}

/* Small enough that a row's sum is exact as a double. */
static uint64_t digest(int column)
{
    return work_hash(0, column) >> 24;
}

static void check(uint64_t count)
{
    (void)count;
    const pattern_part t = pattern_own_part(&transposed);
    for (int j = 0; j < ROWS; j++) {
        uint64_t sum = 0;
        for (int k = t.start[j]; k < t.start[j + 1]; k++)
            sum += digest(t.column[k]);
        work_expect((size_t)j, (double)sum, (double)digests[j]);
    }
    pattern_clear_own_part(&transposed);
}

void work_prepare(void)
{
    domain = upc_all_atomicdomain_alloc(UPC_INT, UPC_ADD, UPC_ATOMIC_HINT_DEFAULT);
    original = pattern_draw(pattern_random_row);
    transposed = pattern_create();
    outbox = work_own_array(sizeof(element[BUCKET]));
    for (int i = 0, columns[LONGEST]; i < N; i++)
        for (int k = pattern_random_row(i, columns) - 1; k >= 0; k--)
            if (columns[k] % PAIR == MYTHREAD)
                digests[columns[k] / PAIR] += digest(i);
}

const work_form work_forms[] = {
    {"transpose", .pass = plainly, .check = check},
    {"transpose-by-hand", .pass = by_hand, .check = check},
    {0},
};
