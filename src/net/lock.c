#include "net/lock.h"

#include "base/clock.h"

/* Releasing wakes nobody, so after a long hold, such as for another host's allocation, waiters nap.
 */
enum { NAP_NS = 100 * 1000 };

atomic_bool lock_is_taken;
UPL_IMPL_THREAD_LOCAL unsigned lock_depth;
wait_event lock_news;

static bool take(void *unused)
{
    (void)unused;
    return !atomic_load_explicit(&lock_is_taken, memory_order_relaxed) && lock_try();
}

bool lock_acquire_by(uint64_t deadline)
{
    if (lock_depth > 0)
        return ++lock_depth;
    bool was_driving = wait_set_driving(false), taken;
    while (!(taken = wait_briefly(take, NULL, deadline)) && clock_now() < deadline)
        wait_nap(NAP_NS);
    wait_set_driving(was_driving);
    return taken;
}

void net_lock(void)
{
    if (!lock_try())
        lock_acquire_by(WAIT_FOREVER);
}

void net_unlock(void)
{
    lock_release();
}

void lock_await(wait_condition *holds, void *context)
{
    wait_until(&lock_news, WAIT_ALL_CHANNELS, holds, context);
    net_lock(); /* orders the caller after the thread that made it true, for ThreadSanitizer */
    net_unlock();
}
