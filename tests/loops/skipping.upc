/* A thread spends no time on the iterations of a upc_forall that are another's. Here each case has
 * 2^40 of those, so testing them runs out of time. Thread 0, which owns them, stays out. */
#include "check.h"

enum { BLOCK = 1 << 20, REPEATS = 1 << 20, FEW = 3 };

#define HUGE_COUNT (1L << 40)

static shared[BLOCK] char blocked[BLOCK * THREADS];

/* Keeps the back end from working out a loop's result. */
static volatile long zero;

static void owning_none(void)
{
    long i, visits = 0;
    upc_forall (i = zero; i < HUGE_COUNT; i++; i * THREADS)
        visits++;
    CHECK(visits == 0 && i == HUGE_COUNT);
    upc_forall (i = HUGE_COUNT * THREADS + zero; i > 0; i -= THREADS; i)
        visits++;
    CHECK(visits == 0 && i == 0);
}

/* Thread 1 owns the iterations from BLOCK on. */
static void owning_few(void)
{
    long up = 0, down = 0, by_number = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        upc_forall (long i = zero; i < BLOCK + FEW; i++; &blocked[i])
            up += i;
        upc_forall (long i = BLOCK + FEW - 1 + zero; i >= 0; i--; blocked + i)
            down += i;
        upc_forall (long i = zero; i < BLOCK + FEW; i++; i / BLOCK)
            by_number += i;
    }
    long expected = MYTHREAD == 1 ? REPEATS * (FEW * (long)BLOCK + FEW * (FEW - 1) / 2) : 0;
    CHECK(up == expected && down == expected && by_number == expected);
}

int main(void)
{
    CHECK(THREADS > 1);
    if (MYTHREAD > 0) {
        owning_none();
        owning_few();
    }
}
