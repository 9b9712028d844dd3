/* Dense and hashed tables, and tail demands. */
#include "lazy/tables.h"

#include <stdio.h>
#include <string.h>

DENSE(fib)
{
    uint64_t a = index, b = 0;
    upl_status status = index < 2 ? UPL_OK : get(table, index - 1, &a);
    if (index >= 2 && status == UPL_OK)
        status = get(table, index - 2, &b);
    give(result, a + b);
    return status;
}

TEST(only_demanded_cells_are_computed_and_each_is_released_once)
{
    FOR_EACH_CLAIM (claim) {
        START_COUNTING();
        upl_memo *table = new_table(1000, fib, claim);
        assert_int_equal(value_of(table, 90), 2880067194370816120);
        assert_int_equal(value_of(table, 10), 55);
        assert_int_equal(COUNTED(entries), 91);
        assert_int_equal(COUNTED(claims), claim == UPL_CLAIM_EAGER ? 91 : 0);
        assert_int_equal(releases, 0);
        upl_memo_destroy(table);
        assert_int_equal(releases, 91);
    }
    upl_memo_destroy(NULL);
}

static upl_status fill_bytes(size_t size, int byte, void *result)
{
    size_t alignment = size & -size;
    assert_true(size == 0 || (uintptr_t)result % (alignment < 64 ? alignment : 64) == 0);
    for (size_t i = 0; i < size; i++)
        assert_int_equal(((char *)result)[i], 0);
    memset(result, byte, size);
    return UPL_OK;
}

DENSE(fill_by_index)
{
    return fill_bytes(*(size_t *)context, (int)index + 1, result);
}

static upl_status fill_by_key(UNUSED upl_memo *table, const void *key, UNUSED size_t key_size,
                              void *result, void *context)
{
    return fill_bytes(*(size_t *)context, (int)*(const size_t *)key + 1, result);
}

static void check_results_of(size_t size, upl_claim claim)
{
    static char found[2][70001], expected[sizeof *found];
    upl_memo *dense = NULL, *hashed = NULL;
    upl_memo_options options = {.result_size = size, .claim = claim, .context = &size};
    assert_ok(upl_memo_create(5, fill_by_index, &options, &dense));
    assert_ok(upl_memo_create_hashed(fill_by_key, &options, &hashed));
    for (size_t i = 0; i < 10; i++) {
        size_t index = i % 5;
        memset(found, 0, sizeof found);
        memset(expected, (int)index + 1, size);
        expected[size] = 0;
        assert_ok(upl_memo_get(dense, index, found[0], size));
        assert_ok(upl_memo_get_hashed(hashed, &index, sizeof index, found[1], size));
        assert_memory_equal(found[0], expected, size + 1);
        assert_memory_equal(found[1], expected, size + 1);
    }
    upl_memo_destroy(dense);
    upl_memo_destroy(hashed);
}

TEST(results_of_any_size_are_aligned_zeroed_and_kept_apart)
{
    const size_t sizes[] = {0, 1, 3, 4, 8, 12, 16, 32, 64, 192, 1024, 1025, 70000};
    FOR_EACH_CLAIM (claim)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_results_of(sizes[i], claim);
}

/* Keys of many lengths, in pairs that differ only by a zero byte at the end. */

enum { KEYS = 20000 };

static upl_memo *words;

static upl_status parse_key(UNUSED upl_memo *table, const void *key, size_t key_size, void *result,
                            UNUSED void *context)
{
    const char *text = key;
    assert_int_equal(text[key_size], '\0');
    uint64_t number = 0;
    for (size_t i = 0; text[i]; i++)
        number = 10 * number + (uint64_t)(text[i] - '0');
    return give(result, 2 * number + (strlen(text) < key_size));
}

static void look_up_all(int number)
{
    for (int i = 0; i < KEYS; i++) {
        int wanted = number % 2 ? KEYS - 1 - i : i;
        char key[64];
        int length = snprintf(key, sizeof key, "%0*d", wanted / 2 % 40, wanted / 2);
        uint64_t value;
        assert_ok(
            upl_memo_get_hashed(words, key, (size_t)(length + wanted % 2), &value, sizeof value));
        assert_int_equal(value, wanted);
    }
}

TEST(a_hashed_table_grows_under_racing_threads)
{
    upl_memo_options options = {.result_size = sizeof(uint64_t), .release = count_release};
    releases = 0;
    START_COUNTING();
    assert_ok(upl_memo_create_hashed(parse_key, &options, &words));
    run_together(6, look_up_all);
    uint64_t value = 1;
    assert_ok(upl_memo_get_hashed(words, NULL, 0, &value, sizeof value));
    assert_int_equal(value, 0);
    assert_int_equal(COUNTED(entries), KEYS + 1);
    upl_memo_destroy(words);
    assert_int_equal(releases, KEYS + 1);
}

/* Longer than the depth limit. */
enum { CHAIN = 5 * 1000 * 1000 };

DENSE(count_down)
{
    return index == 0 ? give(result, 42) : upl_memo_tail(table, index - 1);
}

TEST(tail_demands_share_one_frame_and_one_result)
{
    FOR_EACH_CLAIM (claim) {
        START_COUNTING();
        upl_memo *table = new_table(CHAIN + 11, count_down, claim);
        assert_int_equal(value_of(table, CHAIN), 42);
        assert_int_equal(COUNTED(frames_squeezed), CHAIN);
        assert_int_equal(value_of(table, CHAIN / 2), 42);
        assert_int_equal(value_of(table, CHAIN + 10), 42); /* it joins the finished chain */
        assert_int_equal(value_of(table, CHAIN + 5), 42);
        assert_int_equal(COUNTED(entries), CHAIN + 11);
        upl_memo_destroy(table);
        assert_int_equal(releases, 1);
    }
}

static upl_status strip_zeros(upl_memo *table, const void *key, size_t key_size, void *result,
                              UNUSED void *context)
{
    const char *digits = key;
    return *digits == '0' ? upl_memo_tail_hashed(table, digits + 1, key_size - 1)
                          : give(result, key_size);
}

TEST(a_hashed_table_has_tail_demands_too)
{
    upl_memo *table = NULL;
    uint64_t length = 0;
    START_COUNTING();
    assert_ok(upl_memo_create_hashed(strip_zeros, &(upl_memo_options){.result_size = 8}, &table));
    assert_ok(upl_memo_get_hashed(table, "00012", 5, &length, sizeof length));
    assert_int_equal(length, 2);
    assert_int_equal(COUNTED(frames_squeezed), 3);
    upl_memo_destroy(table);
}

static upl_status write_before_reading(UNUSED upl_memo *table, const void *key,
                                       UNUSED size_t key_size, void *result, UNUSED void *context)
{
    give(result, 0);
    return give(result, *(const uint64_t *)key + 1);
}

TEST(a_key_and_its_result_may_be_one_variable)
{
    FOR_EACH_CLAIM (claim) {
        upl_memo *table = NULL;
        upl_memo_options options = {.result_size = 8, .claim = claim};
        assert_ok(upl_memo_create_hashed(write_before_reading, &options, &table));
        for (int round = 0; round < 2; round++) {
            uint64_t both = 41;
            assert_ok(upl_memo_get_hashed(table, &both, sizeof both, &both, sizeof both));
            assert_int_equal(both, 42);
        }
        upl_memo_destroy(table);
    }
}

/* Each way to pause, in the innermost of three lazily claimed frames. */

static upl_status nothing(UNUSED void *context, UNUSED void *result)
{
    return UPL_OK;
}

DENSE(pause_at_the_bottom)
{
    static upl_monitor monitor;
    if (index % 3 > 0)
        return give_successor(table, index - 1, result);
    if (index == 0) {
        assert_ok(upl_pause());
    } else if (index == 3) {
        UPL_MONITOR_SCOPE(&monitor);
    } else if (index == 6) {
        upl_semaphore_wait(&(upl_semaphore)UPL_SEMAPHORE(1));
    } else {
        assert_ok(upl_demand(&(upl_cell){0}, nothing, NULL, NULL));
    }
    uint64_t frames_claimed = COUNTED(claims) - (index == 9);
    assert_ok(upl_pause()); /* it must find every frame marked */
    return give(result, frames_claimed);
}

TEST(a_pause_claims_each_frame_once)
{
    upl_memo *table = new_table(12, pause_at_the_bottom, UPL_CLAIM_LAZY);
    for (size_t top = 2; top < 12; top += 3) {
        START_COUNTING();
        assert_int_equal(value_of(table, top), 3 + 2);
        assert_int_equal(COUNTED(lost_claims), 0);
    }
    upl_memo_destroy(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_demanded_cells_are_computed_and_each_is_released_once),
        cmocka_unit_test(results_of_any_size_are_aligned_zeroed_and_kept_apart),
        cmocka_unit_test(a_hashed_table_grows_under_racing_threads),
        cmocka_unit_test(tail_demands_share_one_frame_and_one_result),
        cmocka_unit_test(a_hashed_table_has_tail_demands_too),
        cmocka_unit_test(a_key_and_its_result_may_be_one_variable),
        cmocka_unit_test(a_pause_claims_each_frame_once),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
