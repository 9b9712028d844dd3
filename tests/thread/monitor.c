#include "support/threads.h"

#include <unistd.h>

enum { MILLISECOND = 1000 * 1000, CROWD = 8 };

static upl_monitor plain, recursive = UPL_MONITOR_RECURSIVE;
static upl_monitor *const monitors[] = {&plain, &recursive};
static atomic_bool was_free;

static void try_monitor(int number)
{
    was_free = upl_monitor_try_lock(monitors[number]);
    if (was_free)
        upl_monitor_unlock(monitors[number]);
}

/* As another thread finds it. */
static bool is_free(const upl_monitor *monitor)
{
    partner other;
    partner_start(&other, try_monitor, monitor == &recursive);
    partner_join(&other);
    return was_free;
}

enum { ADDITIONS = 100000 };

static int total; /* guarded by `plain`, as is all that follows */

static void add_many(int number)
{
    for (int i = 0; i < ADDITIONS; i++) {
        if (i % 4 != 0 || !upl_monitor_try_lock(&plain))
            upl_monitor_lock(&plain);
        int seen = total;
        if (i % 1024 == number)
            sched_yield();
        total = seen + 1;
        upl_monitor_unlock(&plain);
    }
}

TEST(it_excludes)
{
    for (int threads = 2; threads <= CROWD; threads *= 2) {
        total = 0;
        run_together(threads, add_many);
        assert_int_equal(total, threads * ADDITIONS);
    }
}

TEST(a_recursive_one_is_free_after_as_many_unlocks)
{
    upl_monitor_lock(&recursive);
    upl_monitor_lock(&recursive);
    assert_true(upl_monitor_try_lock(&recursive));
    for (int i = 0; i < 3; i++) {
        assert_false(is_free(&recursive));
        upl_monitor_unlock(&recursive);
    }
    assert_true(is_free(&recursive));
}

static void notify_recursive(int number)
{
    (void)number;
    UPL_MONITOR_SCOPE(&recursive);
    upl_monitor_notify(&recursive);
}

TEST(waiting_gives_up_every_level_and_restores_them)
{
    partner notifier;
    upl_monitor_lock(&recursive);
    upl_monitor_lock(&recursive);
    partner_start(&notifier, notify_recursive, 0);
    upl_monitor_wait(&recursive);
    partner_join(&notifier);
    upl_monitor_unlock(&recursive);
    assert_false(is_free(&recursive));
    upl_monitor_unlock(&recursive);
    assert_true(is_free(&recursive));
}

static bool return_from_scope(void)
{
    UPL_MONITOR_SCOPE(&plain);
    UPL_MONITOR_SCOPE(&recursive);
    return is_free(&plain) || is_free(&recursive);
}

TEST(a_scope_unlocks_when_it_is_left)
{
    assert_false(return_from_scope());
    assert_true(is_free(&plain) && is_free(&recursive));
}

static int order[CROWD], arrived;

static void lock_and_sign(int number)
{
    UPL_MONITOR_SCOPE(&plain);
    order[arrived++] = number;
}

static void let_a_millisecond_pass(void)
{
    upl_semaphore_wait_until(&(upl_semaphore){0}, upl_now() + MILLISECOND);
}

TEST(waiters_that_have_waited_a_millisecond_get_the_lock_next)
{
    partner waiters[3];
    for (int round = 0; round < 20; round++) {
        upl_monitor_lock(&plain);
        arrived = 0;
        for (int i = 0; i < 3; i++)
            partner_start_blocked(&waiters[i], lock_and_sign, i);
        let_a_millisecond_pass();
        upl_monitor_unlock(&plain);
        lock_and_sign(3);
        for (int i = 0; i < 3; i++)
            partner_join(&waiters[i]);
        assert_memory_equal(order, ((int[]){0, 1, 2, 3}), 4 * sizeof(int));
    }
}

static void wait_and_sign(int number)
{
    UPL_MONITOR_SCOPE(&plain);
    upl_monitor_wait(&plain);
    order[arrived++] = number;
}

static int count_arrived(void)
{
    UPL_MONITOR_SCOPE(&plain);
    return arrived;
}

static void notify_with(void (*notify)(upl_monitor *monitor))
{
    UPL_MONITOR_SCOPE(&plain);
    notify(&plain);
}

TEST(notify_wakes_the_oldest_waiter_and_notify_all_the_rest)
{
    partner waiters[4];
    arrived = 0;
    notify_with(upl_monitor_notify); /* nobody hears it, now or later */
    for (int i = 0; i < 4; i++)
        partner_start_blocked(&waiters[i], wait_and_sign, i);
    notify_with(upl_monitor_notify);
    partner_join(&waiters[0]);
    for (int i = 1; i < 4; i++)
        await_sleep(waiters[i].id);
    assert_int_equal(count_arrived(), 1);

    notify_with(upl_monitor_notify_all);
    for (int i = 1; i < 4; i++)
        partner_join(&waiters[i]);
    assert_memory_equal(order, ((int[]){0, 1, 2, 3}), 4 * sizeof(int));
}

TEST(a_timed_wait_ends_at_its_deadline_holding_the_lock)
{
    UPL_MONITOR_SCOPE(&plain);
    uint64_t deadline = upl_now() + 20 * MILLISECOND;
    assert_false(upl_monitor_wait_until(&plain, deadline));
    assert_true(upl_now() >= deadline);
    assert_false(is_free(&plain));
}

/* Odd threads produce into a box of one, and even ones consume. Half of the waits have timeouts. */
enum { ITEMS = 5000 };

static int box, consumed;

static void produce_or_consume(int number)
{
    uint64_t seed = (uint64_t)number;
    bool produces = number % 2;
    for (int i = 1; i <= ITEMS; i++) {
        UPL_MONITOR_SCOPE(&plain);
        while ((box == 0) != produces) {
            if (random_below(&seed, 2))
                upl_monitor_wait(&plain);
            else
                upl_monitor_wait_until(&plain, upl_now() + random_below(&seed, 5000));
        }
        consumed += box;
        box = produces ? i : 0;
        upl_monitor_notify_all(&plain);
    }
}

TEST(no_wake_up_is_lost_among_timeouts)
{
    for (int threads = 2; threads <= CROWD; threads *= 2) {
        consumed = 0;
        run_together(threads, produce_or_consume);
        assert_int_equal(consumed, threads / 2 * (ITEMS * (ITEMS + 1) / 2));
    }
}

/* The waiter sleeps with no timeout only once it has given up, and wants the lock back. */
static void notify_after_timeout(int waiter)
{
    UPL_MONITOR_SCOPE(&plain);
    await_sleep(waiter);
    upl_monitor_notify(&plain);
}

/* The lock is handed from this thread, the first waiter, to the second and then to the notifier. So
 * the first has timed out, but is still ahead in the queue, when the one notification comes. */
TEST(a_waiter_that_timed_out_does_not_swallow_a_notification)
{
    partner second, notifier;
    arrived = 0;
    upl_monitor_lock(&plain);
    partner_start_blocked(&second, wait_and_sign, 0);
    partner_start_blocked(&notifier, notify_after_timeout, gettid());
    let_a_millisecond_pass();
    assert_false(upl_monitor_wait_until(&plain, upl_now()));
    upl_monitor_unlock(&plain);
    partner_join(&notifier);
    partner_join(&second);
    assert_int_equal(arrived, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_excludes),
        cmocka_unit_test(a_recursive_one_is_free_after_as_many_unlocks),
        cmocka_unit_test(waiting_gives_up_every_level_and_restores_them),
        cmocka_unit_test(a_scope_unlocks_when_it_is_left),
        cmocka_unit_test(waiters_that_have_waited_a_millisecond_get_the_lock_next),
        cmocka_unit_test(notify_wakes_the_oldest_waiter_and_notify_all_the_rest),
        cmocka_unit_test(a_timed_wait_ends_at_its_deadline_holding_the_lock),
        cmocka_unit_test(no_wake_up_is_lost_among_timeouts),
        cmocka_unit_test(a_waiter_that_timed_out_does_not_swallow_a_notification),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
