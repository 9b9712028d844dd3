/* A spark that goes out of scope without being ended gets a message, or does no harm. */
#include "lazy/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int calls;
static atomic_bool may_return = true;

static upl_status count_call(UNUSED void *context, UNUSED void *result)
{
    calls++;
    AWAIT(may_return);
    return UPL_OK;
}

static jmp_buf escape;

/* `context` is a way out other than returning, or NULL. */
__attribute__((noinline)) static upl_status forget(void *context, UNUSED void *result)
{
    upl_spark spark;
    upl_spark_begin(&spark, count_call, NULL, NULL);
    if (!may_return)
        AWAIT(calls > 0);
    if (context)
        longjmp(escape, 1);
    return UPL_OK;
}

enum { SCRIBBLED = 16 * 1024 };

/* Calls `step` while the frames of earlier calls are overwritten, and checks that they stay so. */
__attribute__((noinline)) static void over_dead_frames(void (*step)(void))
{
    volatile char frame[SCRIBBLED];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 1;
    step();
    for (size_t i = 0; i < sizeof frame; i++)
        assert_int_equal(frame[i], 1);
}

static void let_the_pool_find_it(void)
{
    upl_check(upl_pool_set_size(2));
    for (;;)
        pause();
}

static void in_a_cell(void)
{
    upl_check(upl_demand(&(upl_cell){0}, forget, NULL, NULL));
}

DENSE(forget_at_the_bottom)
{
    return index == 0 ? forget(NULL, NULL) : give_successor(table, index - 1, result);
}

static void deep_in_a_table(void)
{
    value_of(new_table(1000, forget_at_the_bottom, UPL_CLAIM_LAZY), 999);
}

static void in_a_stolen_spark(void)
{
    upl_spark spark;
    upl_spark_begin(&spark, forget, NULL, NULL);
    let_the_pool_find_it();
}

static void in_a_kept_spark(void)
{
    upl_spark spark;
    upl_spark_begin(&spark, forget, NULL, NULL);
    upl_check(upl_spark_demand(&spark));
    over_dead_frames(let_the_pool_find_it);
}

static void in_a_plain_function(void)
{
    forget(NULL, NULL);
    over_dead_frames(let_the_pool_find_it);
}

static void in_a_loop(void)
{
    for (int i = 0; i < 2; i++)
        forget(NULL, NULL);
    let_the_pool_find_it();
}

static void by_longjmp(void)
{
    if (!setjmp(escape))
        forget(escape, NULL);
    over_dead_frames(let_the_pool_find_it);
}

static void by_longjmp_from_a_cell(void)
{
    if (!setjmp(escape))
        upl_check(upl_demand(&(upl_cell){0}, forget, escape, NULL));
    over_dead_frames(let_the_pool_find_it);
}

static void in_unmapped_memory(void)
{
    upl_spark *spark =
        mmap(NULL, sizeof *spark, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    upl_spark_begin(spark, count_call, NULL, NULL);
    munmap(spark, sizeof *spark);
    let_the_pool_find_it();
}

static upl_spark older;

static void end_the_older(void)
{
    upl_spark_discard(&older);
}

static void above_one_that_is_ended(void)
{
    upl_spark_begin(&older, count_call, NULL, NULL);
    forget(NULL, NULL);
    over_dead_frames(end_the_older);
}

static void forget_in_a_thread(UNUSED int number)
{
    forget(NULL, NULL);
}

static void at_thread_exit(void)
{
    run_together(1, forget_in_a_thread);
}

static void let_the_thief_finish(void)
{
    pid_t worker;
    may_return = true;
    assert_int_equal(find_threads("upland-pool", &worker, 1), 1);
    await_sleep(worker);
}

static void while_a_thief_runs_it(void)
{
    may_return = false;
    upl_check(upl_pool_set_size(2));
    forget(NULL, NULL);
    over_dead_frames(let_the_thief_finish);
    puts("unharmed");
}

static void exit_with_one_in_scope(void)
{
    upl_spark spark;
    upl_spark_begin(&spark, count_call, NULL, NULL);
    exit(0);
}

static const scenario scenarios[] = {
    SCENARIO(exit_with_one_in_scope), /* the others get a message */
    SCENARIO(while_a_thief_runs_it),
    SCENARIO(in_a_cell),
    SCENARIO(deep_in_a_table),
    SCENARIO(in_a_stolen_spark),
    SCENARIO(in_a_kept_spark),
    SCENARIO(in_a_plain_function),
    SCENARIO(in_a_loop),
    SCENARIO(by_longjmp),
    SCENARIO(by_longjmp_from_a_cell),
    SCENARIO(in_unmapped_memory),
    SCENARIO(above_one_that_is_ended),
    SCENARIO(at_thread_exit),
};

TEST(each_way_to_forget_gets_a_message)
{
    for (size_t i = 1; i < COUNT_OF(scenarios); i++) {
        print_message("%s\n", scenarios[i].name);
        assert_ended(run_shell("UPLAND_POOL_SIZE=1 %s %s", scenario_program(), scenarios[i].name),
                     1, "spark", "not ended");
    }
}

TEST(a_thief_leaves_the_dead_frame_alone)
{
    assert_string_equal(run_scenario(0, "while_a_thief_runs_it").out, "unharmed\n");
}

TEST(exit_may_leave_a_spark_that_is_in_scope)
{
    assert_printed(run_scenario(0, "exit_with_one_in_scope"), "");
}

static upl_status begin_the_older(UNUSED void *context, UNUSED void *result)
{
    upl_spark_begin(&older, count_call, NULL, NULL);
    return UPL_OK;
}

TEST(a_spark_that_is_still_in_scope_may_outlive_the_function_that_began_it)
{
    assert_ok(upl_demand(&(upl_cell){0}, begin_the_older, NULL, NULL));
    assert_ok(upl_spark_demand(&older));
    assert_int_equal(calls, 1);
}

int main(int argc, char **argv)
{
    threads_setup(NULL);
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_forget_gets_a_message),
        cmocka_unit_test(a_thief_leaves_the_dead_frame_alone),
        cmocka_unit_test(exit_may_leave_a_spark_that_is_in_scope),
        cmocka_unit_test(a_spark_that_is_still_in_scope_may_outlive_the_function_that_began_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
