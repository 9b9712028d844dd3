/* Strict accesses have one order, however they come to be strict. */
#include "check.h"

#include <bupc_collectivev.h>
#include <sched.h>
#include <stdbool.h>
#include <upc_atomic.h>
#include <upc_relaxed.h>

enum { ROUNDS = 300, MOST_ROUNDS = 20000 };

strict shared int strict_words[THREADS];
shared int words[THREADS];

static upc_atomicdomain_t *queued;

/* Stores a round's number in one thread's word, then loads another's. */
typedef int store_and_load(int round, int stored, int loaded);

static int by_type(int round, int stored, int loaded)
{
    strict_words[stored] = round;
    return strict_words[loaded];
}

static int by_block_pragma(int round, int stored, int loaded)
{
#pragma upc strict
    words[stored] = round;
    return words[loaded];
}

static int by_fence(int round, int stored, int loaded)
{
    words[stored] = round;
    upc_fence;
    return words[loaded];
}

#pragma upc strict
static int by_file_pragma(int round, int stored, int loaded)
{
    words[stored] = round;
    return words[loaded];
}
#pragma upc relaxed

static int by_nothing(int round, int stored, int loaded)
{
    words[stored] = round;
    return words[loaded];
}

static int by_queue(int round, int stored, int loaded)
{
    upc_atomic_relaxed_nbi(queued, NULL, UPC_SET, &words[stored], &round, NULL);
    return words[loaded];
}

static bool spans_hosts(void)
{
    return !upc_atomic_isfast(UPC_INT, UPC_SET, NULL);
}

/* Store buffering between threads 0 and 1, as in tests/access/litmus.c. They do not meet between
 * rounds, or at once after them. Returns how many rounds missed one of the other thread's that
 * missed them too, and adds to `*interleaved` the loads that saw the other move on. */
static int count_buffered(store_and_load *play, bool stores_afar, int *interleaved)
{
    static shared[MOST_ROUNDS + 1] int logs[THREADS][MOST_ROUNDS + 1];
    static shared int has_ended[THREADS];
    const int rounds = spans_hosts() ? ROUNDS : MOST_ROUNDS, other = !MYTHREAD;
    const int stored = stores_afar ? other : MYTHREAD, loaded = stores_afar ? MYTHREAD : other;
    int *i_saw = (int *)logs[MYTHREAD], weak = 0, moves = 0;
    words[MYTHREAD] = strict_words[MYTHREAD] = has_ended[MYTHREAD] = 0;
    upc_barrier;
    if (MYTHREAD < 2) {
        for (int i = 1; i <= rounds; i++)
            i_saw[i] = play(i, stored, loaded);
        has_ended[other] = 1;
        while (!has_ended[MYTHREAD])
            sched_yield();
    }
    upc_barrier;
    for (int i = 1; MYTHREAD < 2 && i <= rounds; i++) {
        weak += i_saw[i] < rounds && logs[other][i_saw[i] + 1] < i;
        moves += i_saw[i] != i_saw[i - 1];
    }
    *interleaved += bupc_allv_reduce_all(int, moves, UPC_ADD);
    return bupc_allv_reduce_all(int, weak, UPC_ADD);
}

static void stores_are_not_buffered(store_and_load *play)
{
    for (int batch = 0; batch < (spans_hosts() ? 2 : 10); batch++)
        CHECK(count_buffered(play, batch % 2, &(int){0}) == 0);
}

/* The controls. On one host a queue holds the last stores back however the threads are scheduled. A
 * processor shows its buffer only to a thread that runs at the same instant, and without
 * instrumentation. */
static void relaxed_stores_are_buffered(void)
{
    enum { MOST_BATCHES = 300, AMPLE_INTERLEAVING = 100000 };
    int interleaved = 0, weak = 0;
    CHECK(spans_hosts() || count_buffered(by_queue, false, &(int){0}) > 0);
    for (int batch = 0; batch < MOST_BATCHES && weak == 0; batch++)
        weak = count_buffered(by_nothing, true, &interleaved);
    if (spans_hosts() || (TEST_IS_PLAIN && interleaved >= AMPLE_INTERLEAVING))
        CHECK(weak > 0);
    else if (weak == 0 && MYTHREAD == 0)
        puts("skipped a control: the threads seldom ran at once, or are instrumented");
}

static void a_strict_write_publishes_relaxed_ones(void)
{
    static shared int data[THREADS];
    static strict shared int is_ready[THREADS];
    data[MYTHREAD] = MYTHREAD + 1;
    is_ready[MYTHREAD] = 1;
    while (!is_ready[NEIGHBOUR])
        continue;
    CHECK(data[NEIGHBOUR] == NEIGHBOUR + 1);
}

static void wide_accesses_do_not_tear(void)
{
    typedef struct wide {
        long first, middle[30], last;
    } wide;
    static strict shared wide record;
    static shared[ROUNDS] char *strict shared pointer;
    static shared[ROUNDS] char bytes[ROUNDS * THREADS];
    for (int i = 0; i < ROUNDS; i++) {
        record = (wide){.first = i + MYTHREAD, .last = i + MYTHREAD};
        pointer = &bytes[MYTHREAD * ROUNDS + i];
        wide copy = record;
        shared[ROUNDS] char *p = pointer;
        CHECK(copy.first == copy.last && upc_addrfield(p) - upc_addrfield(bytes) == upc_phaseof(p));
    }
}

int main(void)
{
    queued = upc_all_atomicdomain_alloc(UPC_INT, UPC_SET, UPC_ATOMIC_HINT_THROUGHPUT);
    if (THREADS > 1) {
        stores_are_not_buffered(by_type);
        stores_are_not_buffered(by_block_pragma);
        stores_are_not_buffered(by_fence);
        stores_are_not_buffered(by_file_pragma);
        relaxed_stores_are_buffered();
    }
    a_strict_write_publishes_relaxed_ones();
    wide_accesses_do_not_tear();
}
