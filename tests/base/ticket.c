/* The library's own locks may be wanted in the middle of a declared wait, as when it drains the
 * thread's queue before sleeping. That wait's subject may then take the same lock to describe
 * itself, or give up the sleep. */
#include "base/ticket.h"
#include "support/threads.h"

static ticket_lock lock;
static atomic_int observed_sleeps;

static bool count_and_sleep(const futex_wait *futex, uint64_t deadline)
{
    observed_sleeps++;
    return wait_on_futex(futex, deadline);
}

static void acquire_during_a_wait(int unused)
{
    (void)unused;
    const wait_subject subject = {count_and_sleep};
    wait_current = &subject;
    ticket_acquire(&lock);
    ticket_release(&lock);
    assert_ptr_equal(wait_current, &subject);
    wait_current = NULL;
}

TEST(waiting_for_a_lock_is_no_part_of_the_threads_declared_wait)
{
    partner waiter;
    ticket_acquire(&lock);
    partner_start_blocked(&waiter, acquire_during_a_wait, 0);
    ticket_release(&lock);
    partner_join(&waiter);
    assert_int_equal(observed_sleeps, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_for_a_lock_is_no_part_of_the_threads_declared_wait),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
