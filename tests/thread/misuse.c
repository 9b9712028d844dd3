/* Misuse of threads, semaphores and monitors ends the program with a message. */
#include "support/run.h"
#include "support/threads.h"

static upl_monitor monitor;

static void unlock_unheld(void)
{
    upl_monitor_unlock(&monitor);
}

static void wait_unheld(void)
{
    upl_monitor_wait_until(&monitor, 0);
}

static void notify_unheld(void)
{
    upl_monitor_notify_all(&monitor);
}

static void unlock_it(void *data)
{
    upl_monitor_unlock(data);
}

static void unlock_anothers(void)
{
    upl_thread *thief;
    upl_monitor_lock(&monitor);
    upl_check(upl_thread_create("thief", 0, unlock_it, &thief));
    upl_check(upl_thread_start(thief, &monitor));
    upl_thread_join(thief);
}

TEST(using_a_monitor_without_holding_it)
{
    assert_ended(run_scenario(0, "unlock_unheld"), 1, "upl_monitor_unlock", "does not hold");
    assert_ended(run_scenario(0, "wait_unheld"), 1, "upl_monitor_wait_until", "does not hold");
    assert_ended(run_scenario(0, "notify_unheld"), 1, "upl_monitor_notify_all", "does not hold");
    assert_ended(run_scenario(0, "unlock_anothers"), 1, "\"thief\" does not hold");
}

static void lock_twice(void)
{
    upl_monitor_lock(&monitor);
    upl_monitor_lock(&monitor);
}

TEST(locking_a_plain_monitor_again)
{
    assert_ended(run_scenario(0, "lock_twice"), 1, "already holds", "UPL_MONITOR_RECURSIVE");
}

static void overflow_semaphore(void)
{
    upl_semaphore_post(&(upl_semaphore)UPL_SEMAPHORE(UINT32_MAX));
}

TEST(posting_past_the_limit)
{
    assert_ended(run_scenario(0, "overflow_semaphore"), 1, "upl_semaphore_post", "4294967295");
}

static void join_self(void *data)
{
    (void)data;
    upl_thread_join(upl_thread_current());
}

static void join_unstarted(void)
{
    upl_thread *thread;
    upl_check(upl_thread_create("parked", 0, join_self, &thread));
    upl_thread_join(thread);
}

static void join_oneself(void)
{
    upl_thread *thread;
    upl_check(upl_thread_create("narcissus", 0, join_self, &thread));
    upl_check(upl_thread_start(thread, NULL));
    upl_thread_join(thread);
}

static void destroy_adopted(void)
{
    upl_thread_destroy(upl_thread_current());
}

TEST(joins_that_could_never_end)
{
    assert_ended(run_scenario(0, "join_unstarted"), 1, "\"parked\" was never started");
    assert_ended(run_scenario(0, "join_oneself"), 1, "\"narcissus\" would wait for itself");
    assert_ended(run_scenario(0, "destroy_adopted"), 1, "upl_thread_destroy", "adopted");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(unlock_unheld),   SCENARIO(wait_unheld),  SCENARIO(notify_unheld),
        SCENARIO(unlock_anothers), SCENARIO(lock_twice),   SCENARIO(overflow_semaphore),
        SCENARIO(join_unstarted),  SCENARIO(join_oneself), SCENARIO(destroy_adopted),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(using_a_monitor_without_holding_it),
        cmocka_unit_test(locking_a_plain_monitor_again),
        cmocka_unit_test(posting_past_the_limit),
        cmocka_unit_test(joins_that_could_never_end),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
