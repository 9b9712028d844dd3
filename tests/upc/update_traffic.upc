/* Thread 0's updates of another host take no round trips, in a loop or out of one. */
#include "check.h"

#include <upc.h>
#include <upc_atomic.h>

enum { SLOTS = 4096, UPDATES = 100000 };

static shared long counts[SLOTS * THREADS];
static shared double sums[SLOTS * THREADS];
static upc_atomicdomain_t *domain;

static long packets_sent(void)
{
    long count = 0;
    FILE *file = fopen("/sys/class/net/eth0/statistics/tx_packets", "r");
    CHECK(file && fscanf(file, "%ld", &count) == 1);
    fclose(file);
    return count;
}

static inline unsigned long slot_for(unsigned long n)
{
    return (n * 0x9e3779b97f4a7c15U >> 40) % (SLOTS * THREADS);
}

static void count(unsigned long n)
{
    counts[slot_for(n)]++;
}

static void (*volatile opaque_count)(unsigned long) = count;

static void out_of_sight(void)
{
    for (unsigned long n = 0; n < UPDATES; n++)
        opaque_count(n);
}

static void two_arrays(void)
{
    for (unsigned long n = 0; n < UPDATES; n++) {
        counts[slot_for(n)] += 1;
        sums[slot_for(n)] -= 0.5;
    }
}

static void atomics(void)
{
    for (unsigned long n = 0; n < UPDATES; n++)
        upc_atomic_relaxed(domain, NULL, UPC_INC, &counts[slot_for(n)], NULL, NULL);
}

int main(void)
{
    void (*const loops[])(void) = {out_of_sight, two_arrays, atomics};
    domain = upc_all_atomicdomain_alloc(UPC_LONG, UPC_INC, 0);
    for (int i = 0; i < 3 && MYTHREAD == 0; i++) {
        const long before = packets_sent();
        loops[i]();
        upc_fence;
        CHECK(packets_sent() - before < UPDATES / 20);
    }
    upc_barrier;
    static long wanted[SLOTS];
    for (unsigned long n = 0; n < UPDATES; n++)
        wanted[slot_for(n) / THREADS] += (int)(slot_for(n) % THREADS) == MYTHREAD;
    for (int i = 0; i < SLOTS; i++)
        CHECK(counts[i * THREADS + MYTHREAD] == 3 * wanted[i] &&
              sums[i * THREADS + MYTHREAD] == -0.5 * wanted[i]);
    return 0;
}
