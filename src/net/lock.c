#include "net/lock.h"

#include "base/clock.h"
#include "base/status.h"
#include "observe/awaiting.h"

/* Releasing wakes nobody, so after a long hold, such as for another host's allocation, waiters nap.
 */
enum { NAP_NS = 100 * 1000 };

atomic_bool lock_is_taken;
UPL_IMPL_THREAD_LOCAL unsigned lock_depth;
wait_event lock_news;

unsigned lock_lending_depth;

static atomic_bool is_closed;
static atomic_bool wire_is_on_offer;

bool lock_borrow_wire(void)
{
    if (!atomic_exchange_explicit(&wire_is_on_offer, false, memory_order_acquire))
        return false;
    sanitizer_acquire(&wire_is_on_offer);
    return true;
}

void lock_return_wire(void)
{
    sanitizer_release(&wire_is_on_offer);
    atomic_store_explicit(&wire_is_on_offer, true, memory_order_release);
}

static void take_wire_back(void)
{
    while (!lock_borrow_wire())
        wait_nap(NAP_NS);
}

void lock_lend_wire(void)
{
    lock_lending_depth = lock_depth;
    lock_return_wire();
}

void lock_reclaim_wire(void)
{
    take_wire_back();
    lock_lending_depth = 0;
}

void lock_close(void)
{
    net_lock();
    is_closed = true;
}

static bool take(void *unused)
{
    (void)unused;
    return !atomic_load_explicit(&lock_is_taken, memory_order_relaxed) && lock_try();
}

bool lock_acquire_by(uint64_t deadline)
{
    if (lock_depth > 0 && is_closed)
        fatal("another host's memory was used after the final barrier; use it from exit handlers "
              "only if they were registered after upl_init");
    if (lock_depth > 0) {
        if (lock_depth == lock_lending_depth)
            take_wire_back();
        return ++lock_depth;
    }
    bool was_driving = wait_set_driving(false), taken;
    while (!(taken = wait_briefly(take, NULL, deadline)) && clock_now() < deadline)
        wait_nap(NAP_NS);
    wait_set_driving(was_driving);
    return taken;
}

bool lock_acquire_if_open(void)
{
    while (!lock_try() && !lock_acquire_by(clock_now() + NAP_NS))
        if (is_closed)
            return false;
    return true;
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
    AWAITING(AWAITED_NETWORK, awaiting_look_at_text, "for another host's answer");
    if (wait_is_contended() && progress_sleep_until(holds, context))
        return;
    wait_until(&lock_news, WAIT_ALL_CHANNELS, holds, context);
    /* This orders the caller after the thread that made it true, for ThreadSanitizer. */
    if (lock_acquire_if_open())
        net_unlock();
}
