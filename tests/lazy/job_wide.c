/* Job-wide memo tables. */
#include "lazy/tables.h"
#include "support/ranks.h"

#include <unistd.h>

static upl_memo *new_job_table(size_t count, upl_dense_function *function)
{
    upl_memo *table = NULL;
    assert_ok(upl_memo_create_all(count, function,
                                  &(upl_memo_options){.result_size = 8, .name = "t"}, &table));
    return table;
}

static upl_memo *common;

/* A seeded graph, in which every tenth node is a tail demand. */
enum { NODES = 600 };

static uint64_t serial[NODES];
static atomic_int runs[NODES];

static size_t child_of(size_t node, uint64_t which)
{
    uint64_t seed = 2 * node + which;
    return node - 1 - random_below(&seed, node < 30 ? node : 30);
}

DENSE(node_value)
{
    runs[index]++;
    if (index == 0)
        return give(result, 1);
    if (index % 10 == 0)
        return upl_memo_tail(table, child_of(index, 0));
    uint64_t a = 0, b = 0;
    upl_memo_spark(table, child_of(index, 1));
    upl_status status = get(table, child_of(index, 0), &a);
    status = status == UPL_OK ? get(table, child_of(index, 1), &b) : status;
    give(result, 3 * a + b + index);
    return status;
}

static void demand_all_nodes(int number)
{
    for (size_t i = 0; i < NODES; i++) {
        size_t node = (number + upl_rank()) % 2 ? i : NODES - 1 - i;
        assert_int_equal(value_of(common, node), serial[node]);
    }
}

TEST(each_cell_is_computed_once_in_the_whole_job)
{
    serial[0] = 1;
    for (size_t i = 1; i < NODES; i++)
        serial[i] = i % 10 == 0 ? serial[child_of(i, 0)]
                                : 3 * serial[child_of(i, 0)] + serial[child_of(i, 1)] + i;
    common = new_job_table(NODES, node_value);
    run_together(2, demand_all_nodes);
    upl_memo_destroy(common);
    for (size_t i = 0; i < NODES; i++)
        assert_int_equal(upl_reduce_i32(runs[i], UPL_ADD), 1);
}

static size_t wanted;
static upl_status expected;

static void demand_wanted(UNUSED int number)
{
    assert_int_equal(status_of(common, wanted), expected);
    if (expected != UPL_OK)
        assert_mentions(upl_error_message(), "rank 0: out of cheese");
}

/* Rank 0 runs it. The first barrier shows that it has claimed the cell, the second that others
 * wait. */
DENSE(outlast_the_waiters)
{
    upl_barrier();
    upl_barrier();
    return expected == UPL_OK ? give(result, 1) : upl_fail("out of cheese");
}

/* The cells lie on the ranks in turn, so a waiter meets each place that one can be. */
TEST(waiters_get_the_result_or_the_error)
{
    size_t count = 2 * (size_t)upl_ranks();
    common = new_job_table(count, outlast_the_waiters);
    for (wanted = 0; wanted < count; wanted++) {
        expected = wanted < count / 2 ? UPL_OK : UPL_ERR_FAILED;
        if (upl_rank() == 0) {
            demand_wanted(0);
            continue;
        }
        partner waiter;
        upl_barrier();
        partner_start(&waiter, demand_wanted, 0);
        AWAIT(waiter.id != 0);
        await_timed_sleep(waiter.id);
        upl_barrier();
        partner_join(&waiter);
    }
    upl_memo_destroy(common);
}

/* Each rank holds two cells of the ring before any goes further. */
DENSE(go_round)
{
    if (index % 2 == 1)
        upl_barrier();
    return give_successor(table, (index + 1) % (2 * (size_t)upl_ranks()), result);
}

TEST(a_cycle_across_ranks_fails_them_all)
{
    upl_memo *table = new_job_table(2 * (size_t)upl_ranks(), go_round);
    assert_int_equal(status_of(table, 2 * (size_t)upl_rank()), UPL_ERR_CYCLE);
    assert_mentions(upl_error_message(), upl_ranks() > 1 ? "across ranks" : "itself",
                    "t[0] -> t[1] -> ");
    upl_memo_destroy(table);
}

/* Cycles that pass through ordinary cells, between one job-wide cell and the next. */

static upl_status demand_next_rank(UNUSED void *context, void *result)
{
    return give_successor(common, (size_t)(upl_rank() + 1) % (size_t)upl_ranks(), result);
}

static upl_status nest(void *levels, void *result)
{
    upl_cell cell = {0};
    return levels ? upl_demand(&cell, nest, (void *)((uintptr_t)levels - 1), result)
                  : demand_next_rank(NULL, result);
}

DENSE(through_many_cells)
{
    upl_barrier();
    return nest((void *)200, result);
}

static atomic_bool is_stolen;

static upl_status note_theft(void *context, void *result)
{
    is_stolen = true;
    return demand_next_rank(context, result);
}

DENSE(through_a_stolen_spark)
{
    upl_spark spark;
    upl_barrier();
    upl_spark_begin(&spark, note_theft, NULL, result);
    AWAIT(is_stolen);
    return upl_spark_demand(&spark);
}

/* Each thread holds one of these cells and demands the next; the last demands the next rank's. */
enum { RELAYS = 3 };
static upl_memo *relays;
static partner holders[RELAYS];
static atomic_int relays_held;

DENSE(relay)
{
    relays_held++;
    AWAIT(relays_held == RELAYS);
    return index + 1 < RELAYS ? give_successor(table, index + 1, result)
                              : demand_next_rank(NULL, result);
}

static void hold_relay(int index)
{
    assert_int_equal(status_of(relays, (size_t)index), UPL_ERR_CYCLE);
}

DENSE(through_other_threads)
{
    upl_barrier();
    for (int i = 0; i < RELAYS; i++)
        partner_start(&holders[i], hold_relay, i);
    AWAIT(relays_held == RELAYS);
    return give_successor(relays, 0, result);
}

static void assert_cycle_is_found(upl_dense_function *function)
{
    common = new_job_table((size_t)upl_ranks(), function);
    assert_int_equal(status_of(common, (size_t)upl_rank()), UPL_ERR_CYCLE);
    upl_memo_destroy(common);
}

TEST(a_cycle_through_many_ordinary_cells)
{
    assert_cycle_is_found(through_many_cells);
}

TEST(a_cycle_through_a_stolen_spark)
{
    assert_ok(upl_pool_set_size(2));
    assert_cycle_is_found(through_a_stolen_spark);
}

TEST(a_cycle_through_other_threads_cells)
{
    relays = new_table(RELAYS, relay, UPL_CLAIM_EAGER);
    assert_cycle_is_found(through_other_threads);
    for (int i = 0; i < RELAYS; i++)
        partner_join(&holders[i]);
    upl_memo_destroy(relays);
}

DENSE(exit_the_thread)
{
    upl_barrier();
    pthread_exit(NULL);
}

static void demand_and_exit(UNUSED int number)
{
    status_of(common, 0);
}

TEST(a_thread_that_exits_fails_its_cell_for_every_rank)
{
    common = new_job_table(1, exit_the_thread);
    if (upl_rank() == 0)
        run_together(1, demand_and_exit);
    else
        upl_barrier();
    assert_int_equal(status_of(common, 0), UPL_ERR_CANCELLED);
    assert_mentions(upl_error_message(), "t[0] exited");
    upl_memo_destroy(common);
}

TEST(a_bad_table_is_refused_on_every_rank)
{
    upl_memo *table = NULL;
    upl_memo_options options = {.claim = upl_rank() == upl_ranks() - 1 ? UPL_CLAIM_LAZY
                                                                       : UPL_CLAIM_EAGER};
    assert_int_equal(upl_memo_create_all(1, go_round, &options, &table), UPL_ERR_ARGUMENT);
    assert_mentions(upl_error_message(), "must be eager");
    options.claim = UPL_CLAIM_EAGER;
    assert_int_equal(upl_memo_create_all((size_t)1 << 50, go_round, &options, &table),
                     UPL_ERR_MEMORY);
    if (upl_ranks() > 1)
        assert_int_equal(upl_memo_create_all((size_t)upl_rank(), go_round, &options, &table),
                         UPL_ERR_MISMATCH);
    assert_null(table);
}

static void expect_cancellation(UNUSED int number)
{
    assert_int_equal(status_of(common, 0), UPL_ERR_CANCELLED);
}

TEST(cancelling_ends_a_wait_for_another_rank)
{
    expected = UPL_OK;
    common = new_job_table(1, outlast_the_waiters);
    if (upl_rank() == 0) {
        assert_int_equal(value_of(common, 0), 1);
    } else {
        partner waiter;
        upl_barrier();
        partner_start(&waiter, expect_cancellation, 0);
        AWAIT(waiter.id != 0);
        await_timed_sleep(waiter.id);
        upl_memo_cancel(common);
        partner_join(&waiter);
        upl_barrier();
    }
    upl_memo_destroy(common);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cell_is_computed_once_in_the_whole_job),
        cmocka_unit_test(waiters_get_the_result_or_the_error),
        cmocka_unit_test(a_cycle_across_ranks_fails_them_all),
        cmocka_unit_test(a_cycle_through_many_ordinary_cells),
        cmocka_unit_test(a_cycle_through_a_stolen_spark),
        cmocka_unit_test(a_cycle_through_other_threads_cells),
        cmocka_unit_test(a_thread_that_exits_fails_its_cell_for_every_rank),
        cmocka_unit_test(a_bad_table_is_refused_on_every_rank),
        cmocka_unit_test(cancelling_ends_a_wait_for_another_rank),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
