/* Thread 0's accesses to one location stay in order while the last thread writes it, and its loops
 * undo none of that thread's writes. */
#include "check.h"

#include <sched.h>
#include <upc.h>
#include <upc_atomic.h>

enum { WORDS = 64, N = 512, ROUNDS = 4 };

#define LAST (THREADS - 1)

/* The writer counts up in each of these. */
static shared[WORDS] long counters[THREADS][WORDS];

/* The writer has the odd elements and the `theirs`. */
static shared[N] char bytes[THREADS][N];
static shared[N] struct pair {
    short mine, theirs;
} pairs[THREADS][N];

static strict shared int is_done[THREADS];
static upc_atomicdomain_t *domain;
static int picks[N];
static long seen[WORDS];
static int disorders;

static inline void note(int word, long value)
{
    disorders += value < seen[word];
    seen[word] = value;
}

__attribute__((noinline)) static long counter(int word)
{
    return counters[LAST][word];
}

static long fetch_add(int word, long amount)
{
    long old;
    upc_atomic_relaxed(domain, &old, UPC_ADD, &counters[LAST][word], &amount, NULL);
    return old;
}

#define LOOP(name, count, ...)                                                                     \
    static void name(void)                                                                         \
    {                                                                                              \
        for (int i = 0; i < count; i++) {                                                          \
            __attribute__((unused)) int k = picks[i];                                              \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

/* clang-format off */
/* No read gives an older value than the one before it. */
LOOP(gathering, N, note(k, counters[LAST][k]))
LOOP(sweeping, N / WORDS, for (int j = 0; j < WORDS; j++) note(j, counters[LAST][j]))
LOOP(by_two_names, N, note(k, counters[LAST][k]); note(k, counter(k)))
LOOP(sweeping_and_gathering, WORDS, note(k, counter(k)); note(i, counters[LAST][i]))
LOOP(with_neighbours, WORDS - 1, note(i + 1, counters[LAST][i + 1]); note(i, counters[LAST][i]))
LOOP(with_fetches, WORDS, note(k, counters[LAST][k]); note(k, fetch_add(k, 0)); note(k, counters[LAST][k]))

/* The writer's values are positive. A read gives this thread's last, or one of those. */
LOOP(storing, N, counters[LAST][k] = -i; long v = counter(k); disorders += v <= 0 && v != -i)
LOOP(storing_a_range, WORDS, counters[LAST][i] = -i; long v = counters[LAST][k % (i + 1)]; disorders += v <= 0 && v != -(k % (i + 1)))

LOOP(every_other_byte, N / 2, bytes[LAST][2 * i] = 1)
LOOP(some_bytes, N, if (i % 2 == 0) bytes[LAST][i] += 1)
LOOP(scattered_bytes, N, bytes[LAST][2 * k] ^= bytes[LAST][2 * k + 2])
LOOP(members, N, pairs[LAST][i].mine++)
LOOP(scattered_members, N, pairs[LAST][k].mine += 2)
LOOP(members_by_while, 1, int j = 0; while (j < N) { pairs[LAST][j].mine = 1; j += 1 + picks[j] % 2; })
/* clang-format on */

static void count_up(void)
{
    static long count;
    volatile long *words = (long *)counters[LAST];
    count++;
    for (int j = 0; j < WORDS; j++)
        words[j] = count;
}

static void write_between(void)
{
    static char count;
    volatile char *own_bytes = (char *)bytes[LAST];
    volatile struct pair *own_pairs = (struct pair *)pairs[LAST];
    for (int j = 1; j < N; j += 2) {
        CHECK(own_bytes[j] == count && own_pairs[j].theirs == count);
        own_pairs[j].theirs = own_bytes[j] = (char)((count + 1) % 100);
    }
    count = (char)((count + 1) % 100);
}

static void add_atomically(void)
{
    for (int j = 0; j < WORDS; j++)
        fetch_add(j, 1);
}

static void race(void (*loop)(void), void (*write)(void), int line)
{
    is_done[MYTHREAD] = 0;
    upc_barrier;
    if (MYTHREAD == 0) {
        for (int round = 0; round < ROUNDS; round++)
            loop();
        check(disorders == 0, __FILE__, line, "the accesses were in order");
        is_done[LAST] = 1;
    }
    while (IS_LAST && !is_done[LAST]) {
        write();
        sched_yield(); /* to the thread that answers the other host */
    }
    upc_barrier;
}

#define RACE(loop, write) race(loop, write, __LINE__)

int main(void)
{
    CHECK(THREADS > 1);
    domain = upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD, 0);
    for (int i = 0; i < N; i++)
        picks[i] = (int)(i * 2654435761u >> 9) % WORDS;
    RACE(every_other_byte, write_between);
    RACE(some_bytes, write_between);
    RACE(scattered_bytes, write_between);
    RACE(members, write_between);
    RACE(scattered_members, write_between);
    RACE(members_by_while, write_between);
    RACE(gathering, count_up);
    RACE(sweeping, count_up);
    RACE(by_two_names, count_up);
    RACE(sweeping_and_gathering, count_up);
    RACE(with_neighbours, count_up);
    RACE(with_fetches, add_atomically);
    RACE(storing, count_up);
    RACE(storing_a_range, count_up);
}
