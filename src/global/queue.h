/* Operations that have been started but are not complete. Some are in the network's batches. The
 * others are the non-blocking atomics of throughput domains on this host: each thread gathers a
 * batch, prefetches all its targets, and then does them in the order in which they came. */
#ifndef GLOBAL_QUEUE_H
#define GLOBAL_QUEUE_H

#include "base/pending.h"

#include <upland/impl/dispatch.h>

/* Completes the calling thread's queue, and leaves its operations on other hosts alone. */
void queue_drain(void);

static inline void queue_drain_if_needed(void)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_queued))
        queue_drain();
}

/* Completes every thread's queue. */
void queue_drain_all(void);

/* The duty behind pending_complete. */
void queue_complete_thread(void);

/* Completes the operations that any of this rank's threads started before this call. */
void queue_complete_rank(void);

#endif
