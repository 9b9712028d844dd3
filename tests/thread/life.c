/* The life of a created thread. */
#include "support/run.h"
#include "support/threads.h"

#include <string.h>
#include <unistd.h>

static void count_run(void *runs)
{
    ++*(int *)runs;
}

static upl_thread *create(const char *name, size_t stack_size, upl_thread_function *function)
{
    upl_thread *thread = NULL;
    assert_ok(upl_thread_create(name, stack_size, function, &thread));
    return thread;
}

static pid_t id_of(const char *name)
{
    pid_t ids[2];
    assert_int_equal(find_threads(name, ids, COUNT_OF(ids)), 1);
    return ids[0];
}

TEST(a_new_thread_is_parked_under_its_name)
{
    upl_thread *thread = create("a name of more than 15 bytes", 0, count_run);
    assert_int_equal(upl_thread_get_state(thread), UPL_THREAD_INITIALISED);
    assert_string_equal(upl_thread_name(thread), "a name of more than 15 bytes");
    await_sleep(id_of("a name of more "));
    upl_thread_destroy(thread);
}

static void suspend_then_count(void *runs)
{
    upl_thread_suspend();
    count_run(runs);
}

TEST(it_runs_once_and_refuses_a_second_start)
{
    int runs = 0;
    upl_thread *thread = create("once", 0, suspend_then_count);
    assert_ok(upl_thread_start(thread, &runs));
    assert_int_equal(upl_thread_get_state(thread), UPL_THREAD_RUNNABLE);
    assert_int_equal(upl_thread_start(thread, NULL), UPL_ERR_STATE);
    assert_mentions(upl_error_message(), "\"once\"", "already started");

    upl_thread_resume(thread);
    upl_thread_join(thread);
    assert_int_equal(runs, 1);
    assert_int_equal(upl_thread_get_state(thread), UPL_THREAD_FINISHED);
    assert_int_equal(upl_thread_start(thread, &runs), UPL_ERR_STATE);
    upl_thread_destroy(thread);
    assert_int_equal(runs, 1);
}

static upl_thread *common;
static atomic_int starts;
static int common_runs;

static void start_and_join(int number)
{
    (void)number;
    starts += upl_thread_start(common, &common_runs) == UPL_OK;
    upl_thread_join(common);
    assert_int_equal(common_runs, 1);
}

TEST(of_racing_starts_one_wins_and_all_may_join)
{
    for (int round = 0; round < 100; round++) {
        starts = common_runs = 0;
        common = create("raced", 0, count_run);
        run_together(4, start_and_join);
        assert_int_equal(starts, 1);
        upl_thread_destroy(common);
    }
}

static void must_not_run(void *data)
{
    (void)data;
    fail_msg("%s", "it ran");
}

TEST(one_destroyed_before_its_start_ends_without_running)
{
    upl_thread_destroy(create("unstarted", 0, must_not_run));
    AWAIT(find_threads("unstarted", &(pid_t){0}, 1) == 0);
    upl_thread_destroy(NULL);
}

static void exit_early(void *runs)
{
    count_run(runs);
    pthread_exit(NULL);
}

TEST(join_sees_an_exit_by_pthread_exit)
{
    int runs = 0;
    upl_thread *thread = create("leaver", 0, exit_early);
    assert_ok(upl_thread_start(thread, &runs));
    upl_thread_join(thread);
    assert_int_equal(runs, 1);
    upl_thread_destroy(thread);
}

static void suspend_three_times(void *runs)
{
    for (int i = 0; i < 3; i++)
        upl_thread_suspend();
    ++*(atomic_int *)runs;
    upl_thread_suspend();
    ++*(atomic_int *)runs;
}

TEST(resumes_that_come_first_are_counted)
{
    atomic_int stage = 0;
    upl_thread *thread = create("suspender", 0, suspend_three_times);
    for (int i = 0; i < 3; i++)
        upl_thread_resume(thread);
    assert_ok(upl_thread_start(thread, &stage));
    AWAIT(stage > 0);
    await_sleep(id_of("suspender"));
    assert_int_equal(stage, 1);
    upl_thread_resume(thread);
    upl_thread_destroy(thread);
    assert_int_equal(stage, 2);
}

static void check_self(void *expected)
{
    assert_ptr_equal(upl_thread_current(), expected);
    upl_stack stack = upl_thread_stack(expected);
    assert_in_range((uintptr_t)__builtin_frame_address(0), (uintptr_t)stack.low,
                    (uintptr_t)stack.high);
}

TEST(it_knows_itself_and_has_the_stack_that_was_asked_for)
{
    const size_t sizes[] = {1, (size_t)3 << 20, ((size_t)64 << 20) + 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        upl_thread *thread = create("sized", sizes[i], check_self);
        upl_stack stack = upl_thread_stack(thread);
        assert_true((size_t)(stack.high - stack.low) >= sizes[i]);
        assert_ok(upl_thread_start(thread, thread));
        upl_thread_destroy(thread);
    }
}

TEST(a_failed_creation_is_an_error)
{
    upl_thread *thread = NULL;
    assert_int_equal(upl_thread_create("giant", (size_t)1 << 60, count_run, &thread),
                     UPL_ERR_SYSTEM);
    assert_mentions(upl_error_message(), "\"giant\"", "1152921504606846976");
    assert_int_equal(upl_thread_create("giant", SIZE_MAX, count_run, &thread), UPL_ERR_SYSTEM);
    assert_int_equal(upl_thread_create(NULL, 0, count_run, &thread), UPL_ERR_ARGUMENT);
    assert_int_equal(upl_thread_create("idle", 0, NULL, &thread), UPL_ERR_ARGUMENT);
    assert_null(thread);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_thread_is_parked_under_its_name),
        cmocka_unit_test(it_runs_once_and_refuses_a_second_start),
        cmocka_unit_test(of_racing_starts_one_wins_and_all_may_join),
        cmocka_unit_test(one_destroyed_before_its_start_ends_without_running),
        cmocka_unit_test(join_sees_an_exit_by_pthread_exit),
        cmocka_unit_test(resumes_that_come_first_are_counted),
        cmocka_unit_test(it_knows_itself_and_has_the_stack_that_was_asked_for),
        cmocka_unit_test(a_failed_creation_is_an_error),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
