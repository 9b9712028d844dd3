/* Sending a thread's ordered operations at once, where its queue would only delay them. Two habits
 * show that. Either is a guess, which changes when an operation leaves and nothing else.
 *
 *   - The thread completes each operation before its next. There is nothing to batch, and a queue
 *     would keep the network's timer running.
 *   - It writes a flag and then spins on its own memory, with no call that would send the write.
 *     When the timer finds only a few entries, it grants that the next few go at once, and twice as
 *     many each time in a row. So a stream that follows loses less than was gained. */
#ifndef ACCESS_EAGER_H
#define ACCESS_EAGER_H

#include "net/net.h"

/* Zeroed is valid. */
typedef struct eager_state {
    /* The thread's own, as of its latest operation that found nothing incomplete. */
    uint64_t started; /* its queue's entries */
    net_ticket ticket;
    uint64_t streak; /* of such operations, each all that the rank issued before the next */

    atomic_uint granted, left; /* the timer writes them too; they are hints, so relaxed */
} eager_state;

/* Returns whether it sent the operation, which the thread would otherwise add to the `started`
 * entries of its queue. The network is open. */
bool eager_try_send(eager_state *self, uint64_t started, uint32_t tag, void *target, uint64_t a,
                    uint64_t b, void *fetched);

/* The timer must drain the queue, which has had so many entries since it last came. Returns
 * whether it granted any. */
bool eager_note_timer(eager_state *self, uint64_t entries);

static inline void eager_grant(eager_state *self, unsigned count)
{
    atomic_store_explicit(&self->granted, count, memory_order_relaxed);
    atomic_store_explicit(&self->left, count, memory_order_relaxed);
}

/* The thread waits in a call, which sends what it has queued. */
static inline void eager_note_wait(eager_state *self)
{
    if (UPL_IMPL_UNLIKELY(atomic_load_explicit(&self->granted, memory_order_relaxed) != 0))
        eager_grant(self, 0);
}

#endif
