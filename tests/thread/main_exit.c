/* After pthread_exit in main, a process ends with the last of the program's own threads. */
#include "observe/jobs.h"

#include <signal.h>

static pthread_t main_thread;
static void (*afterwards)(void);

static void *outlive_main(void *unused)
{
    pthread_join(main_thread, NULL);
    afterwards();
    return unused;
}

static void exit_main_before(void (*step)(void))
{
    pthread_t other;
    main_thread = pthread_self();
    afterwards = step;
    assert_int_equal(pthread_create(&other, NULL, outlive_main, NULL), 0);
    pthread_exit(NULL);
}

/* Exit handlers are the program's code, so they must not run with a service's signal mask. */
static void say_goodbye(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    puts(sigismember(&blocked, SIGTERM) ? "deaf" : "goodbye");
}

static void use_the_job(void)
{
    upl_check(upl_init());
    upl_ptr words = new_words(1);
    upl_put_u64(word_of(words, FAR - upl_rank(), 0), 7, UPL_RELAXED);
    upl_barrier();
    if (upl_get_u64(word_of(words, upl_rank(), 0), UPL_RELAXED) == 7)
        atexit(say_goodbye);
}

static void join_then_exit(void)
{
    upl_check(upl_init());
    exit_main_before(use_the_job);
}

static void exit_then_join(void)
{
    exit_main_before(use_the_job);
}

static void join_on(int unused)
{
    (void)unused;
    use_the_job();
}

static void join_elsewhere_and_exit_last(void)
{
    run_together(1, join_on);
    pthread_exit(NULL);
}

TEST(whichever_thread_joined_the_job)
{
    assert_printed(run_job("", 2, "join_then_exit"), "goodbye\ngoodbye\n");
    assert_printed(run_job("", 2, "exit_then_join"), "goodbye\ngoodbye\n");
    assert_printed(run_job("", 2, "join_elsewhere_and_exit_last"), "goodbye\ngoodbye\n");
}

static upl_status say_taken(void *was_taken, void *result)
{
    (void)result;
    *(atomic_bool *)was_taken = true;
    return UPL_OK;
}

static void use_the_pool(void)
{
    atomic_bool was_taken = false;
    upl_spark spark;
    upl_check(upl_pool_set_size(3));
    upl_spark_begin(&spark, say_taken, &was_taken, NULL);
    AWAIT(was_taken);
    upl_check(upl_spark_demand(&spark));
    atexit(say_goodbye);
}

static void spark_before_and_after(void)
{
    use_the_pool();
    exit_main_before(use_the_pool);
}

static void spark_after(void)
{
    exit_main_before(use_the_pool);
}

TEST(and_although_the_pool_has_workers)
{
    assert_printed(run_scenario(0, "spark_before_and_after"), "goodbye\ngoodbye\n");
    assert_printed(run_scenario(0, "spark_after"), "goodbye\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(join_then_exit), SCENARIO(exit_then_join),
                                  SCENARIO(join_elsewhere_and_exit_last),
                                  SCENARIO(spark_before_and_after), SCENARIO(spark_after)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whichever_thread_joined_the_job),
        cmocka_unit_test(and_although_the_pool_has_workers),
    };
    jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
