/* Threads that Upland did not create. package/tools.c has OpenMP's, and checks for leaks. */
#include "support/threads.h"

#include <stdio.h>
#include <sys/prctl.h>

enum { RACERS = 8 };

static upl_thread *_Atomic records[RACERS];

static void check_adopted(const char *name)
{
    prctl(PR_SET_NAME, name);
    upl_thread *self = upl_thread_current();
    assert_ptr_equal(upl_thread_current(), self);
    assert_string_equal(upl_thread_name(self), name);
    assert_int_equal(upl_thread_get_state(self), UPL_THREAD_RUNNABLE);
    upl_stack stack = upl_thread_stack(self);
    assert_in_range((uintptr_t)__builtin_frame_address(0), (uintptr_t)stack.low,
                    (uintptr_t)stack.high);
    assert_int_equal(upl_thread_start(self, NULL), UPL_ERR_STATE);
}

/* All are alive at once, and each then resumes the next. */
static void adopt_and_pass_on(int number)
{
    char name[16];
    snprintf(name, sizeof name, "racer %d", number % RACERS);
    check_adopted(name);
    records[number] = upl_thread_current();
    for (int i = 0; i < RACERS; i++)
        AWAIT(records[i]);
    upl_thread_resume(records[(number + 1) % RACERS]);
    upl_thread_suspend();
}

/* It comes first, so these are the process's first calls. */
TEST(threads_may_race_to_start_the_library)
{
    run_together(RACERS, adopt_and_pass_on);
    for (int i = 0; i < RACERS; i++)
        for (int j = 0; j < i; j++)
            assert_ptr_not_equal(records[i], records[j]);
}

TEST(the_main_thread_is_adopted)
{
    check_adopted("main");
}

static pthread_key_t late_key;
static atomic_bool was_late;

static void ask_while_exiting(void *unused)
{
    (void)unused;
    check_adopted("exiting");
    was_late = true;
}

static void adopt_and_leave_a_destructor(int number)
{
    (void)number;
    check_adopted("exiting");
    pthread_setspecific(late_key, &late_key);
}

TEST(a_destructor_that_runs_after_the_release_gets_a_new_record)
{
    assert_int_equal(pthread_key_create(&late_key, ask_while_exiting), 0);
    run_together(1, adopt_and_leave_a_destructor);
    assert_true(was_late);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_race_to_start_the_library),
        cmocka_unit_test(the_main_thread_is_adopted),
        cmocka_unit_test(a_destructor_that_runs_after_the_release_gets_a_new_record),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
