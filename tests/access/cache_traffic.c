/* How many round trips and bytes a nest's reads take. Lines expire by the clock, so each bound has
 * room for a slow machine; but a loop with no read-ahead or inspector would be far beyond it. */
#include "nests.h"

#include "access/cache_store.h"

enum { WORDS = 1 << 22 /* of a rank */, READS = 40000 };

static upl_ptr table;

/* Each word holds a random index. */
static uint64_t value_at(uint64_t index)
{
    return random_below(&index, WORDS);
}

static upl_ptr far_word(uint64_t index)
{
    return word_of(table, FAR, index);
}

static uint64_t checked_read(uint64_t index)
{
    assert_int_equal(read_word(far_word(index)), value_at(index));
    return value_at(index);
}

static cache_totals close_and_count(unsigned long bit)
{
    const cache_totals totals = cache_count();
    __upc_close_nest(bit);
    return totals;
}

TEST(streams_are_read_ahead)
{
    static const long strides[] = {1, -1, 3, 25, -40, 64, 80, -97};
    for (size_t s = 0; s < COUNT_OF(strides); s++) {
        for (long streams = 1; streams <= 5; streams += 4) {
            const unsigned long bit = open_nest();
            const long each = READS / streams;
            for (long i = 0; i < each; i++)
                for (long n = 0; n < streams; n++)
                    checked_read((uint64_t)(n * (WORDS / streams - n * 1001) +
                                            (strides[s] > 0 ? i : i - each) * strides[s]));
            assert_in_range(close_and_count(bit).trips, 1, READS / 50);
        }
    }
}

TEST(a_cyclic_array_beside_a_bound_in_memory_is_read_ahead)
{
    const unsigned long bit = open_nest();
    for (long i = 0; i < READS && checked_read(WORDS - 1) < WORDS; i++) {
        const upl_ptr element = upl_ptr_add(table, i, (upl_layout){8, 1});
        assert_int_equal(read_word(element), value_at((uint64_t)(i / upl_ranks())));
    }
    assert_in_range(close_and_count(bit).trips, 1, READS / 100);
}

TEST(random_reads_fetch_little_unless_they_are_dense)
{
    enum { FEW = 500 };
    unsigned long bit = open_nest();
    for (uint64_t i = 0; i < FEW; i++)
        checked_read(value_at(i));
    assert_in_range(close_and_count(bit).bytes, 1, FEW * 2048);
    bit = open_nest();
    for (uint64_t i = 0; i < READS; i++)
        checked_read(value_at(i) % 20000);
    assert_in_range(close_and_count(bit).trips, 1, READS / 20);
}

/* The nest follows `levels` indices from each iteration's first, which is below `reach`. Its
 * inspector is wrong by `error`. */
typedef struct chase {
    int levels;
    uint64_t reach, error, count;
    void (*use)(uint64_t index);
} chase;

static long inspected;

static void inspect(const chase *nest, uint64_t from, unsigned long bit)
{
    for (struct __upc_pass pass = {0}; __upc_next_pass(&pass, bit);) {
        for (uint64_t i = from; i < nest->count && pass.fuel-- > 0; i++, inspected++) {
            uint64_t index = value_at(i + nest->error * from) % nest->reach;
            int level = 0;
            while (level < nest->levels && peek_word(far_word(index), &index))
                level++;
            if (level == nest->levels)
                prefetch_word(far_word(index));
        }
    }
}

static cache_totals run_chase(chase nest)
{
    const unsigned long bit = open_nest();
    inspected = 0;
    for (uint64_t i = 0; i < nest.count; i++) {
        if (__upc_inspections_due & bit)
            inspect(&nest, i, bit);
        uint64_t index = value_at(i) % nest.reach;
        for (int level = 0; level < nest.levels; level++)
            index = checked_read(index);
        checked_read(index);
        if (nest.use)
            nest.use(index);
    }
    return close_and_count(bit);
}

static void write_again(uint64_t index)
{
    write_word(far_word(index), value_at(index));
    checked_read(index);
}

TEST(an_inspector_brings_scattered_words_in_bulk)
{
    for (int levels = 0; levels <= 2; levels++) {
        const cache_totals totals = run_chase((chase){levels, WORDS, 0, READS, NULL});
        assert_in_range(totals.trips, 1, READS / 100);
        assert_in_range(totals.bytes, 1, (uint64_t)(levels + 1) * READS * 48);
    }
    assert_in_range(run_chase((chase){0, WORDS, 0, READS, write_again}).trips, 1, READS / 100);
}

TEST(dense_use_brings_whole_lines_once)
{
    assert_in_range(run_chase((chase){0, 2048, 0, READS, NULL}).requests, 1, READS / 2);
}

/* Each read misses, and each inspection would run for thousands of iterations. */
TEST(a_useless_inspector_seldom_runs)
{
    enum { COUNT = 3000 };
    run_chase((chase){0, WORDS, 1 << 20, COUNT, NULL});
    assert_in_range(inspected, 1, COUNT * COUNT / 2 / 8);
}

TEST(rows_of_any_layout_are_prefetched)
{
    enum { ROWS = 200, LENGTH = 11 };
    for (unsigned shape = 0; shape < 9; shape++) {
        const upl_layout layout = {8, (uint32_t[]){0, 1, 4}[shape % 3]};
        const long stride = (long[]){1, -1, 19}[shape / 3];
        const upl_ptr root = layout.block ? table : far_word(0);
        const unsigned long bit = open_nest();
        checked_read(0);
        for (struct __upc_pass pass = {0}; __upc_next_pass(&pass, bit);)
            for (uint64_t row = 0; row < ROWS; row++)
                __upc_prefetch_elements(upl_ptr_add(root, (long)value_at(row) / 2 + LENGTH, layout),
                                        stride, LENGTH, layout.size, layout.block);
        for (long i = 0; i < ROWS * LENGTH; i++) {
            const long n = (long)value_at((uint64_t)i / LENGTH) / 2 + LENGTH + i % LENGTH * stride;
            const upl_ptr element = upl_ptr_add(root, n, layout);
            uint64_t value;
            if (window_is_remote(element, 1))
                assert_true(cache_peek(own_cache.active, &value, element, sizeof value));
        }
        assert_int_equal(close_and_count(bit).trips, 2);
    }
}

int run_traffic_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_are_read_ahead),
        cmocka_unit_test(a_cyclic_array_beside_a_bound_in_memory_is_read_ahead),
        cmocka_unit_test(random_reads_fetch_little_unless_they_are_dense),
        cmocka_unit_test(an_inspector_brings_scattered_words_in_bulk),
        cmocka_unit_test(dense_use_brings_whole_lines_once),
        cmocka_unit_test(a_useless_inspector_seldom_runs),
        cmocka_unit_test(rows_of_any_layout_are_prefetched),
    };
    table = new_words(WORDS);
    uint64_t *own = upl_local(upl_ptr_part(table, upl_rank()));
    for (uint64_t i = 0; i < WORDS; i++)
        own[i] = value_at(i);
    upl_barrier();
    const int failures = upl_rank() == 0 ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
    upl_free_all(table);
    return failures;
}
