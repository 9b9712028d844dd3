/* Operations that have been started but are not complete. Some are in the network's batches. The
 * others are the non-blocking atomics of throughput domains on this host: each thread gathers a
 * batch, prefetches all its targets, and then does them in the order in which they came. */
#ifndef GLOBAL_QUEUE_H
#define GLOBAL_QUEUE_H

#include "base/pending.h"

#include <upland/impl/dispatch.h>

enum { QUEUE_CAPACITY = 128 };

typedef struct queue_entry {
    void *word;
    void *fetched;
    uint64_t a;
    uint64_t b;
    upl_impl_request request;
} queue_entry;

/* For the library's own use of upl_impl_enqueue. It marks the entry as blocking, which one from the
 * inline path never is, so that a tap can tell that it has seen the operation already. */
static inline upl_handle queue_add(upl_impl_request request, void *word,
                                   const upl_impl_value operands[2], void *fetched)
{
    request.completion = UPL_BLOCKING;
    return upl_impl_enqueue(request, word, operands[0].bits, operands[1].bits, fetched);
}

static inline bool queue_entry_is_from_inline(const queue_entry *entry)
{
    return entry->request.completion != UPL_BLOCKING;
}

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
