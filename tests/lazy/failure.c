/* Errors, cycles and cancellation. */
#include "lazy/tables.h"

#include <string.h>

static upl_memo *common;
static atomic_bool has_begun, may_finish;

static void hold_until_allowed(void)
{
    assert_ok(upl_pause());
    has_begun = true;
    AWAIT(may_finish);
}

/* Starts one thread that gets as far as hold_until_allowed, and others that then sleep. */
static void start_demanders(partner *demanders, int count, void (*task)(int number))
{
    has_begun = may_finish = false;
    partner_start(&demanders[0], task, 0);
    AWAIT(has_begun);
    for (int i = 1; i < count; i++)
        partner_start_blocked(&demanders[i], task, i);
}

/* Errors */

DENSE(fail_at_the_bottom)
{
    if (index > 0)
        return give_successor(table, index - 1, result);
    hold_until_allowed();
    return upl_fail("out of %s", "cheese");
}

static void expect_no_cheese(int number)
{
    upl_fail("an older message");
    assert_int_equal(status_of(common, 3 - (size_t)number), UPL_ERR_FAILED);
    assert_string_equal(upl_error_message(), "out of cheese");
}

TEST(an_error_reaches_every_waiter_and_every_later_demand)
{
    FOR_EACH_CLAIM (claim) {
        partner demanders[4];
        START_COUNTING();
        common = new_table(4, fail_at_the_bottom, claim);
        start_demanders(demanders, 4, expect_no_cheese);
        may_finish = true;
        for (int i = 0; i < 4; i++) {
            partner_join(&demanders[i]);
            expect_no_cheese(i);
        }
        assert_int_equal(COUNTED(entries), 4);
        upl_memo_destroy(common);
        assert_int_equal(releases, 0);
    }
}

DENSE(ignore_a_failure)
{
    if (index != 1)
        return index == 0 ? upl_fail("broken") : give(result, 2);
    assert_int_equal(status_of(table, 0), UPL_ERR_FAILED);
    assert_int_equal(status_of(table, 2), UPL_ERR_FAILED); /* it starts no more work */
    return give(result, 1);
}

TEST(a_function_that_ignores_a_failure_cannot_publish)
{
    FOR_EACH_CLAIM (claim) {
        upl_memo *table = new_table(3, ignore_a_failure, claim);
        assert_int_equal(status_of(table, 1), UPL_ERR_FAILED);
        assert_string_equal(upl_error_message(), "broken");
        assert_int_equal(releases, 1);
        assert_int_equal(value_of(table, 2), 2);
        upl_memo_destroy(table);
    }
}

DENSE(always_fail)
{
    return index == 0 ? (upl_status)-1 : upl_fail("cell %zu", index);
}

TEST(old_failures_keep_their_status_and_never_take_another_message)
{
    upl_memo *table = new_table(2000, always_fail, UPL_CLAIM_EAGER);
    for (size_t i = 1; i < 2000; i++)
        assert_int_equal(status_of(table, i), UPL_ERR_FAILED);
    assert_int_equal(status_of(table, 1000), UPL_ERR_FAILED);
    assert_string_equal(upl_error_message(), "cell 1000");
    assert_int_equal(status_of(table, 1), UPL_ERR_FAILED);
    assert_mentions(upl_error_message(), "failed earlier");
    assert_int_equal(status_of(table, 0), UPL_ERR_FAILED);
    assert_mentions(upl_error_message(), "returned -1");
    upl_memo_destroy(table);
}

/* Cycles */

static size_t cycle_length;

/* Cell 0 leads into a ring of the cells from 1. */
DENSE(go_round)
{
    return give_successor(table, index % cycle_length + 1, result);
}

DENSE(go_round_by_tail)
{
    return upl_memo_tail(table, index % cycle_length + 1);
}

static void check_cycle(upl_dense_function *function, size_t length, const char *path)
{
    FOR_EACH_CLAIM (claim) {
        cycle_length = length;
        upl_memo *table = new_table(length + 1, function, claim);
        assert_int_equal(status_of(table, 0), UPL_ERR_CYCLE);
        assert_string_equal(strchr(upl_error_message(), ':') + 2, path);
        assert_int_equal(status_of(table, length), UPL_ERR_CYCLE);
        upl_memo_destroy(table);
    }
}

TEST(a_cycle_is_reported_with_its_path)
{
    check_cycle(go_round, 1, "t[1] -> t[1]");
    check_cycle(go_round, 3, "t[1] -> t[2] -> t[3] -> t[1]");
    check_cycle(go_round, 5000,
                "t[1] -> t[2] -> t[3] -> t[4] -> (4994 more) -> t[4999] -> t[5000] -> t[1]");
    check_cycle(go_round_by_tail, 3, "t[0] -> (tail demands) -> t[3] -> t[0]");
}

static upl_status need_own_key(upl_memo *table, const void *key, size_t key_size, void *result,
                               UNUSED void *context)
{
    return upl_memo_get_hashed(table, key, key_size, result, 0);
}

TEST(a_path_shows_keys_as_text)
{
    upl_memo *table = NULL;
    assert_ok(upl_memo_create_hashed(need_own_key, &(upl_memo_options){.name = "%s"}, &table));
    assert_int_equal(upl_memo_get_hashed(table, "a%n\"\033", 5, NULL, 0), UPL_ERR_CYCLE);
    assert_mentions(upl_error_message(), ": %s[\"a%n\\42\\33\"] -> %s[");
    upl_memo_destroy(table);
}

static atomic_size_t holders;

/* Each thread holds two cells of the ring before any goes further. */
DENSE(go_round_together)
{
    if (index % 2 == 1) {
        assert_ok(upl_pause());
        holders++;
        AWAIT(holders == cycle_length / 2);
    }
    return give_successor(table, (index + 1) % cycle_length, result);
}

static void expect_cycle_of_three_threads(int number)
{
    assert_int_equal(status_of(common, 2 * (size_t)number), UPL_ERR_CYCLE);
    assert_mentions(upl_error_message(), "across 3 threads", "t[0] -> t[1] -> t[2]",
                    "t[2] -> t[3] -> t[4]", "t[4] -> t[5] -> t[0]");
    assert_int_equal(occurrences(upl_error_message(), "->"), 6);
}

TEST(a_cycle_across_threads_fails_them_all)
{
    cycle_length = 6;
    for (int round = 0; round < 50; round++) {
        holders = 0;
        common = new_table(cycle_length, go_round_together,
                           round % 2 ? UPL_CLAIM_LAZY : UPL_CLAIM_EAGER);
        run_together(3, expect_cycle_of_three_threads);
        upl_memo_destroy(common);
    }
}

static upl_status demand_cell_0(void *table, void *result)
{
    has_begun = true;
    AWAIT(may_finish);
    return get(table, 0, result);
}

/* The thief waits first, or the spark's maker does. */
DENSE(need_itself_through_a_spark)
{
    upl_spark spark;
    upl_spark_begin(&spark, demand_cell_0, table, result);
    AWAIT(has_begun);
    pid_t thief;
    if (may_finish && find_threads("upland-pool", &thief, 1) == 1)
        await_sleep(thief);
    return upl_spark_demand(&spark);
}

static void expect_cycle(UNUSED int number)
{
    assert_int_equal(status_of(common, 0), UPL_ERR_CYCLE);
    assert_mentions(upl_error_message(), "across 2 threads", "t[0]");
}

TEST(a_cycle_through_a_stolen_spark_is_found_by_whoever_waits_last)
{
    assert_ok(upl_pool_set_size(2));
    for (int maker_waits_first = 0; maker_waits_first < 2; maker_waits_first++) {
        partner maker;
        has_begun = false;
        may_finish = !maker_waits_first;
        common = new_table(1, need_itself_through_a_spark, UPL_CLAIM_EAGER);
        partner_start(&maker, expect_cycle, 0);
        AWAIT(has_begun);
        if (maker_waits_first)
            await_sleep(maker.id);
        may_finish = true;
        partner_join(&maker);
        upl_memo_destroy(common);
    }
}

/* Cancellation */

DENSE(be_slow_at_1)
{
    if (index == 1) {
        hold_until_allowed();
        assert_int_equal(upl_pause(), UPL_ERR_CANCELLED);
    }
    return give(result, 7);
}

static void expect_cancellation(UNUSED int number)
{
    assert_int_equal(status_of(common, 1), UPL_ERR_CANCELLED);
    assert_mentions(upl_error_message(), "cancelled");
}

TEST(cancelling_fails_pending_and_later_demands_but_keeps_results)
{
    FOR_EACH_CLAIM (claim) {
        partner demanders[3];
        common = new_table(3, be_slow_at_1, claim);
        assert_int_equal(value_of(common, 0), 7);
        start_demanders(demanders, 3, expect_cancellation);
        upl_memo_cancel(common);
        partner_join(&demanders[1]); /* while the function still runs */
        partner_join(&demanders[2]);
        may_finish = true;
        partner_join(&demanders[0]);

        assert_int_equal(status_of(common, 2), UPL_ERR_CANCELLED);
        assert_int_equal(value_of(common, 0), 7);
        upl_memo_destroy(common);
        assert_int_equal(releases, 2);
    }
}

TEST(destroying_a_table_keeps_the_callers_message)
{
    upl_memo *table = new_table(2, always_fail, UPL_CLAIM_EAGER);
    assert_int_equal(status_of(table, 1), UPL_ERR_FAILED);
    upl_memo_destroy(table);
    assert_string_equal(upl_error_message(), "cell 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_reaches_every_waiter_and_every_later_demand),
        cmocka_unit_test(a_function_that_ignores_a_failure_cannot_publish),
        cmocka_unit_test(old_failures_keep_their_status_and_never_take_another_message),
        cmocka_unit_test(a_cycle_is_reported_with_its_path),
        cmocka_unit_test(a_path_shows_keys_as_text),
        cmocka_unit_test(a_cycle_across_threads_fails_them_all),
        cmocka_unit_test(a_cycle_through_a_stolen_spark_is_found_by_whoever_waits_last),
        cmocka_unit_test(cancelling_fails_pending_and_later_demands_but_keeps_results),
        cmocka_unit_test(destroying_a_table_keeps_the_callers_message),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
