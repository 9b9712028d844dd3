/* reports.c finds the lines by their comments. */
#include "check/scenarios.h"

#include "net/pair.h"

/* The optimiser would make one call of the two, and a jump of that. */
__attribute__((noinline)) static void fill_one_of(bool is_first, upl_ptr first, upl_ptr second)
{
    if (is_first)
        upl_fill(first, 0, 24); /* first fill */
    else
        upl_fill(second, 0, 24); /* second fill */
}

static void overruns_with_the_second_of_like_calls(void)
{
    upl_ptr small = unchecked_alloc(20), large = unchecked_alloc(24);
    for (int i = 0; upl_rank() == 0 && i < 2; i++)
        fill_one_of(i == 0, upl_ptr_part(large, FAR), upl_ptr_part(small, FAR));
    upl_barrier();
}

static void lists_an_element_past_the_end(void)
{
    const size_t indices[] = {0, 3}, values[2] = {0};
    const upl_ptr words = unchecked_alloc(24);
    const upl_index_list list = {upl_ptr_part(words, FAR), {8, 0}, 4, indices, 2};
    if (upl_rank() == 0)
        upl_put_indexed(list, values); /* scatter */
    upl_barrier();
}

static void gathers_over_the_indices(void)
{
    size_t indices[] = {0, 1};
    const upl_index_list list = {unchecked_alloc(16), {8, 0}, 2, indices, 2};
    if (upl_rank() == 0)
        upl_get_indexed(indices, list); /* in place */
    upl_barrier();
}

static void updates_after_free(void)
{
    upl_check(upl_init());
    upl_domain_u64 counters = new_counters(UPL_HINT_THROUGHPUT);
    upl_ptr words = UPL_NULL;
    if (upl_rank() == FAR)
        upl_check(upl_alloc(32, &words)); /* own */
    upl_broadcast(&words, sizeof words, FAR);
    if (upl_rank() == 0) {
        upl_free(words);                                           /* free */
        upl_atomic_add_nbi(counters, words, 1, NULL, UPL_RELAXED); /* update */
    }
    upl_barrier();
}

static upl_view_u64 new_view(upl_ptr memory)
{
    return upl_view_of(new_counters(UPL_HINT_DEFAULT), memory, (upl_layout){8, 1}, 4);
}

static void uses_a_view_after_free(void)
{
    const upl_ptr memory = unchecked_alloc(16);
    const upl_view_u64 view = new_view(memory);
    upl_free_all(memory);
    if (upl_rank() == 0)
        upl_view_put(view, 3, 1, UPL_STRICT); /* dangling */
    upl_barrier();
}

static void overruns_a_view(void)
{
    const upl_view_u64 view = new_view(unchecked_alloc(16));
    for (size_t i = 0; upl_rank() == 0; i++) {
        upl_atomic_add(view, i, 1, UPL_RELAXED);
        upl_atomic_add(view, i + 1, 1, UPL_RELAXED); /* overrun */
    }
    upl_barrier();
}

static void frees_twice(void)
{
    upl_ptr memory = unchecked_alloc(8);
    upl_free_all(memory); /* once */
    upl_free_all(memory); /* again */
    upl_barrier();
}

static void reduces_alone(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0)
        upl_reduce_u64(1, UPL_ADD); /* reduce */
    else
        upl_barrier(); /* barrier */
}

static void exits_alone(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0)
        exit(0);   /* exit */
    upl_barrier(); /* left */
}

static void broadcasts_from_two_roots(void)
{
    upl_check(upl_init());
    int value = 0;
    if (upl_rank() == 0)
        upl_broadcast(&value, sizeof value, 0); /* root 0 */
    else
        upl_broadcast(&value, sizeof value, 1); /* root 1 */
}

static void changes_a_source(void)
{
    upl_ptr memory = unchecked_alloc(8);
    uint64_t value = 1;
    if (upl_rank() == 0) {
        upl_put_nbi(upl_ptr_part(memory, FAR), &value, sizeof value); /* put */
        value++;
    }
    upl_barrier(); /* completing */
}

static void reads_a_counter(void)
{
    upl_ptr memory = unchecked_alloc(8);
    upl_domain_u64 counters = new_counters(UPL_HINT_DEFAULT);
    upl_ptr far = upl_ptr_part(memory, FAR);
    upl_atomic_add(counters, far, 1, UPL_RELAXED); /* add */
    upl_get_u64(far, UPL_RELAXED);                 /* read */
}

/* The shadow numbers the intervals in which it is used in 17 bits, and skips a few numbers. Each
 * counter has a cell of its own, and is read once, at about the time when its number returns. */
static void reads_a_counter_much_later(void)
{
    enum { COUNTERS = 32, CELL = 16, LAST = (1 << 17) + COUNTERS / 2 };
    upl_ptr memory = unchecked_alloc((COUNTERS + 1) * CELL);
    upl_domain_u64 counters = new_counters(UPL_HINT_DEFAULT);
    for (int i = 0; i < 100; i++) { /* the first numbers are among the skipped */
        upl_get_u64(memory, UPL_RELAXED);
        upl_barrier();
    }
    for (int i = 0; i < COUNTERS; i++)
        upl_atomic_add(counters, upl_ptr_add_bytes(memory, i * CELL), 1, UPL_RELAXED);
    for (int left = LAST; left-- > 0;) {
        upl_barrier();
        upl_get_u64(upl_ptr_add_bytes(memory, (left < COUNTERS ? left : COUNTERS) * CELL),
                    UPL_RELAXED);
    }
}

static void mixes_with_unchecked_code(void)
{
    upl_ptr memory = unchecked_alloc(64), far = upl_ptr_part(memory, FAR - upl_rank());
    uint64_t value = upl_get_u64(upl_ptr_add_bytes(far, 56), UPL_RELAXED);
    unchecked_sync(upl_put_nb(far, &value, sizeof value));
    value++;
    upl_sync_pending();
    upl_put_nbi(far, &value, sizeof value);
    upl_fence();
    value++;
    upl_sync_pending();
    unchecked_free(memory);

    upl_check(upl_alloc_global(3, (upl_layout){24, 1}, &memory));
    upl_fill(upl_ptr_part(memory, 0), 1, 48);
    upl_copy(upl_ptr_part(memory, FAR), memory, 24);
    upl_free(memory);
}

const scenario c_scenarios[] = {
    SCENARIO(overruns_with_the_second_of_like_calls),
    SCENARIO(lists_an_element_past_the_end),
    SCENARIO(gathers_over_the_indices),
    SCENARIO(updates_after_free),
    SCENARIO(uses_a_view_after_free),
    SCENARIO(overruns_a_view),
    SCENARIO(frees_twice),
    SCENARIO(reduces_alone),
    SCENARIO(exits_alone),
    SCENARIO(broadcasts_from_two_roots),
    SCENARIO(changes_a_source),
    SCENARIO(reads_a_counter),
    SCENARIO(reads_a_counter_much_later),
    SCENARIO(mixes_with_unchecked_code),
};
const size_t c_scenario_count = COUNT_OF(c_scenarios);
