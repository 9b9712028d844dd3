#include "net/lock.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/pending.h"
#include "base/status.h"
#include "net/network.h"
#include "observe/awaiting.h"

#include <errno.h>

/* Waiters nap during a long hold, for a share of it so far. Only a few poll: thousands would leave
 * a preempted holder no time to run. The others sleep until one of those has won. */
enum {
    NAP_NS = 100 * 1000,
    SHORTEST_NAP_NS = 30 * 1000,
    LONGEST_NAP_NS = 10 * 1000 * 1000,
    NAPS_IN_A_HOLD = 16,
    MOST_POLLERS = 4
};

UPL_IMPL_THREAD_LOCAL unsigned lock_depth;

void lock_init(network_lock *lock)
{
    sem_init(&lock->pollers, false, MOST_POLLERS);
}

/* Lending the transport */

bool lock_borrow_transport(network_lock *lock)
{
    if (!atomic_exchange_explicit(&lock->is_on_loan, false, memory_order_acquire))
        return false;
    sanitizer_acquire(&lock->is_on_loan);
    return true;
}

void lock_return_transport(network_lock *lock)
{
    sanitizer_release(&lock->is_on_loan);
    atomic_store_explicit(&lock->is_on_loan, true, memory_order_release);
}

static void take_transport_back(network_lock *lock)
{
    while (!lock_borrow_transport(lock))
        wait_nap(NAP_NS);
}

void lock_lend_transport(network_lock *lock)
{
    lock->lending_depth = lock_depth;
    lock_return_transport(lock);
}

void lock_reclaim_transport(network_lock *lock)
{
    take_transport_back(lock);
    lock->lending_depth = 0;
}

/* Acquiring */

static bool take(void *lock)
{
    return lock_try_if_free(lock);
}

static bool take_again(network_lock *lock)
{
    if (lock->is_closed)
        fatal("another host's memory was used after the final barrier; use it from exit handlers "
              "only if they were registered after upl_init");
    if (lock_depth == lock->lending_depth)
        take_transport_back(lock);
    return ++lock_depth;
}

static void nap(uint64_t least, uint64_t waited)
{
    wait_nap(smaller(larger(least, waited / NAPS_IN_A_HOLD), LONGEST_NAP_NS));
}

void lock_acquire_napping(network_lock *lock)
{
    for (uint64_t since = 0; !lock_try_if_free(lock);) {
        const uint64_t now = clock_now();
        since = since ? since : now;
        nap(SHORTEST_NAP_NS, now - since);
    }
}

/* Fails at the deadline, or once the lock is closed. */
static bool poll_until(network_lock *lock, uint64_t deadline)
{
    bool was_driving = wait_set_driving(false), taken;
    for (uint64_t since = 0, now; !(taken = wait_briefly(take, lock, deadline)) &&
                                  !lock->is_closed && (now = clock_now()) < deadline;) {
        since = since ? since : now;
        nap(NAP_NS, now - since);
    }
    wait_set_driving(was_driving);
    return taken;
}

bool lock_acquire_by(network_lock *lock, uint64_t deadline)
{
    return lock_depth > 0 ? take_again(lock) : poll_until(lock, deadline);
}

static void become_poller(network_lock *lock)
{
    DEFER_CANCELLATION();
    int callers_errno = errno;
    pending_pause();
    while (sem_wait(&lock->pollers) != 0) {}
    errno = callers_errno;
}

bool lock_acquire_if_open(network_lock *lock)
{
    if (lock_try(lock))
        return true;
    if (lock_depth > 0)
        return take_again(lock);
    become_poller(lock);
    bool taken = poll_until(lock, WAIT_FOREVER);
    sem_post(&lock->pollers);
    return taken;
}

static void acquire(network_lock *lock)
{
    while (!lock_acquire_if_open(lock))
        wait_nap(NS_PER_SECOND);
}

void lock_close(network_lock *lock)
{
    acquire(lock);
    lock->is_closed = true;
}

void net_lock(network *net)
{
    acquire(&net->lock);
}

void net_unlock(network *net)
{
    lock_release(&net->lock);
}

/* Events */

static wait_slot slot_of(network *net, lock_event event)
{
    return wait_slot_of(&net->events, (uintptr_t)event.object, event.number);
}

__attribute__((noinline)) static void wake_sleepers(network *net, lock_event event)
{
    progress_wake_sleeper(&net->progress);
    const wait_slot theirs = slot_of(net, event);
    wait_wake(theirs.event, theirs.channel);
}

void lock_signal(network *net, lock_event event)
{
    if (UPL_IMPL_UNLIKELY(net->lock.sleepers != 0 || net->progress.sleeper_needs_waking))
        wake_sleepers(net, event);
}

#define AWAITING_ANSWER()                                                                          \
    AWAITING(AWAITED_NETWORK, awaiting_describe_text, "for another host's answer")

ALWAYS_INLINE void await(network *net, lock_event event, wait_condition *holds, void *context)
{
    if ((wait_is_contended() && progress_sleep_until(net, holds, context)) ||
        UPL_IMPL_LIKELY(wait_patiently(holds, context)))
        return;
    const wait_slot own = slot_of(net, event);
    net->lock.sleepers++;
    wait_asleep(own.event, own.channel, holds, context, WAIT_FOREVER);
    net->lock.sleepers--;
}

/* The one that made a condition true has then finished with the waiter's objects. */
static void follow_holder(network *net)
{
    if (lock_acquire_if_open(&net->lock))
        net_unlock(net);
}

void lock_await(network *net, lock_event event, wait_condition *holds, void *context)
{
    AWAITING_ANSWER();
    lock_await_as_declared(net, event, holds, context);
}

void lock_await_as_declared(network *net, lock_event event, wait_condition *holds, void *context)
{
    await(net, event, holds, context);
    follow_holder(net);
}

typedef struct count_wait {
    const _Atomic uint64_t *count;
    uint64_t least;
} count_wait;

static bool is_reached(void *context)
{
    const count_wait *wanted = context;
    return *wanted->count >= wanted->least;
}

void lock_await_count(network *net, const _Atomic uint64_t *count, uint64_t least)
{
    AWAITING_ANSWER();
    await(net, (lock_event){count, least}, is_reached, &(count_wait){count, least});
    if (SANITIZER_NEEDS_TELLING) /* it sees the lock, but not the count */
        follow_holder(net);
}

void lock_count(network *net, _Atomic uint64_t *count)
{
    lock_signal(net, (lock_event){count, ++*count});
}
