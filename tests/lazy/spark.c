/* Sparks of both kinds, and the pool. */
#include "lazy/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void use_pool(int size)
{
    assert_ok(upl_pool_set_size(size));
    assert_int_equal(upl_pool_size(), size);
    START_COUNTING();
}

static void assert_all_sparks_ended(uint64_t made)
{
    assert_int_equal(COUNTED(sparks_made), made);
    assert_int_equal(COUNTED(sparks_run) + COUNTED(sparks_discarded), made);
}

static size_t await_idle_pool(void)
{
    pid_t workers[64];
    size_t count = find_threads("upland-pool", workers, COUNT_OF(workers));
    for (size_t i = 0; i < count; i++)
        await_sleep(workers[i]);
    return count;
}

static upl_status fib(void *context, void *result)
{
    uintptr_t n = (uintptr_t)context;
    uint64_t left = 0, right = 0;
    if (n < 2)
        return give(result, n);
    upl_spark spark;
    upl_spark_begin(&spark, fib, (void *)(n - 1), &left);
    assert_ok(fib((void *)(n - 2), &right));
    assert_ok(upl_spark_demand(&spark));
    return give(result, left + right);
}

static void check_fib(UNUSED int number)
{
    uint64_t value = 0;
    assert_ok(fib((void *)27, &value));
    assert_int_equal(value, 196418);
}

enum { FIB_SPARKS = 317810 };

/* It comes first, before any worker exists. */
TEST(a_pool_of_one_starts_no_thread)
{
    use_pool(1);
    check_fib(0);
    assert_int_equal(COUNTED(sparks_discarded), FIB_SPARKS);
    assert_int_equal(await_idle_pool(), 0);
}

/* Blocked threads */

static upl_memo *common;
static atomic_int running, most_running;
static atomic_bool may_finish;

DENSE(wait_for_cell_0)
{
    running++;
    if (index == 0)
        AWAIT(may_finish);
    return index == 0 ? give(result, 0) : give_successor(table, 0, result);
}

static void demand_cell_0(UNUSED int number)
{
    assert_int_equal(value_of(common, 0), 0);
}

/* It comes second, so that it can count the workers. */
TEST(a_bounded_number_of_spares_stand_in_for_blocked_workers)
{
    partner holder;
    use_pool(2);
    common = new_table(100, wait_for_cell_0, UPL_CLAIM_EAGER);
    partner_start(&holder, demand_cell_0, 0);
    AWAIT(running == 1);
    for (size_t i = 1; i < 100; i++)
        upl_memo_spark(common, i);
    AWAIT(running >= 1 + 6);
    assert_int_equal(await_idle_pool(), 6);
    assert_int_equal(running, 1 + 6);

    may_finish = true;
    partner_join(&holder);
    AWAIT(running == 100);
    upl_memo_destroy(common);
    assert_all_sparks_ended(99);
}

/* Scoped sparks */

TEST(fib_with_a_spark_at_every_call_and_then_idle_workers_sleep)
{
    for (int size = 2; size <= 8; size *= 2) {
        use_pool(size);
        run_together(3, check_fib);
        assert_all_sparks_ended(3 * FIB_SPARKS);
        await_idle_pool();
    }
}

static upl_status note_thread(void *id, UNUSED void *result)
{
    *(_Atomic pid_t *)id = gettid();
    return upl_fail("no luck");
}

TEST(a_sleeping_pool_wakes_for_one_spark_and_its_failure_comes_back)
{
    use_pool(2);
    for (int round = 0; round < 2000; round++) {
        _Atomic pid_t runner = 0;
        upl_spark spark;
        if (round % 500 == 0)
            await_idle_pool();
        upl_spark_begin(&spark, note_thread, &runner, NULL);
        AWAIT(runner != 0);
        assert_int_not_equal(runner, gettid());
        if (round % 2 == 0) {
            upl_spark_discard(&spark);
            continue;
        }
        upl_fail("an older message");
        assert_int_equal(upl_spark_demand(&spark), UPL_ERR_FAILED);
        assert_string_equal(upl_error_message(), "no luck");
    }
    assert_int_equal(COUNTED(sparks_run), 2000);
}

DENSE(ignore_a_failed_spark)
{
    _Atomic pid_t runner;
    upl_spark spark;
    upl_spark_begin(&spark, note_thread, &runner, NULL);
    assert_int_equal(upl_spark_demand(&spark), UPL_ERR_FAILED);
    return give(result, 1);
}

TEST(a_spark_that_fails_in_its_maker_fails_the_makers_cell)
{
    use_pool(1);
    upl_memo *table = new_table(1, ignore_a_failed_spark, UPL_CLAIM_EAGER);
    assert_int_equal(status_of(table, 0), UPL_ERR_FAILED);
    assert_string_equal(upl_error_message(), "no luck");
    upl_memo_destroy(table);
}

static upl_status count_run(UNUSED void *context, void *runs)
{
    ++*(int *)runs;
    return UPL_OK;
}

TEST(any_number_may_end_in_any_order_and_none_runs_twice)
{
    enum { SLOTS = 10000, STEPS = 300000 }; /* more are live than a thread's stack of them holds */
    static upl_spark sparks[SLOTS];
    static int runs[SLOTS];
    static bool is_live[SLOTS];
    uint64_t seed = 1, made = 0;
    use_pool(3);
    for (size_t step = 0; step < STEPS + SLOTS; step++) {
        size_t i = step < STEPS ? random_below(&seed, step < STEPS / 2 ? 8 : SLOTS) : step - STEPS;
        if (!is_live[i] && step < STEPS) {
            runs[i] = 0;
            upl_spark_begin(&sparks[i], count_run, NULL, &runs[i]);
            made++;
        } else if (is_live[i] && step % 4 == 0) {
            upl_spark_discard(&sparks[i]);
            assert_in_range(runs[i], 0, 1);
        } else if (is_live[i]) {
            assert_ok(upl_spark_demand(&sparks[i]));
            assert_int_equal(runs[i], 1);
        }
        is_live[i] = !is_live[i];
    }
    assert_all_sparks_ended(made);
}

static upl_status count_atomically(UNUSED void *context, void *runs)
{
    ++*(atomic_int *)runs;
    return UPL_OK;
}

/* Without the thief's fence, both would now and then get it. */
TEST(a_thief_and_a_maker_race_for_the_only_spark)
{
    static atomic_int runs;
    static upl_spark spark;
    const int rounds = TEST_IS_PLAIN ? 20 * 1000 * 1000 : 200 * 1000;
    use_pool(2);
    for (int round = 1; round <= rounds; round++) {
        upl_spark_begin(&spark, count_atomically, NULL, &runs);
        assert_ok(upl_spark_demand(&spark));
    }
    await_idle_pool();
    assert_int_equal(runs, rounds);
    assert_all_sparks_ended((uint64_t)rounds);
}

/* Tables' sparks */

DENSE(hold_a_core)
{
    int now = ++running;
    for (int most = most_running;
         now > most && !atomic_compare_exchange_weak(&most_running, &most, now);) {}
    AWAIT(may_finish);
    sched_yield();
    running--;
    return give(result, index);
}

static upl_memo *occupy_workers(int workers, size_t cells)
{
    use_pool(workers + 1);
    await_idle_pool();
    running = most_running = 0;
    may_finish = false;
    upl_memo *table = new_table(cells, hold_a_core, UPL_CLAIM_EAGER);
    for (size_t i = 0; i < (size_t)workers; i++)
        upl_memo_spark(table, i);
    AWAIT(running == workers);
    return table;
}

TEST(the_size_bounds_the_workers_and_excess_sparks_are_discarded)
{
    enum { WORKERS = 3, ROOM = 4096, CELLS = 5000 };
    upl_memo *table = occupy_workers(WORKERS, CELLS);
    for (size_t i = WORKERS; i < CELLS; i++)
        upl_memo_spark(table, i);
    assert_int_equal(COUNTED(sparks_discarded), CELLS - WORKERS - ROOM);
    may_finish = true;
    AWAIT(COUNTED(entries) == WORKERS + ROOM);
    upl_memo_destroy(table);
    assert_int_equal(most_running, WORKERS);
    assert_all_sparks_ended(CELLS);
}

static void destroy_common(UNUSED int number)
{
    upl_memo_destroy(common);
    assert_int_equal(running, 0);
}

TEST(destroying_a_table_awaits_its_running_sparks_and_discards_the_rest)
{
    partner destroyer;
    common = occupy_workers(1, 50);
    upl_memo *other = new_table(50, hold_a_core, UPL_CLAIM_EAGER);
    for (size_t i = 1; i < 50; i++) {
        upl_memo_spark(common, i);
        upl_memo_spark(other, i);
    }
    upl_memo_destroy(other);
    assert_int_equal(COUNTED(sparks_discarded), 49);

    partner_start_blocked(&destroyer, destroy_common, 0);
    may_finish = true;
    partner_join(&destroyer);
    assert_int_equal(COUNTED(entries), 1);
    assert_int_equal(releases, 1);
    assert_all_sparks_ended(99);
}

DENSE(spark_descendants)
{
    for (size_t child = 2 * index + 1; child <= 2 * index + 2 && child < 1000; child++)
        upl_memo_spark(table, child);
    return give(result, index);
}

TEST(destruction_may_race_with_sparks_that_make_sparks)
{
    use_pool(4);
    for (int round = 0; round < 1000; round++) {
        upl_memo *table = new_table(1000, spark_descendants, (upl_claim)(round % 2));
        uint64_t target = COUNTED(entries) + (uint64_t)round % 100;
        upl_memo_spark(table, 0);
        AWAIT(COUNTED(entries) >= target);
        upl_memo_destroy(table);
    }
    assert_all_sparks_ended(COUNTED(sparks_made));
}

/* The default size, and exit */

static void print_pool_size(void)
{
    printf("%d\n", upl_pool_size());
}

TEST(the_size_defaults_to_the_cores_that_the_rank_has)
{
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    assert_ok(upl_pool_set_size(0));
    assert_int_equal(upl_pool_size(), CPU_COUNT(&cores));
    assert_printed(
        run_shell("taskset -c %d %s print_pool_size", sched_getcpu(), scenario_program()), "1\n");
    assert_printed(run_shell("UPLAND_POOL_SIZE=5 %s print_pool_size", scenario_program()), "5\n");
}

static void exit_with_a_busy_worker(void)
{
    common = occupy_workers(1, 1);
}

TEST(a_worker_that_never_finishes_does_not_hold_up_exit)
{
    assert_printed(run_scenario(0, "exit_with_a_busy_worker"), "");
}

static void let_the_worker_finish(void)
{
    pid_t worker;
    may_finish = true;
    AWAIT(find_threads("upland-pool", &worker, 1) == 0 || COUNTED(entries) > 1);
    printf("%d ran\n", (int)COUNTED(entries));
}

static void exit_with_untaken_sparks(void)
{
    atexit(let_the_worker_finish);
    common = occupy_workers(1, 2);
    upl_memo_spark(common, 1);
}

TEST(no_spark_starts_during_exit_handlers)
{
    if (!TEST_IS_PLAIN)
        skip();
    assert_printed(run_scenario(0, "exit_with_untaken_sparks"), "1 ran\n");
}

static void print_farewell(void)
{
    puts("exit handlers ran");
}

static void *spark_after_main(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    check_fib(0);
    puts("last thread");
    return NULL;
}

static void leave_main_after_sparks(void)
{
    static pthread_t main_thread, last;
    main_thread = pthread_self();
    atexit(print_farewell);
    use_pool(3);
    check_fib(0);
    assert_int_equal(pthread_create(&last, NULL, spark_after_main, &main_thread), 0);
    pthread_detach(last);
    pthread_exit(NULL);
}

TEST(workers_do_not_outlive_the_programs_last_thread)
{
    if (!TEST_IS_PLAIN)
        skip();
    for (int ranks = 0; ranks <= 1; ranks++)
        assert_printed(run_scenario(ranks, "leave_main_after_sparks"),
                       "last thread\nexit handlers ran\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(print_pool_size),
        SCENARIO(exit_with_a_busy_worker),
        SCENARIO(exit_with_untaken_sparks),
        SCENARIO(leave_main_after_sparks),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_of_one_starts_no_thread),
        cmocka_unit_test(a_bounded_number_of_spares_stand_in_for_blocked_workers),
        cmocka_unit_test(fib_with_a_spark_at_every_call_and_then_idle_workers_sleep),
        cmocka_unit_test(a_sleeping_pool_wakes_for_one_spark_and_its_failure_comes_back),
        cmocka_unit_test(a_spark_that_fails_in_its_maker_fails_the_makers_cell),
        cmocka_unit_test(any_number_may_end_in_any_order_and_none_runs_twice),
        cmocka_unit_test(a_thief_and_a_maker_race_for_the_only_spark),
        cmocka_unit_test(the_size_bounds_the_workers_and_excess_sparks_are_discarded),
        cmocka_unit_test(destroying_a_table_awaits_its_running_sparks_and_discards_the_rest),
        cmocka_unit_test(destruction_may_race_with_sparks_that_make_sparks),
        cmocka_unit_test(the_size_defaults_to_the_cores_that_the_rank_has),
        cmocka_unit_test(a_worker_that_never_finishes_does_not_hold_up_exit),
        cmocka_unit_test(no_spark_starts_during_exit_handlers),
        cmocka_unit_test(workers_do_not_outlive_the_programs_last_thread),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
