/* What a nest reads through the cache: its order, its values, and that it changes at all. */
#include "nests.h"

#include "access/nest.h"
#include "memory/heap.h"

#include <string.h>

/* Against a model */

enum { SPACE = 6 << 20 /* more than the cache holds */, LONGEST = 20000, STEPS = 30000 };

static upl_ptr space;
static unsigned char *model;
static upl_domain_u64 counters;

static upl_ptr byte_of(size_t place)
{
    return upl_ptr_add_bytes(upl_ptr_part(space, FAR), (ptrdiff_t)place);
}

typedef struct piece {
    size_t place, bytes;
} piece;

/* Most are aligned words of a few lines, so that they meet. */
static piece random_piece(uint64_t *seed)
{
    const size_t reach = (size_t[]){512, 512, 20000, SPACE - 2 * LONGEST}[random_below(seed, 4)];
    const size_t place = random_below(seed, reach), size = (size_t)1 << random_below(seed, 5);
    if (random_below(seed, 4) != 0)
        return (piece){place / size * size, size};
    return (piece){place, 1 + random_below(seed, random_below(seed, 8) ? 150 : LONGEST)};
}

static void check_read(uint64_t *seed, piece from)
{
    static unsigned char got[LONGEST];
    const upl_ptr at = byte_of(from.place);
    switch (random_below(seed, 16)) {
    case 0: upl_get(got, at, from.bytes); break;
    case 1: __upc_try_read(got, at.offset, at.rank, from.bytes); break;
    case 2:
    case 3: from.bytes = cache_read_held(got, at, from.bytes); break;
    default: __upc_read(got, at.offset, at.rank, from.bytes, __upc_relaxed);
    }
    assert_memory_equal(got, model + from.place, from.bytes);
}

static void change(uint64_t *seed, piece to)
{
    const upl_ptr at = byte_of(to.place), word = byte_of(to.place / 8 * 8);
    unsigned char *bytes = model + to.place;
    uint64_t *sum = (uint64_t *)(void *)model + to.place / 8;
    const size_t elsewhere = to.place + LONGEST;
    const uint64_t kind = random_below(seed, 10), number = random_next(seed);
    for (size_t i = 0; kind < 4 && i < to.bytes; i++)
        bytes[i] = (unsigned char)(number + i * 7);
    switch (kind) {
    case 0:
    case 1: __upc_write(at.offset, at.rank, bytes, to.bytes, __upc_relaxed); break;
    case 2: upl_put(at, bytes, to.bytes); break;
    case 3: upl_put_strided(at, bytes, 1, &(upl_dimension){to.bytes, 1, 1}, 1); break;
    case 4:
        upl_fill(at, (uint8_t)number, to.bytes);
        memset(bytes, (uint8_t)number, to.bytes);
        break;
    case 5:
    case 6:
        (kind == 5 ? upl_copy : __upc_copy)(at, byte_of(elsewhere), to.bytes);
        memcpy(bytes, model + elsewhere, to.bytes);
        break;
    case 7:
        assert_int_equal(upl_atomic_fetch_add(counters, word, number, UPL_RELAXED), *sum);
        *sum += number;
        break;
    default: /* the C API's inline path is not for nests */
        upl_atomic_start_any(counters.any, UPL_ADD, word, &number, NULL, NULL, UPL_RELAXED,
                             UPL_BLOCKING);
        *sum += number;
    }
}

static void inspect_at_random(uint64_t *seed, unsigned long bit)
{
    for (struct __upc_pass pass = {0}; __upc_next_pass(&pass, bit);) {
        for (uint64_t left = random_below(seed, 40); left > 0 && pass.fuel-- > 0; left--) {
            const piece asked = random_piece(seed);
            const upl_ptr at = byte_of(asked.place);
            unsigned char got[64];
            if (asked.bytes > sizeof got || left % 2)
                __upc_prefetch_bytes(at.offset, at.rank, asked.bytes);
            else if (__upc_peek(got, at.offset, at.rank, asked.bytes))
                assert_memory_equal(got, model + asked.place, asked.bytes);
        }
    }
}

TEST(reads_agree_with_a_model_whatever_else_the_thread_does)
{
    uint64_t seed = 1;
    space = new_words(SPACE / 8);
    assert_non_null(model = calloc(SPACE, 1));
    unsigned long bit = open_nest();
    for (int step = 0; upl_rank() == 0 && step < STEPS; step++) {
        const uint64_t kind = random_below(&seed, 2000);
        const piece chosen = random_piece(&seed);
        if (kind == 0) {
            __upc_close_nest(bit);
            bit = open_nest();
        } else if (kind == 1) { /* enough to fill it */
            for (size_t place = 0; place < SPACE - LONGEST; place += CACHE_LARGEST_READ)
                check_read(&seed, (piece){place, CACHE_LARGEST_READ});
        } else if (kind < 40) {
            inspect_at_random(&seed, bit);
        } else if (kind < 300) { /* these stay in flight */
            cache_prefetch(byte_of(chosen.place), chosen.bytes);
        } else if (kind < 900) {
            change(&seed, chosen);
        } else {
            check_read(&seed, chosen);
        }
    }
    __upc_close_nest(bit);
    free(model);
    upl_free_all(space);
}

/* Beside a writer */

enum { CELLS = 24, CELL_WORDS = 4, TO_STOP = CELLS * CELL_WORDS };

/* A cell has a stored pointer and then a word. Each of the three holds the count twice. */
static void count_until_stopped(upl_ptr cells)
{
    for (uint32_t count = 1; !upl_get_u64(word_of(cells, FAR, TO_STOP), UPL_RELAXED); count++) {
        const uint64_t twice = (uint64_t)count << 32 | count;
        const upl_ptr pointer = {twice, count, count};
        const upl_ptr cell = word_of(cells, FAR, count % CELLS * CELL_WORDS);
        __upc_write(cell.offset, cell.rank, &pointer, sizeof pointer, __upc_relaxed);
        upl_atomic_set(counters, upl_ptr_add_bytes(cell, sizeof pointer), twice, UPL_RELAXED);
        if (count % 4096 == 0)
            sched_yield();
    }
}

static uint64_t read_somehow(uint64_t *seed, upl_ptr at)
{
    uint64_t value;
    switch (random_below(seed, 64)) {
    case 0: return upl_get_u64(at, UPL_RELAXED);
    case 1: return upl_atomic_fetch_add(counters, at, 0, UPL_RELAXED);
    case 2: /* a bulk read races with the writer, which a sanitizer reports */
        return TEST_IS_PLAIN ? upl_get(&value, at, sizeof value), value : read_word(at);
    case 3: cache_empty(); return read_word(at);
    default: return read_word(at);
    }
}

TEST(a_read_is_never_torn_nor_older_than_an_earlier_one)
{
    const upl_ptr cells = new_words(TO_STOP + 1);
    uint64_t seed = 2, latest[CELLS][2] = {{0}};
    if (upl_rank() == FAR)
        count_until_stopped(cells);
    const unsigned long bit = open_nest();
    for (int changes = 0; upl_rank() == 0 && changes < 1000;) {
        const size_t n = random_below(&seed, CELLS);
        const upl_ptr cell = word_of(cells, FAR, n * CELL_WORDS);
        upl_ptr pointer;
        cache_prefetch(word_of(cells, FAR, random_below(&seed, TO_STOP)), 8);
        __upc_read(&pointer, cell.offset, cell.rank, sizeof pointer, __upc_relaxed);
        assert_int_equal(pointer.offset, (uint64_t)pointer.phase << 32 | pointer.rank);
        assert_true(pointer.offset >= latest[n][0]);
        latest[n][0] = pointer.offset;

        const uint64_t word = read_somehow(&seed, upl_ptr_add_bytes(cell, sizeof pointer));
        assert_int_equal(word >> 32, (uint32_t)word);
        assert_true(word >= latest[n][1]);
        changes += word != latest[n][1];
        latest[n][1] = word;
    }
    __upc_close_nest(bit);
    if (upl_rank() == 0)
        upl_put_u64(word_of(cells, FAR, TO_STOP), 1, UPL_RELAXED);
    upl_free_all(cells);
}

/* Polling */

/* Two ranks take turns, and each polls the other's word, perhaps amid misses. */
static void take_turns(uint64_t turns, size_t noise_words)
{
    const upl_ptr words = new_words(1 + noise_words);
    const int other = FAR - upl_rank();
    uint64_t seed = 3;
    const unsigned long bit = open_nest();
    for (uint64_t turn = 1; (upl_rank() == 0 || other == 0) && turn <= turns; turn++) {
        write_word(word_of(words, upl_rank(), 0), turn);
        while (read_word(word_of(words, other, 0)) < turn)
            if (noise_words > 0)
                assert_false(
                    read_word(word_of(words, other, 1 + random_below(&seed, noise_words))));
    }
    __upc_close_nest(bit);
    upl_free_all(words);
}

TEST(a_loop_that_polls_ends)
{
    take_turns(50, 0);
    take_turns(4, 1 << 20);
}

TEST(a_completing_call_empties_the_cache)
{
    const upl_ptr words = new_words(1), far = word_of(words, FAR, 0);
    const unsigned long bit = open_nest();
    uint64_t value;
    for (int way = 0; upl_rank() == 0 && way < 2; way++) {
        upl_fence();
        read_word(far);
        if (way == 0)
            upl_fence();
        else
            upl_get_u64(word_of(words, 0, 0), UPL_STRICT);
        assert_false(cache_try_read(&value, far, sizeof value));
    }
    __upc_close_nest(bit);
    upl_free_all(words);
}

/* Mirrors */

/* The C API's inline atomics stand for deferred ones: neither tells the cache. */
TEST(an_array_that_is_missed_often_is_mirrored_and_stays_in_order)
{
    enum { WORDS = 1 << 17 };
    const upl_ptr words = new_words(WORDS), first = word_of(words, FAR, 0);
    uint64_t seed = 4;
    if (upl_rank() == 0) {
        const unsigned long outer = open_nest();
        const unsigned long inner = __upc_open_nest(__upc_defers_atomics, NULL, 0);
        assert_true(nest_allows(NEST_DEFERS_ATOMICS));
        for (int reads = 0; !own_cache.overlay; reads++) {
            assert_in_range(reads, 0, 2000);
            assert_int_equal(read_word(word_of(words, FAR, 1 + random_below(&seed, WORDS - 1))), 0);
            cache_empty();
        }
        for (int i = 0; i < 5; i++)
            upl_atomic_add(counters, first, 1, UPL_RELAXED);
        __upc_close_nest(inner);
        const uint64_t trips = cache_count().trips;
        assert_int_equal(read_word(first), 5);
        for (uint64_t i = 0; i < 1000; i++) {
            const upl_ptr word = word_of(words, FAR, random_below(&seed, WORDS));
            write_word(word, i);
            assert_int_equal(read_word(word), i);
        }
        assert_int_equal(cache_count().trips, trips);
        __upc_close_nest(outer);
    }
    upl_free_all(words);
}

/* Bad pointers */

TEST(a_guess_may_be_bad_and_a_line_may_end_the_heap)
{
    const upl_ptr words = new_words(1);
    const uint64_t extent = heap_extent(this_job.memory, 0, ZONE_SYMMETRIC);
    const upl_ptr end = pointer_to((uint32_t)FAR, ZONE_SYMMETRIC, extent);
    const upl_ptr bad[] = {UPL_NULL,
                           end,
                           upl_ptr_add_bytes(end, -4),
                           upl_ptr_add_bytes(end, 1L << 33),
                           upl_ptr_part(end, 0),
                           pointer_to((uint32_t)FAR, ZONE_OWN, this_job.memory->zone_size - 4),
                           {0, (uint32_t)FAR, 0},
                           {UINT64_MAX - 3, (uint32_t)FAR, 0},
                           {words.offset, (uint32_t)upl_ranks(), 0},
                           {words.offset, UINT32_MAX, 0}};
    for (size_t i = 0; upl_rank() == 0 && i < COUNT_OF(bad); i++) {
        uint64_t value = 1;
        __upc_try_read(&value, bad[i].offset, bad[i].rank, sizeof value);
        assert_int_equal(value, 0);
        const unsigned long bit = open_nest();
        for (ptrdiff_t back = 2048; back > 0; back -= 8) /* read-ahead passes the end */
            assert_true(cache_read(&value, upl_ptr_add_bytes(end, -back), sizeof value));
        struct __upc_pass pass = {0};
        assert_true(__upc_next_pass(&pass, bit));
        do {
            assert_false(peek_word(bad[i], &value));
            __upc_prefetch_bytes(bad[i].offset, bad[i].rank, SIZE_MAX);
            __upc_prefetch_elements(bad[i], INT64_MIN + (long)i, SIZE_MAX, 8, i % 3);
        } while (__upc_next_pass(&pass, bit));
        assert_false(cache_read(&value, bad[i], sizeof value)); /* so the usual read faults */
        __upc_close_nest(bit);
    }
    upl_free_all(words);
}

/* Nests */

static upl_ptr flag;

static void miss_and_exit(int number)
{
    (void)number;
    assert_int_equal(open_nest(), 1);
    assert_int_equal(read_word(flag), 0);
    cache_prefetch(upl_ptr_add_bytes(flag, 4096), 8);
}

TEST(nests_open_within_each_other_and_may_be_abandoned)
{
    const upl_ptr words = new_words(1024);
    flag = word_of(words, FAR, 0);
    unsigned long bits[20], all = 0;
    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        assert_int_equal(all & (bits[i] = open_nest()), 0);
        all |= bits[i];
    }
    read_word(flag);
    assert_int_equal(__upc_inspections_due, upl_rank() == 0 ? all : __upc_inspections_due & all);
    for (size_t i = COUNT_OF(bits); i-- > 2;)
        __upc_close_nest(bits[i]);
    if (upl_rank() == 0) {
        assert_int_equal(__upc_inspections_due, bits[0] | bits[1]);
        assert_int_equal(cache_count().trips, 1);
        run_together(3, miss_and_exit);
    }
    __upc_abandon_nests();
    __upc_close_nest(bits[1]);
    assert_int_equal(__upc_inspections_due, 0);
    assert_false(cache_read(&all, flag, sizeof all));
    upl_fence();
    assert_false(upl_impl_is_incomplete());
    upl_free_all(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_agree_with_a_model_whatever_else_the_thread_does),
        cmocka_unit_test(a_read_is_never_torn_nor_older_than_an_earlier_one),
        cmocka_unit_test(a_loop_that_polls_ends),
        cmocka_unit_test(a_completing_call_empties_the_cache),
        cmocka_unit_test(an_array_that_is_missed_often_is_mirrored_and_stays_in_order),
        cmocka_unit_test(a_guess_may_be_bad_and_a_line_may_end_the_heap),
        cmocka_unit_test(nests_open_within_each_other_and_may_be_abandoned),
    };
    ranks_join();
    __upc_join(0, NULL, NULL);
    assert_ok(upl_domain_create(UPL_SET | UPL_ADD, UPL_HINT_DEFAULT, &counters));
    return cmocka_run_group_tests(tests, NULL, NULL) + run_traffic_tests();
}
