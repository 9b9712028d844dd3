/* The rules of docs/ordering.md on the paths that only UPC has: inline atomics, staged loops and
 * upc_synci. Thread 0 acts, from OpenMP's threads. */
#include "check.h"

#include <upc_atomic.h>
#include <upc_nb.h>

/* A run is beyond a thousand updates, a batch, and a staged loop's buffer. */
enum { WORKERS = 3, RUN = 40000, ROUNDS = 5 };

static shared long bins[THREADS];
static shared[RUN * WORKERS] long rows[THREADS][RUN * WORKERS];
static const long one = 1;

static void blocking_atomics_have_taken_effect(upc_atomicdomain_t *domain)
{
    const volatile long *own = (long *)&bins[0];
    for (long round = 1; round <= ROUNDS; round++) {
#pragma omp parallel for num_threads(WORKERS)
        for (int i = 0; i < RUN; i++) {
            upc_atomic_relaxed(domain, NULL, UPC_ADD, &bins[THREADS - 1], &one, NULL);
            upc_atomic_relaxed(domain, NULL, UPC_ADD, &bins[0], &one, NULL);
        }
        long far;
        CHECK(*own == round * RUN);
        upc_atomic_relaxed(domain, &far, UPC_GET, &bins[THREADS - 1], NULL, NULL);
        CHECK(far == round * RUN);
    }
}

static void fill(int thread, int worker, long value)
{
    for (int i = worker * RUN; i < (worker + 1) * RUN; i++)
        rows[thread][i] = value;
}

static void staged_writes_are_seen_after_the_loop(int thread)
{
    for (long round = 1; round <= ROUNDS; round++) {
#pragma omp parallel for num_threads(WORKERS)
        for (int worker = 0; worker < WORKERS; worker++)
            fill(thread, worker, round);
        long sum = 0;
        for (int i = 0; i < RUN * WORKERS; i++)
            sum += rows[thread][i];
        CHECK(sum == round * RUN * WORKERS);
    }
}

typedef enum completion {
    BY_FENCE,
    BY_SYNCI,
    BY_ATTEMPTS,
    BY_STRICT_READ,
    BY_STRICT_ATOMIC
} completion;

static void complete(completion way, upc_atomicdomain_t *domain)
{
    static strict shared long flag;
    static shared long other;
    switch (way) {
    case BY_FENCE: upc_fence; break;
    case BY_SYNCI: upc_synci(); break;
    case BY_ATTEMPTS:
        while (!upc_synci_attempt())
            continue;
        break;
    case BY_STRICT_READ: CHECK(flag == 0); break;
    case BY_STRICT_ATOMIC: upc_atomic_strict(domain, NULL, UPC_ADD, &other, &one, NULL);
    }
}

/* The main thread issues nothing itself. */
static void one_call_completes_all_threads(completion way, upc_atomicdomain_t *domain)
{
    long near[WORKERS] = {0}, far[WORKERS] = {0};
#pragma omp parallel for num_threads(WORKERS) schedule(static, 1)
    for (int worker = 0; worker < WORKERS; worker++) {
        if (worker > 0) {
            upc_memget_nbi(&far[worker], &rows[THREADS - 1][0], sizeof(long));
            upc_atomic_relaxed_nbi(domain, &near[worker], UPC_GET, &bins[0], NULL, NULL);
        }
    }
    complete(way, domain);
    for (int worker = 1; worker < WORKERS; worker++)
        CHECK(near[worker] == ROUNDS * RUN && far[worker] == ROUNDS);
}

int main(void)
{
    upc_atomicdomain_t *domain =
        upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD | UPC_GET, UPC_ATOMIC_HINT_THROUGHPUT);
    if (MYTHREAD == 0) {
        blocking_atomics_have_taken_effect(domain);
        staged_writes_are_seen_after_the_loop(0);
        staged_writes_are_seen_after_the_loop(THREADS - 1);
        for (completion way = BY_FENCE; way <= BY_STRICT_ATOMIC; way++)
            one_call_completes_all_threads(way, domain);
    }
    upc_all_atomicdomain_free(domain);
}
