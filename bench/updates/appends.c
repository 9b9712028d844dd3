/* What it costs to issue an update for another host, apart from sending and performing it. Threads
 * of rank 0, a core each, start bursts together, and a fence follows each burst, untimed. Rank 1
 * only serves. After a fence a thread's first call takes a lock, to make its queue known; an
 * untimed addition of 0 does that.
 *
 * A fence takes far longer than a burst, and needs one of the two cores for rank 1. So a sample is
 * a fixed number of bursts, and gives the slower thread's median, scaled to the calls asked for. */
#include "harness/clock.h"
#include "harness/parallel.h"
#include "harness/serve.h"
#include "table.h"

#include <upland/upland.h>

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BURST = 256, BURSTS = 101, COUNTERS = 4096, MOST_THREADS = 2 };

static struct {
    upl_ptr counters; /* on rank 1 */
    upl_domain_u64 domain;
    int threads;
    bool is_blocking;
    uint64_t nanoseconds[MOST_THREADS][BURSTS];
} job;

static atomic_int arrivals;

/* The last meeting before a burst spins, so that the threads leave it together. */
static void meet(int *meetings, bool yields)
{
    const int all = ++*meetings * job.threads;
    for (arrivals++; arrivals < all;)
        if (yields)
            sched_yield();
}

static inline upl_ptr next_counter(upl_ptr counters, uint64_t *seed)
{
    return upl_ptr_add_bytes(counters, (ptrdiff_t)(next_index(seed) % COUNTERS * sizeof(uint64_t)));
}

static uint64_t time_burst(uint64_t seed)
{
    const upl_ptr counters = job.counters;
    const upl_domain_u64 domain = job.domain;
    const uint64_t start = clock_now();
    if (job.is_blocking)
        for (int i = 0; i < BURST; i++)
            upl_atomic_add(domain, next_counter(counters, &seed), 1, UPL_RELAXED);
    else
        for (int i = 0; i < BURST; i++)
            upl_atomic_add_nbi(domain, next_counter(counters, &seed), 1, NULL, UPL_RELAXED);
    return clock_now() - start;
}

static uint64_t seed_of(int thread, int burst)
{
    return (uint64_t)thread * BURSTS + (uint64_t)burst;
}

static void issue_bursts(int thread)
{
    for (int burst = 0, meetings = 0; burst < BURSTS; burst++) {
        meet(&meetings, true);
        if (job.is_blocking)
            upl_atomic_add(job.domain, job.counters, 0, UPL_RELAXED);
        else
            upl_atomic_add_nbi(job.domain, job.counters, 0, NULL, UPL_RELAXED);
        meet(&meetings, false);
        job.nanoseconds[thread][burst] = time_burst(seed_of(thread, burst));
        meet(&meetings, true);
        upl_fence();
    }
}

static void check_and_clear(void)
{
    static uint64_t counts[COUNTERS];
    upl_get(counts, job.counters, sizeof counts);
    for (int thread = 0; thread < job.threads; thread++)
        for (int burst = 0; burst < BURSTS; burst++)
            for (uint64_t i = 0, seed = seed_of(thread, burst); i < BURST; i++)
                counts[next_index(&seed) % COUNTERS]--;
    for (int i = 0; i < COUNTERS; i++)
        if (counts[i] != 0)
            errx(1, "counter %d is out by %" PRId64, i, (int64_t)counts[i]);
    upl_put(job.counters, counts, sizeof counts);
    upl_fence();
}

static int compare(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* The works are blocking-1, blocking-2, nbi-1 and nbi-2, by their threads. */
static double answer(const char *work, uint64_t calls)
{
    if (upl_rank() != 0)
        return 0;
    job.is_blocking = strstr(work, "blocking");
    job.threads = strstr(work, "-2") ? 2 : 1;
    arrivals = 0;
    parallel_time(job.threads, issue_bursts);
    check_and_clear();

    uint64_t slowest = 0;
    for (int thread = 0; thread < job.threads; thread++) {
        uint64_t *times = job.nanoseconds[thread];
        qsort(times, BURSTS, sizeof *times, compare);
        slowest = times[BURSTS / 2] > slowest ? times[BURSTS / 2] : slowest;
    }
    return (double)slowest * 1e-9 / BURST * (double)calls;
}

int main(void)
{
    upl_ptr all;
    upl_check(upl_init());
    upl_check(upl_domain_create(UPL_ADD, UPL_HINT_DEFAULT, &job.domain));
    upl_check(upl_alloc_all(PAIR, (upl_layout){COUNTERS * sizeof(uint64_t), 1}, &all));
    job.counters = upl_ptr_part(all, 1);
    memset(upl_local(upl_ptr_part(all, upl_rank())), 0, COUNTERS * sizeof(uint64_t));
    upl_barrier();
    serve(upl_rank(), PAIR, answer);
    return 0;
}
