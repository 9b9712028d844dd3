/* A upc_forall over the thread's own elements is plain C, also in memory that the thread has yet to
 * map. The linker leads the calls of the library through here, to be counted. */
#include "check.h"

#include <upc.h>

typedef unsigned long word;
typedef void writer(word, unsigned, const void *, word, int);
writer __real___upc_write, __wrap___upc_write;

static int writes;

void __wrap___upc_write(word offset, unsigned rank, const void *from, word bytes, int order)
{
    writes++;
    __real___upc_write(offset, rank, from, bytes, order);
}

enum { BLOCK = 8, ROUNDS = 1 << 20, USED = 4 * BLOCK };

static shared[BLOCK] long *shared allocated;
static shared[BLOCK] long first[USED * THREADS], second[(USED + BLOCK) * THREADS];

static void fills_memory_that_another_thread_added(void)
{
    if (MYTHREAD == 0)
        allocated = upc_global_alloc((size_t)ROUNDS * THREADS, BLOCK * sizeof(long));
    upc_barrier;
    shared[BLOCK] long *last = allocated + (long)(ROUNDS * BLOCK - USED) * THREADS;
    writes = 0;
    upc_forall (int i = 0; i < USED * THREADS; i++; &last[i])
        last[i] = i + 1;
    CHECK(writes == 0);
    upc_barrier;
    for (int i = 0; i < USED * THREADS; i++)
        CHECK(last[i] == i + 1);
}

/* Equal indices from roots of different phases are not with the same thread. */
__attribute__((noinline)) static void fills_from(shared[BLOCK] long *root, long value)
{
    upc_barrier;
    upc_forall (int i = 0; i < USED * THREADS; i++; &first[i])
        root[i] = first[i] = value + i;
    upc_barrier;
    for (int i = 0; i < USED * THREADS; i++)
        CHECK(root[i] == value + i && first[i] == value + i);
}

int main(void)
{
    fills_memory_that_another_thread_added();
    for (int shift = 0; shift <= BLOCK; shift++)
        fills_from(second + shift, 1000 * shift);
    return 0;
}
