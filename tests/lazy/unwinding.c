/* A thread that exits, is cancelled or throws inside a function fails its cells, and holds nobody
 * up. */
#include "lazy/tables.h"
#include "support/scratch.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#ifdef UPL_IMPL_THREAD_SANITIZER
enum { DEEP = 5 * 1000 };
#else
enum { DEEP = 100 * 1000 }; /* over several segments of stack */
#endif

static upl_memo *common;
static size_t top;
static atomic_bool is_inside, may_go_on;

static void reset(void)
{
    is_inside = may_go_on = false;
}

/* AddressSanitizer does not see a cancellation, and would keep the lost frames' red zones. */
static void test_cancellation(void)
{
#ifdef __SANITIZE_ADDRESS__
    __asan_handle_no_return();
#endif
    pthread_testcancel();
}

static void reach_a_cancellation_point(void)
{
    is_inside = true;
    AWAIT(may_go_on);
    test_cancellation();
}

static void assert_failed_by_exit(upl_status status)
{
    assert_int_equal(status, UPL_ERR_CANCELLED);
    assert_mentions(upl_error_message(), "exited or was cancelled");
}

static void demand_top(UNUSED int number)
{
    status_of(common, top);
}

static void expect_failure(int index)
{
    assert_failed_by_exit(status_of(common, (size_t)index));
}

DENSE(chain)
{
    if (index > 0)
        return give_successor(table, index - 1, result);
    assert_ok(upl_pause());
    reach_a_cancellation_point();
    return give(result, 0);
}

static void cancel_in_table(size_t depth, upl_dense_function *function, upl_claim claim)
{
    partner victim, waiters[2];
    reset();
    common = new_table(depth + 1, function, claim);
    top = depth;
    partner_start(&victim, demand_top, 0);
    AWAIT(is_inside);
    partner_start_blocked(&waiters[0], expect_failure, 0);
    partner_start_blocked(&waiters[1], expect_failure, (int)depth);
    pthread_cancel(victim.handle);
    may_go_on = true;
    partner_join(&victim);
    assert_false(victim.has_finished);
    partner_join(&waiters[0]);
    partner_join(&waiters[1]);
    for (size_t i = 0; i <= depth; i++)
        expect_failure((int)i);
    assert_mentions(upl_error_message(), "lazy value t[");
    upl_memo_destroy(common);
}

TEST(cancelled_in_a_chain)
{
    FOR_EACH_CLAIM (claim) {
        cancel_in_table(3, chain, claim);
        cancel_in_table(DEEP, chain, claim);
    }
}

DENSE(chain_with_tails)
{
    return index % 2 ? upl_memo_tail(table, index - 1) : chain(table, index, result, context);
}

TEST(cancelled_among_tail_demands)
{
    FOR_EACH_CLAIM (claim)
        cancel_in_table(5, chain_with_tails, claim);
}

static upl_status count_down(upl_memo *table, const void *key, size_t key_size, void *result,
                             UNUSED void *context)
{
    if (key_size == 0)
        pthread_exit(NULL);
    return upl_memo_get_hashed(table, key, key_size - 1, result, 0);
}

static void demand_a_key(UNUSED int number)
{
    assert_ok(upl_memo_get_hashed(common, "abc", 3, NULL, 0));
}

TEST(exiting_in_a_hashed_table)
{
    assert_ok(upl_memo_create_hashed(count_down, &(upl_memo_options){0}, &common));
    run_together(1, demand_a_key);
    for (size_t size = 0; size <= 3; size++)
        assert_failed_by_exit(upl_memo_get_hashed(common, "abc", size, NULL, 0));
    upl_memo_destroy(common);
}

DENSE(exit_the_first_time)
{
    if (!atomic_exchange(&is_inside, true))
        pthread_exit(NULL);
    return give(result, 7);
}

TEST(a_cell_that_was_not_yet_claimed_is_left_for_others)
{
    reset();
    common = new_table(1, exit_the_first_time, UPL_CLAIM_LAZY);
    top = 0;
    run_together(1, demand_top);
    assert_int_equal(value_of(common, 0), 7);
    upl_memo_destroy(common);
}

/* The wait is no cancellation point, so the thread ends at its next one. */
static void wait_and_test(UNUSED int number)
{
    assert_int_equal(value_of(common, 0), 0);
    top = 1;
    test_cancellation();
}

TEST(cancelled_while_it_waits)
{
    partner holder, victim;
    reset();
    common = new_table(1, chain, UPL_CLAIM_EAGER);
    top = 0;
    partner_start(&holder, demand_top, 0);
    AWAIT(is_inside);
    partner_start_blocked(&victim, wait_and_test, 0);
    pthread_cancel(victim.handle);
    may_go_on = true;
    partner_join(&holder);
    partner_join(&victim);
    assert_int_equal(top, 1);
    assert_false(victim.has_finished);
    upl_memo_destroy(common);
}

/* Single cells, and sparks */

static upl_cell outer, inner;
static atomic_bool has_written, has_cleaned_up;

static upl_status write_late(UNUSED void *context, void *result)
{
    is_inside = true;
    AWAIT(may_go_on);
    has_written = true;
    return give(result, 1);
}

static upl_status exit_with_sparks(UNUSED void *context, UNUSED void *result)
{
    upl_spark stolen, kept;
    uint64_t numbers[2];
    upl_spark_begin(&stolen, write_late, NULL, &numbers[0]);
    AWAIT(is_inside);
    assert_ok(upl_pool_set_size(1));
    upl_spark_begin(&kept, write_late, NULL, &numbers[1]);
    pthread_exit(NULL);
}

static void clean_up(UNUSED void *unused)
{
    assert_true(has_written);
    has_cleaned_up = true;
}

static upl_status demand_inner(void *context, void *result)
{
    volatile upl_status status;
    pthread_cleanup_push(clean_up, NULL);
    status = upl_demand(&inner, exit_with_sparks, context, result);
    pthread_cleanup_pop(false);
    return status;
}

static void demand_outer(UNUSED int number)
{
    assert_ok(upl_demand(&outer, demand_inner, NULL, NULL));
}

TEST(its_sparks_are_ended_before_their_frames_are_reused)
{
    partner victim;
    reset();
    assert_ok(upl_pool_set_size(2));
    partner_start(&victim, demand_outer, 0);
    AWAIT(is_inside && upl_pool_size() == 1);
    await_sleep(victim.id);
    may_go_on = true;
    partner_join(&victim);
    assert_true(has_cleaned_up);
    assert_failed_by_exit(upl_demand(&inner, exit_with_sparks, NULL, NULL));
    assert_failed_by_exit(upl_demand(&outer, demand_inner, NULL, NULL));
}

static upl_status exit_the_worker(UNUSED void *context, UNUSED void *result)
{
    is_inside = true;
    pthread_exit(NULL);
}

/* There are more rounds than the pool may have workers. */
TEST(a_worker_that_exits_is_replaced)
{
    assert_ok(upl_pool_set_size(2));
    for (int round = 0; round < 20; round++) {
        upl_spark spark;
        reset();
        upl_spark_begin(&spark, exit_the_worker, NULL, NULL);
        AWAIT(is_inside);
        assert_failed_by_exit(upl_spark_demand(&spark));
    }
}

/* It throws from deep enough to cross stacks. */
static const char throwing[] =
    "#include <upland/upland.h>\n"
    "#include <cstdio>\n"
    "#include <stdexcept>\n"
    "static upl_status chain(upl_memo *table, size_t index, void *result, void *context)\n"
    "{\n"
    "    if (index == 0 && *static_cast<bool *>(context))\n"
    "        throw std::runtime_error(\"thrown\");\n"
    "    return index == 0 ? UPL_OK : upl_memo_get(table, index - 1, result, 0);\n"
    "}\n"
    "static upl_status demand_chain(void *throws, void *)\n"
    "{\n"
    "    const size_t count = 100000;\n"
    "    upl_memo *table;\n"
    "    upl_memo_options options = {0, UPL_CLAIM_EAGER, throws, nullptr, \"chain\"};\n"
    "    upl_check(upl_memo_create(count, chain, &options, &table));\n"
    "    try {\n"
    "        std::printf(\"returned %d\\n\", upl_memo_get(table, count - 1, nullptr, 0));\n"
    "    } catch (const std::exception &error) {\n"
    "        std::puts(error.what());\n"
    "        if (upl_memo_get(table, count / 2, nullptr, 0) == UPL_ERR_FAILED)\n"
    "            std::puts(upl_error_message());\n"
    "    }\n"
    "    upl_memo_destroy(table);\n"
    "    return UPL_OK;\n"
    "}\n"
    "int main()\n"
    "{\n"
    "    bool throws = true;\n"
    "    demand_chain(&throws, nullptr);\n"
    "    upl_cell catcher = {};\n"
    "    if (upl_demand(&catcher, demand_chain, &throws, nullptr) == UPL_ERR_FAILED)\n"
    "        std::puts(\"the catcher failed too\");\n"
    "    throws = false;\n"
    "    return demand_chain(&throws, nullptr);\n"
    "}\n";

#define THROWN "thrown\nthe function of the lazy value chain[0] threw an exception\n"

TEST(an_exception_fails_the_cells_that_it_leaves)
{
    if (!TEST_IS_PLAIN)
        skip();
    write_file("throwing.cpp", throwing);
    assert_printed(run_shell("c++ -I'" TEST_SOURCE_DIR "/include' throwing.cpp -L'" TEST_LIBRARY_DIR
                             "' -lupland && "
                             "LD_LIBRARY_PATH='" TEST_LIBRARY_DIR "' ./a.out"),
                   THROWN THROWN "the catcher failed too\nreturned 0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cancelled_in_a_chain),
        cmocka_unit_test(cancelled_among_tail_demands),
        cmocka_unit_test(exiting_in_a_hashed_table),
        cmocka_unit_test(a_cell_that_was_not_yet_claimed_is_left_for_others),
        cmocka_unit_test(cancelled_while_it_waits),
        cmocka_unit_test(its_sparks_are_ended_before_their_frames_are_reused),
        cmocka_unit_test(a_worker_that_exits_is_replaced),
        cmocka_unit_test_setup_teardown(an_exception_fails_the_cells_that_it_leaves, scratch_enter,
                                        scratch_leave),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
