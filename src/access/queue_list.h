/* How queues pass between threads; for the queue's own files. tests/models/queue.pml checks this.
 *
 * No entry is forgotten. A queue that may have entries is in the job's list, where completing calls
 * and the network's timer find it. An owner adds an entry and then reads `is_listed`; a thread that
 * delists another's queue clears `is_listed` and then looks for entries. One must see the other,
 * which takes a fence on both sides. The second side is rare, and pays for both with membarrier(2).
 * An owner that finds its queue delisted lists it again, or drains it, before its call returns.
 *
 * Ordered entries keep their order, though threads synchronise in ways that Upland cannot see:
 *
 *   - A queue must be made *ordered* to take them. While only one is, its entries need no more.
 *     When a second joins, the first loses that right, and all stamp theirs with the monotonic
 *     clock. An entry with no stamp was begun before its thread saw that, so no stamped one
 *     happened before it. The ordered queues are drained together, merged by stamp (merge.c).
 *   - Whatever else goes to the network, a record or another queue's entry, is first issued, then
 *     has the ordered queues drained, and then goes. So it follows what happened before it.
 *
 * Locks are taken in the order: the list's, queues', the network's. Only the holder of the first
 * takes more than one queue's. */
#ifndef ACCESS_QUEUE_LIST_H
#define ACCESS_QUEUE_LIST_H

#include "access/drain.h"
#include "access/eager.h"
#include "job/job.h"

/* done <= started <= limit <= done + QUEUE_CAPACITY, and `limit` is a multiple of the capacity. So
 * the entries that are left to drain never wrap around. */
typedef struct queue {
    /* The owner's. */
    uint64_t limit;
    uint64_t next_sample; /* the entry that a tracer is to be shown */

    eager_state eager;

    /* Guarded by the list's lock, as are writes to the ring's `is_listed` and `ordered_stop`. */
    _Atomic uint64_t stamped_stop; /* as `ordered_stop`, for entries with stamps */
    bool is_ordered;
    uint64_t done_at_timer;
    struct queue *next, *previous;
    struct {
        uint64_t next, least, most; /* it takes all below `least`, and none from `most` */
        uint64_t stamp;             /* that decides when `next` goes */
        uint64_t stamped;           /* the entry that has it */
    } merge;

    ticket_lock lock;      /* guards draining */
    _Atomic uint64_t done; /* releases the results of entries below it, and their places */

    upl_impl_queue ring;
    uint64_t stamps[QUEUE_CAPACITY];
    drain_space space;
} queue;

typedef struct merged_queue {
    upl_impl_queue ring;
    drain_space space;
} merged_queue;

static inline queue *own_queue(void)
{
    return (queue *)((char *)upl_impl_own_queue - offsetof(queue, ring));
}

static inline uint64_t started_in(const queue *q)
{
    return __atomic_load_n(&q->ring.started, __ATOMIC_ACQUIRE);
}

/* Another thread may then be stuck at the network's lock for good, holding any of ours. */
static inline bool is_network_closed(const job_state *job)
{
    return job->map.hosts > 1 && job->is_past_final_barrier;
}

/* For both kinds of lock. A wait that drives the network drains its thread's queue, so one that is
 * in line for these must not. */
static inline void queue_acquire(ticket_lock *lock)
{
    if (ticket_try_acquire(lock))
        return;
    const bool was_driving = wait_set_driving(false);
    ticket_acquire(lock);
    wait_set_driving(was_driving);
}

/* Raises one of the calling thread's two stops for ordered entries to its limit, unless it cannot
 * have them at all. Another thread may lower it again at any time. */
bool queue_make_ordered(queue_list *list);

/* Takes the calling thread's queue, which is drained, off the list. After that no other thread is
 * looking at it. */
void queue_delist_own(queue_list *list);

/* With the list's lock: drains the ordered queues of all that they had at the call. */
void queues_merge(queue_list *list);

#endif
