/* The network's lock, and waiting for what its holders do.
 *
 * It is taken for every record, so it costs one atomic instruction: releasing wakes nobody, and
 * those who want it poll.
 *
 * Nothing bounds the time that a batch's handlers take, and meanwhile pings must be answered. So
 * the holder lends the transport, as a second lock that it otherwise holds with the first. A
 * handler that sends takes the first lock again, and so takes the transport back until it has sent.
 * A thread therefore uses the transport only while it has cleared `is_on_loan`, or holds the lock
 * and has lent nothing. */
#ifndef NET_LOCK_H
#define NET_LOCK_H

#include "base/sanitizer.h"
#include "base/wait.h"
#include "net/net.h"

#include <semaphore.h>

typedef struct network_lock {
    atomic_bool is_taken;   /* acquired and released */
    atomic_bool is_on_loan; /* likewise, but true when free: the transport may be borrowed */
    atomic_bool is_closed;  /* set once, by a holder that never releases */
    unsigned lending_depth; /* the holder's: its `lock_depth` when it lent the transport, or 0 */
    sem_t pollers;          /* bounds the threads that poll */
    atomic_uint sleepers;   /* in lock_await; seq_cst, as an event's count is (base/wait.h) */
} network_lock;

/* How many times the calling thread holds it. */
extern UPL_IMPL_THREAD_LOCAL unsigned lock_depth;

void lock_init(network_lock *lock);

/* The holder's calls, and then the borrower's. */
void lock_lend_transport(network_lock *lock);
void lock_reclaim_transport(network_lock *lock);
bool lock_borrow_transport(network_lock *lock); /* fails unless it is to be had */
void lock_return_transport(network_lock *lock);

/* Fails if the caller holds it already. */
static inline bool lock_try(network_lock *lock)
{
    if (atomic_exchange_explicit(&lock->is_taken, true, memory_order_acquire))
        return false;
    sanitizer_acquire(&lock->is_taken);
    lock_depth = 1;
    return true;
}

/* The same, but leaves the holder its cache line. */
static inline bool lock_try_if_free(network_lock *lock)
{
    return !atomic_load_explicit(&lock->is_taken, memory_order_relaxed) && lock_try(lock);
}

/* Fails unless the caller holds it already, and the transport with it. */
static inline bool lock_try_again(const network_lock *lock)
{
    return lock_depth > 0 && lock->lending_depth == 0 &&
           !atomic_load_explicit(&lock->is_closed, memory_order_relaxed) && ++lock_depth;
}

static inline void lock_release(network_lock *lock)
{
    if (--lock_depth == 0) {
        sanitizer_release(&lock->is_taken);
        atomic_store_explicit(&lock->is_taken, false, memory_order_release);
    } else if (UPL_IMPL_UNLIKELY(lock_depth == lock->lending_depth)) {
        lock_return_transport(lock);
    }
}

/* Returns false at the deadline. */
bool lock_acquire_by(network_lock *lock, uint64_t deadline);

/* Returns false once another thread has closed it. */
bool lock_acquire_if_open(network_lock *lock);

/* For the progress thread. If it yielded to a holder that then went on to compute, it would lose
 * its core for a whole time slice; a sleeper is woken ahead of that one. */
void lock_acquire_napping(network_lock *lock);

/* Takes it for good. Other threads that want it wait for the process's end; this one ends the job.
 */
void lock_close(network_lock *lock);

/* What a thread waits for: the `number`th event of some object. Events may share a place to sleep,
 * but an object's consecutive ones do not, so an answer wakes few of however many threads wait. */
typedef struct lock_event {
    const void *object;
    uint64_t number;
} lock_event;

/* Without the lock: waits for a condition that a holder makes true, with a seq_cst write, and then
 * signals. */
void lock_await(network *net, lock_event event, wait_condition *holds, void *context);
void lock_signal(network *net, lock_event event);

/* The same, for a caller that has said what it waits for (observe/awaiting.h). */
void lock_await_as_declared(network *net, lock_event event, wait_condition *holds, void *context);

/* The same, for a count to reach `least`, and for adding 1 to it. The event is the count's address
 * and its value. */
void lock_await_count(network *net, const _Atomic uint64_t *count, uint64_t least);
void lock_count(network *net, _Atomic uint64_t *count);

#endif
