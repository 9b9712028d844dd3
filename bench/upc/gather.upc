/* Independent reads from all over a cyclic table. A repetition is one element on each thread, so a
 * slow build does fewer. */
#include "works.h"

#include <upc_upland.h>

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

/* A list lasts until its transfer is complete, so three take turns. */
KERNEL void gather_by_lists(int n)
{
    enum { LIST = 16384, LISTS = 3 };
    static size_t lists[LISTS][LIST];
    upl_handle handles[LISTS] = {0};
    upl_index_list list = {upl_ptr_from_shared(table), {sizeof(long), 1}, LENGTH, NULL, 0};
    for (int done = 0, turn = 0; done < n / THREADS; done += LIST, turn = (turn + 1) % LISTS) {
        upl_sync(handles[turn]);
        list.indices = lists[turn];
        list.count = (size_t)(n / THREADS - done < LIST ? n / THREADS - done : LIST);
        for (size_t i = 0; i < list.count; i++)
            lists[turn][i] = (size_t)own_indices[(size_t)done + i];
        handles[turn] = upl_get_indexed_nb(&own_a[done], list);
    }
    for (int turn = 0; turn < LISTS; turn++)
        upl_sync(handles[turn]);
}

static void repeat(void (*kernel)(int), uint64_t count)
{
    for (; count > N; count -= N)
        kernel(N * THREADS);
    kernel((int)count * THREADS);
}

static void plainly(uint64_t count)
{
    repeat(gather, count);
}

static void by_hand(uint64_t count)
{
    repeat(gather_by_lists, count);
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

const work_form work_forms[] = {
    {"gather", .all_passes = plainly, .check = check},
    {"gather-by-hand", .all_passes = by_hand, .check = check},
    {0},
};
