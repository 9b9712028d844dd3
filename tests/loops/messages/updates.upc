/* Updates go to their owner, and atomics on another host do not wait for each other. */
#include "measure.h"

#include <upc_atomic.h>

enum { PART = 1 << 19, UPDATES = 12000, ROOM = 4, BATCHED = UPDATES / 100 };

#define SIZE (PART * THREADS)

static shared long table[SIZE];
static shared double reals[SIZE];
static shared[ROOM] int places[SIZE][ROOM];
static shared long ticket[THREADS];
static shared[UPDATES] int far_picks[THREADS][UPDATES];
static int picks[UPDATES];
static upc_atomicdomain_t *domain;
static const long one = 1;

/* Each is picked twice. */
static int pick(int k)
{
    return (int)(k / 2 * 200003L % SIZE);
}

/* Clears what a loop changed, and returns how many elements did not hold 2. */
static long wrong_in(shared void *array, int is_real)
{
    long wrong = 0, *part = malloc(PART * sizeof *part);
    CHECK(part);
    for (int thread = 0; thread < THREADS; thread++) {
        upc_memget(part, (shared long *)array + thread, PART * sizeof *part);
        upc_memset((shared long *)array + thread, 0, PART * sizeof *part);
        for (int k = 0; k < UPDATES; k += 2) {
            double real;
            long *word = &part[pick(k) / THREADS];
            memcpy(&real, word, sizeof real);
            wrong += pick(k) % THREADS == thread && (is_real ? real != 2 : *word != 2);
        }
    }
    free(part);
    return wrong;
}

/* A loop that returns nothing gives 0. */
static long table_is_right(void)
{
    return wrong_in(table, 0);
}

static long reals_are_right(void)
{
    return wrong_in(reals, 1);
}

static long places_are_right(void)
{
    long wrong = table_is_right();
    for (int k = 0; k < UPDATES; k += 38) {
        int found[2];
        upc_memget(found, places[pick(k)], sizeof found);
        upc_memset(places[pick(k)], 0, sizeof found);
        wrong += found[0] != k + 1 || found[1] != k + 2;
    }
    return wrong;
}

static long nothing_is_wrong(void)
{
    return 0;
}

static void count(shared long *counts, int bin)
{
    assert(bin >= 0 && bin < SIZE);
    counts[bin]++;
}

static unsigned long state;

static int next_pick(void)
{
    return pick(state++);
}

static void atomic_add(shared long *target, long amount)
{
    upc_atomic_relaxed(domain, NULL, UPC_ADD, target, &amount, NULL);
}

static long fetch_add(shared long *target, long amount)
{
    long old;
    upc_atomic_relaxed(domain, &old, UPC_ADD, target, &amount, NULL);
    return old;
}

static int try_claim(shared long *target, long expected)
{
    long old, desired = expected + 1;
    upc_atomic_relaxed(domain, &old, UPC_CSWAP, target, &expected, &desired);
    return old == expected;
}

#define UPDATE(name, ...)                                                                          \
    static long name(void)                                                                         \
    {                                                                                              \
        long wrong = 0;                                                                            \
        state = 0;                                                                                 \
        for (int k = 0; k < UPDATES; k++) {                                                        \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        return wrong;                                                                              \
    }

/* clang-format off */
UPDATE(increments, table[picks[k]]++)
UPDATE(exclusive_ors, table[pick(k)] ^= k % 2 ? 3 : 1)
UPDATE(real_sums, reals[picks[k]] += 0.5 + k % 2)
UPDATE(by_far_indices, table[far_picks[FAR][k]] += 1)
UPDATE(by_generator, table[next_pick()] += 1)
UPDATE(by_helper, count(table, picks[k]))
UPDATE(spelled_out, int bin = picks[k]; table[bin] = table[bin] + 1)
UPDATE(atomics, upc_atomic_relaxed(domain, NULL, UPC_ADD, &table[picks[k]], &one, NULL))
UPDATE(wrapped_atomics, atomic_add(&table[far_picks[FAR][k]], 1))
UPDATE(fetches, long old; upc_atomic_relaxed(domain, &old, UPC_ADD, &table[picks[k]], &one, NULL); wrong += old != k % 2)
UPDATE(transpose, long at; upc_atomic_relaxed(domain, &at, UPC_ADD, &table[picks[k]], &one, NULL); places[picks[k]][at] = k + 1)
UPDATE(wrapped_transpose, long at = fetch_add(&table[picks[k]], 1); places[picks[k]][at] = k + 1)
UPDATE(transpose_in_one_statement, places[picks[k]][fetch_add(&table[picks[k]], 1)] = k + 1)
UPDATE(transpose_of_far_entries, int j = far_picks[FAR][k]; long at = fetch_add(&table[j], 1); places[j][at] = k + 1)
UPDATE(transpose_with_assert, long at = fetch_add(&table[picks[k]], 1); assert(at < ROOM); places[picks[k]][at] = k + 1)
UPDATE(claims, if (!try_claim(&table[picks[k]], k % 2)) wrong++)
UPDATE(tickets, wrong += fetch_add(&ticket[FAR], 1) != k)
/* clang-format on */

static long transpose_by_rows(void)
{
    static int starts[UPDATES / 3 + 1];
    for (int i = 0; i <= UPDATES / 3; i++)
        starts[i] = 3 * i - i % 2 * (i % 4);
    for (int i = 0; i < UPDATES / 3; i++) {
        for (int k = starts[i]; k < starts[i + 1]; k++) {
            long at = fetch_add(&table[picks[k]], 1);
            places[picks[k]][at] = k + 1;
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    static const loop loops[] = {LOOP(increments, table_is_right, BATCHED),
                                 LOOP(exclusive_ors, table_is_right, BATCHED),
                                 LOOP(real_sums, reals_are_right, BATCHED),
                                 LOOP(by_far_indices, table_is_right, BATCHED),
                                 LOOP(by_generator, table_is_right, BATCHED),
                                 LOOP(by_helper, table_is_right, BATCHED),
                                 LOOP(spelled_out, table_is_right, 2 * BATCHED),
                                 LOOP(atomics, table_is_right, BATCHED),
                                 LOOP(wrapped_atomics, table_is_right, BATCHED),
                                 LOOP(fetches, table_is_right, 2 * BATCHED),
                                 LOOP(transpose, places_are_right, 2 * BATCHED),
                                 LOOP(wrapped_transpose, places_are_right, 2 * BATCHED),
                                 LOOP(transpose_in_one_statement, places_are_right, 2 * BATCHED),
                                 LOOP(transpose_of_far_entries, places_are_right, 2 * BATCHED),
                                 LOOP(transpose_with_assert, places_are_right, 2 * BATCHED),
                                 LOOP(transpose_by_rows, places_are_right, 2 * BATCHED),
                                 LOOP(claims, table_is_right, 2 * BATCHED),
                                 LOOP(tickets, nothing_is_wrong, 2 * BATCHED)};
    domain = upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD | UPC_CSWAP, 0);
    for (int k = 0; k < UPDATES; k++)
        far_picks[MYTHREAD][k] = picks[k] = pick(k);
    return measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
}
