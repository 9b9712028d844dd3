/* Loops that the library takes whole: those longer than one of its parts, and those so short that
 * it gives their iterations one by one. */
#include "check.h"

#include <upc.h>

enum { LONG = (1 << 24) + 1001, BLOCK = 4, ROUNDS = 3 };

static shared[] unsigned char bytes[LONG];
static shared[BLOCK] long blocked[BLOCK * ROUNDS * THREADS], copied[BLOCK * ROUNDS * THREADS];
static shared long cyclic[ROUNDS * THREADS], shifted[ROUNDS * THREADS];

static void streams_and_counters_go_on_from_part_to_part(void)
{
    int i;
    upc_forall (i = 0; i < LONG; i++; &bytes[i])
        bytes[i] = (unsigned char)(i % 251);
    CHECK(i == LONG);
    upc_barrier;
    CHECK(bytes[1 << 24] == (1 << 24) % 251 && bytes[LONG - 1] == (LONG - 1) % 251);
}

static void so_does_an_integer_affinity(void)
{
    const long end = 3L * THREADS * LONG / 2, own = (end - 1 - MYTHREAD) / THREADS + 1;
    long sum = 0;
    upc_forall (long i = 0; i < end; i++; i)
        sum += i;
    CHECK(sum == own * MYTHREAD + own * (own - 1) / 2 * THREADS);
}

static void a_short_loop_steps_through_blocks_and_buffers(void)
{
    const int count = BLOCK * ROUNDS * THREADS;
    int i;
    upc_forall (i = 1; i < count; i++; &blocked[i])
        blocked[i] = i;
    CHECK(i == count);
    upc_forall (i = ROUNDS * THREADS - 1; i >= 0; i--; i)
        cyclic[i] = 3 * i;
    upc_barrier;
    upc_forall (i = 0; i < count - BLOCK; i++; &blocked[i]) {
        if (i % 5 == 2)
            continue;
        copied[i + BLOCK] = blocked[i] + 100;
    }
    upc_forall (i = 1; i < ROUNDS * THREADS; i++; &shifted[i])
        shifted[i] = cyclic[i - 1] + i;
    upc_barrier;
    for (i = 0; i < count; i++)
        CHECK(blocked[i] == i &&
              copied[i] == (i < BLOCK || (i - BLOCK) % 5 == 2 ? 0 : i - BLOCK + 100));
    for (i = 1; i < ROUNDS * THREADS; i++)
        CHECK(cyclic[i] == 3 * i && shifted[i] == 4 * i - 3);
}

static long sum_cyclic(void)
{
    long sum = 0;
    upc_forall (int i = 0; i < ROUNDS * THREADS; i++; &cyclic[i])
        sum += cyclic[i];
    return sum;
}

static void a_nested_short_loop_has_every_iteration(void)
{
    long (*volatile sum)(void) = sum_cyclic;
    const long count = ROUNDS * THREADS;
    upc_forall (int i = 0; i < THREADS; i++; i)
        CHECK(sum() == 3 * count * (count - 1) / 2);
}

int main(void)
{
    streams_and_counters_go_on_from_part_to_part();
    so_does_an_integer_affinity();
    a_short_loop_steps_through_blocks_and_buffers();
    a_nested_short_loop_has_every_iteration();
}
