/* Each thread's queue of relaxed operations on numbers, to which it adds with no lock and no atomic
 * instruction. It takes two kinds:
 *
 *     non-blocking atomics, on any host's memory, which are ordered only within their thread;
 *     *ordered* operations, on another host's, which also follow those of other threads that happen
 *     before them: blocking ones that return nothing, and small transfers.
 *
 * Any thread may drain it (access/drain.h). */
#ifndef ACCESS_QUEUE_H
#define ACCESS_QUEUE_H

#include "access/access.h"
#include "base/pending.h"

#include <upland/impl/queue.h>

enum { QUEUE_CAPACITY = UPL_IMPL_QUEUE_CAPACITY };

/* The library's own entries have this in their tags: a tracer has seen them already. */
enum { TAG_TRACED = UPL_IMPL_TAG_FETCHES << 1 };

static inline upl_op tag_op(uint32_t tag)
{
    return (upl_op)(uint16_t)tag;
}

static inline upl_type tag_type(uint32_t tag)
{
    return (upl_type)(uint8_t)(tag >> UPL_IMPL_TAG_TYPE_AT);
}

/* Before the network starts. */
void queues_start(job_state *job);

/* For the library's own use of upl_impl_queue_add. */
upl_handle queue_add(upl_impl_request request, void *target, uint64_t a, uint64_t b, void *fetched);

/* Adds an ordered operation on a far address. If it returns false, the caller must make
 * a record of it instead. */
bool queue_add_ordered(upl_impl_request request, void *target, uint64_t a, uint64_t b,
                       void *fetched);

/* Performs the calling thread's entries for this host, and hands the rest to the network. */
void queue_drain(void);

/* For an access to this host's memory, which follows the thread's non-blocking atomics. */
static inline void queue_drain_if_needed(void)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_queued))
        queue_drain();
}

/* The handle of the calling thread's latest entry. */
static inline uint64_t queue_latest(void)
{
    return __atomic_load_n(&upl_impl_own_queue->started, __ATOMIC_RELAXED);
}

/* Together these drain every thread's entries, and give up the queues' part in completion.h. */
void queue_complete_own(queue_list *list);
void queue_complete_others(queue_list *list);

/* For a thread that is exiting. */
void queue_retire(void);

#endif
