/* Loops that just miss the condition for reordering, queueing, pipelining or keeping a copy. Each
 * runs over shared arrays and over private ones, which must end the same. They are long enough for
 * the library to do all that it may. Thread 0 alone runs them. */
#include "check.h"

#include <upc.h>
#include <upc_atomic.h>

enum { N = 3000, SLOTS = 1024 };

static shared unsigned long table[N * THREADS];
static unsigned long plain_table[N];
static int picks[N];
static upc_atomicdomain_t *domain;

static unsigned long fetch_add(shared unsigned long *target, unsigned long amount)
{
    unsigned long old;
    upc_atomic_relaxed(domain, &old, UPC_ADD, target, &amount, NULL);
    return old;
}

static void add(shared unsigned long *target, unsigned long amount)
{
    upc_atomic_relaxed(domain, NULL, UPC_ADD, target, &amount, NULL);
}

static unsigned long plain_fetch_add(unsigned long *target, unsigned long amount)
{
    return (*target += amount) - amount;
}

static void reset(void)
{
    for (int i = 0; i < N; i++)
        table[i] = plain_table[i] = i * 31 % 97;
}

static void compare(const char *name, unsigned long result, unsigned long expected)
{
    int wrong = result != expected;
    for (int i = 0; i < N; i++)
        wrong += table[i] != plain_table[i];
    check(wrong == 0, __FILE__, __LINE__, name);
}

/* `t` and `u` lead into one array. */
#define FUNCTION(name, layout, ...)                                                                \
    __attribute__((weak)) unsigned long name(layout unsigned long *t, layout unsigned long *u)     \
    {                                                                                              \
        unsigned long s = 0;                                                                       \
        for (int i = 0; i < N - 1; i++) {                                                          \
            __attribute__((unused)) int k = picks[i], next = picks[i + 1];                         \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        (void)u;                                                                                   \
        return s;                                                                                  \
    }

/* clang-format off */
#define CASES(CASE) \
    CASE(carried_value, s = 3 * s + t[i]) \
    CASE(stored_total, s += t[i]; t[i] = s) \
    CASE(last_of_some, if (t[i] % 16 == 5) s = i) \
    CASE(overlapping_ranges, u[i] += t[i]) \
    CASE(update_and_read, t[k] += i; s = 3 * s + t[next]) \
    CASE(update_and_read_by_alias, t[k] += i; s = 3 * s + u[next]) \
    CASE(update_and_sweep, t[k] ^= i; s = 3 * s + u[i]) \
    CASE(store_and_read, t[k] = i; s = 3 * s + u[next]) \
    CASE(update_and_store, t[k] *= 3; u[next] = i) \
    CASE(atomic_and_read, add(&t[k], i); s = 3 * s + u[next]) \
    CASE(fetch_and_read, s += fetch_add(&t[k], i); s = 3 * s + u[next]) \
    CASE(fetch_and_store, s = 3 * s + fetch_add(&t[k], i); u[next] = i) \
    CASE(fetch_at_changing_index, s = 3 * s + fetch_add(&t[u[k] % SLOTS], 1)) \
    CASE(fetch_and_break, s += fetch_add(&t[k], 1); if (s > 100000) break)
/* clang-format on */

#define IN_UPC(name, ...) FUNCTION(name, shared, __VA_ARGS__)
CASES(IN_UPC)

#define add plain_fetch_add
#define fetch_add plain_fetch_add
#define IN_C(name, ...) FUNCTION(plain_##name, , __VA_ARGS__)
CASES(IN_C)

#define COMPARE(name, ...)                                                                         \
    reset();                                                                                       \
    compare(#name, name(table, table + 1), plain_##name(plain_table, plain_table + 1));

int main(void)
{
    domain = upc_all_atomicdomain_alloc(UPC_ULONG, UPC_ADD, UPC_ATOMIC_HINT_THROUGHPUT);
    if (MYTHREAD != 0)
        return 0;
    for (int i = 0; i < N; i++)
        picks[i] = (int)(i * i * 2654435761u >> 11) % SLOTS;
    CASES(COMPARE)
}
