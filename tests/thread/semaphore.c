#include "support/threads.h"

#include <stdlib.h>
#include <time.h>

enum { MILLISECOND = 1000 * 1000 };

static upl_semaphore semaphore;

static int drain(void)
{
    int count = 0;
    while (upl_semaphore_try_wait(&semaphore))
        count++;
    return count;
}

TEST(it_does_not_saturate)
{
    semaphore = (upl_semaphore)UPL_SEMAPHORE(3);
    for (int i = 0; i < 100000; i++)
        upl_semaphore_post(&semaphore);
    assert_int_equal(drain(), 100003);
}

TEST(a_timed_out_wait_takes_nothing)
{
    assert_false(upl_semaphore_wait_until(&semaphore, upl_now() + MILLISECOND));
    assert_false(upl_semaphore_wait_until(&semaphore, 0));
    upl_semaphore_post(&semaphore);
    upl_semaphore_post(&semaphore);
    assert_true(upl_semaphore_wait_until(&semaphore, 0));
    assert_int_equal(drain(), 1);
}

static uint64_t monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MILLISECOND + (uint64_t)now.tv_nsec;
}

/* On the wall clock such a deadline is decades past, and the wait would end at once. */
TEST(deadlines_are_on_the_monotonic_clock)
{
    uint64_t before = monotonic_now(), now = upl_now(), after = monotonic_now();
    assert_in_range(now, before, after);
    assert_false(upl_semaphore_wait_until(&semaphore, now + 30 * MILLISECOND));
    assert_true(monotonic_now() >= now + 30 * MILLISECOND);
}

static atomic_int woken;

static void wait_once(int number)
{
    (void)number;
    upl_semaphore_wait(&semaphore);
    woken++;
}

/* The sleepers have no timeout, so a lost wake-up would hang. */
TEST(each_post_wakes_one_sleeper)
{
    partner sleepers[4];
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        partner_start_blocked(&sleepers[i], wait_once, 0);
    upl_semaphore_post(&semaphore);
    AWAIT(woken > 0);
    assert_int_equal(drain(), 0);
    assert_int_equal(woken, 1);
    for (size_t i = 1; i < COUNT_OF(sleepers); i++)
        upl_semaphore_post(&semaphore);
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        partner_join(&sleepers[i]);
    assert_int_equal(drain(), 0);
}

enum { UNITS = 20000 };

static void post_or_take(int number)
{
    uint64_t seed = (uint64_t)number;
    for (int i = 0; i < UNITS; i++) {
        if (number % 2 == 0)
            upl_semaphore_post(&semaphore);
        else if (!upl_semaphore_wait_until(&semaphore, upl_now() + random_below(&seed, 3000)))
            upl_semaphore_wait(&semaphore);
        if (i % 64 == 0)
            sched_yield();
    }
}

TEST(timeouts_that_race_with_posts_lose_and_invent_nothing)
{
    run_together(8, post_or_take);
    assert_int_equal(drain(), 0);
}

static upl_semaphore *_Atomic disposable;
static int message;

static void post_or_free(int number)
{
    for (int i = 0; i < UNITS; i++) {
        if (number == 0) {
            upl_semaphore *own = calloc(1, sizeof *own);
            disposable = own;
            upl_semaphore_wait(own);
            assert_int_equal(message, i);
            free(own);
        } else {
            AWAIT(disposable);
            message = i;
            upl_semaphore_post(atomic_exchange(&disposable, NULL));
        }
    }
}

TEST(it_hands_over_data_and_may_be_freed_by_its_waiter)
{
    run_together(2, post_or_free);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_does_not_saturate),
        cmocka_unit_test(a_timed_out_wait_takes_nothing),
        cmocka_unit_test(deadlines_are_on_the_monotonic_clock),
        cmocka_unit_test(each_post_wakes_one_sleeper),
        cmocka_unit_test(timeouts_that_race_with_posts_lose_and_invent_nothing),
        cmocka_unit_test(it_hands_over_data_and_may_be_freed_by_its_waiter),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
