/* Independent reads from all over a cyclic table. A repetition is one element on each thread, so a
 * slow build does fewer. */
#include "works.h"

enum { LENGTH = WHOLE / sizeof(long), PART = LENGTH / PAIR, N = 1 << 20 };

static shared long table[PART * THREADS], a[N * THREADS];
static shared int indices[N * THREADS];
static long *own_a;
static int *own_indices;

KERNEL void gather(int n)
{
    upc_forall (int i = 0; i < n; i++; &a[i])
        a[i] = table[indices[i]];
}

static void gather_all(uint64_t count)
{
    for (; count > N; count -= N)
        gather(N * THREADS);
    gather((int)count * THREADS);
}

/* New ones for each sample, which no cache holds. */
static void draw_indices(uint64_t count)
{
    static uint32_t drawn;
    for (uint64_t i = 0; i < count && i < N; i++)
        own_indices[i] = (int)work_shuffle(drawn++ * PAIR + (uint32_t)MYTHREAD, LENGTH);
}

static void check(uint64_t count)
{
    for (size_t i = 0; i < N; i++) {
        work_expect(i, (double)own_a[i], i < count ? own_indices[i] + 1 : 0);
        own_a[i] = 0;
    }
    draw_indices(count);
}

void work_prepare(void)
{
    long *own_table = (long *)&table[MYTHREAD];
    for (int i = 0; i < PART; i++)
        own_table[i] = i * THREADS + MYTHREAD + 1;
    own_a = (long *)&a[MYTHREAD];
    own_indices = (int *)&indices[MYTHREAD];
    draw_indices(N);
}

const work_form work_forms[] = {{"gather", .all_passes = gather_all, .check = check}, {0}};
