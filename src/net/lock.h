/* The network's lock. It is taken for every record, so it costs one atomic instruction. */
#ifndef NET_LOCK_H
#define NET_LOCK_H

#include "base/sanitizer.h"
#include "base/wait.h"
#include "net/net.h"

extern atomic_bool lock_is_taken;
extern UPL_IMPL_THREAD_LOCAL unsigned lock_depth;

/* Between the first two calls the holder leaves the wire and the peers' links to one borrower,
 * except while it has taken the lock again, as it does to send a note. */
void lock_lend_wire(void);
void lock_reclaim_wire(void);
bool lock_borrow_wire(void); /* fails unless it is on offer */
void lock_return_wire(void);

/* The holder's `lock_depth` when it lent the wire, or 0. */
extern unsigned lock_lending_depth;

/* Fails if the caller holds it already. */
static inline bool lock_try(void)
{
    if (atomic_exchange_explicit(&lock_is_taken, true, memory_order_acquire))
        return false;
    sanitizer_acquire(&lock_is_taken);
    lock_depth = 1;
    return true;
}

static inline void lock_release(void)
{
    if (--lock_depth > 0) {
        if (UPL_IMPL_UNLIKELY(lock_depth == lock_lending_depth))
            lock_return_wire();
        return;
    }
    sanitizer_release(&lock_is_taken);
    atomic_store_explicit(&lock_is_taken, false, memory_order_release);
}

/* Returns false at the deadline. */
bool lock_acquire_by(uint64_t deadline);

/* Takes it for good. Other threads that want it wait for the process's end; this one ends the job.
 */
void lock_close(void);

/* Returns false once another thread has closed it. */
bool lock_acquire_if_open(void);

/* What a thread waits for: the `number`th event of some object. Topics may share a place to sleep,
 * but an object's consecutive ones do not, so an answer wakes few of however many threads wait. */
typedef struct lock_topic {
    const void *object;
    uint64_t number;
} lock_topic;

/* Without the lock: waits for a condition that its holders make true, and then announce. */
void lock_await(lock_topic topic, wait_condition *holds, void *context);
void lock_announce(lock_topic topic);

#endif
