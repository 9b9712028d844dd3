#include "raw.h"

#include <stdatomic.h>

static raw_memory mapped;

static inline void add_double(_Atomic double *target, double amount)
{
    double old = atomic_load_explicit(target, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(target, &old, old + amount, memory_order_relaxed,
                                                  memory_order_relaxed)) {}
}

static uint64_t fetch_add(uint64_t n)
{
    _Atomic uint64_t *word = mapped.word;
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++)
        sum += atomic_fetch_add_explicit(word, 1, memory_order_relaxed);
    return sum;
}

static uint64_t cswap(uint64_t n)
{
    _Atomic uint64_t *word = mapped.word;
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++) {
        uint64_t old = i;
        atomic_compare_exchange_strong_explicit(word, &old, i + 1, memory_order_relaxed,
                                                memory_order_relaxed);
        sum += old;
    }
    return sum;
}

static uint64_t double_add(uint64_t n)
{
    _Atomic double *word = mapped.word;
    for (uint64_t i = 1; i <= n; i++)
        add_double(word, 1);
    return 0;
}

static uint64_t put(uint64_t n)
{
    _Atomic uint64_t *word = mapped.word;
    for (uint64_t i = 1; i <= n; i++)
        atomic_store_explicit(word, i + 1, memory_order_relaxed);
    return 0;
}

static uint64_t get(uint64_t n)
{
    _Atomic uint64_t *word = mapped.word;
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++)
        sum += atomic_load_explicit(word, memory_order_relaxed);
    return sum;
}

static inline _Atomic uint64_t *next_element(uint64_t *seed)
{
    size_t index = next_index(seed);
    _Atomic uint64_t *part = mapped.parts[index % PAIR];
    return &part[index / PAIR];
}

static void table_add(uint64_t n, uint64_t seed)
{
    for (uint64_t i = 0; i < n; i++)
        atomic_fetch_add_explicit(next_element(&seed), 1, memory_order_relaxed);
}

/* Still blocking: each add is done before the next index is chosen. */
static void table_add_prefetched(uint64_t n, uint64_t seed)
{
    for (uint64_t i = 0; i < n; i++) {
        _Atomic uint64_t *element = next_element(&seed);
        __builtin_prefetch(element, 1);
        atomic_fetch_add_explicit(element, 1, memory_order_relaxed);
    }
}

/* The limit for non-blocking adds: each waits in a ring while its element is prefetched. */
static void table_add_batched(uint64_t n, uint64_t seed)
{
    enum { DISTANCE = 32 };
    _Atomic uint64_t *ring[DISTANCE];
    for (uint64_t i = 0; i < n + DISTANCE; i++) {
        _Atomic uint64_t **slot = &ring[i % DISTANCE];
        if (i >= DISTANCE)
            atomic_fetch_add_explicit(*slot, 1, memory_order_relaxed);
        *slot = next_element(&seed);
        __builtin_prefetch(*slot, 1);
    }
}

static void table_double_add(uint64_t n, uint64_t seed)
{
    for (uint64_t i = 0; i < n; i++) {
        size_t index = next_index(&seed);
        _Atomic double *part = mapped.parts[index % PAIR];
        add_double(&part[index / PAIR], 1);
    }
}

/* One counter that only grows: barrier k is over when it reaches k * PAIR. */
static void barrier(uint64_t n)
{
    _Atomic uint64_t *arrivals = mapped.arrivals;
    for (uint64_t i = 0; i < n; i++) {
        uint64_t arrived = atomic_fetch_add(arrivals, 1) + 1;
        uint64_t goal = (arrived + PAIR - 1) / PAIR * PAIR;
        while (arrived < goal)
            arrived = atomic_load_explicit(arrivals, memory_order_acquire);
    }
}

const work_loops *raw_loops_on(raw_memory memory)
{
    static const work_loops loops = {
        .fetch_add = fetch_add,
        .cswap = cswap,
        .double_add = double_add,
        .put = put,
        .get = get,
        .table_add = table_add,
        .table_double_add = table_double_add,
        .table_add_prefetched = table_add_prefetched,
        .table_add_batched = table_add_batched,
        .barrier = barrier,
    };
    mapped = memory;
    return &loops;
}
