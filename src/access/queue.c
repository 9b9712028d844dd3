/* A thread's own queue: making it, adding to it where the inline path cannot, and retiring it. */
#include "access/queue_list.h"

#include "access/completion.h"
#include "access/tracer.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static queue no_queue; /* never written */

UPL_IMPL_THREAD_LOCAL upl_impl_queue *upl_impl_own_queue = &no_queue.ring;

/* Returns the thread's queue, with room for an entry; or NULL if resources are short. Whoever
 * drains may overdraw the network's credit, so here the owner pays that back. */
static queue *make_room(void)
{
    queue *q = own_queue();
    if (q == &no_queue) {
        if (!completion_register_thread() || !(q = malloc(sizeof *q)))
            return NULL;
        memset(q, 0, offsetof(queue, ring.tags));
        q->limit = QUEUE_CAPACITY;
        upl_impl_own_queue = &q->ring;
    }
    if (queue_latest() == q->limit) {
        queue_drain();
        if (this_job.map.hosts > 1 && !is_network_closed(&this_job))
            net_pace(this_job.net);
        q->limit += QUEUE_CAPACITY;
    }
    return q;
}

/* A forked child's queue is its parent's. */
void queue_retire(void)
{
    queue *q = own_queue();
    if (q == &no_queue || !job_is_member(&this_job))
        return;
    queue_drain();
    if (is_network_closed(&this_job))
        return;
    queue_delist_own(&this_job.access->queues);
    upl_impl_own_queue = &no_queue.ring;
    free(q);
}

/* The thread that calls exit runs no key destructor. */
__attribute__((destructor)) static void retire_last_queue(void)
{
    queue_retire();
}

/* Non-blocking atomics */

upl_handle upl_impl_enqueue(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched)
{
    queue *q = make_room();
    if (!q) {
        net_order(this_job.net);
        const net_ticket ticket = drain_one(tag, target, a, b, fetched);
        return ticket ? completion_defer(ticket) : (upl_handle){0};
    }
    const uint64_t n = queue_latest();
    if (n >= q->next_sample)
        q->next_sample =
            this_job.tracer ? n + this_job.tracer->queue_sample(tag, target) : UINT64_MAX;
    q->ring.stop = smaller(q->limit, q->next_sample);
    return upl_impl_queue_add(tag, target, a, b, fetched);
}

/* Ordered operations */

static bool try_add_stamped(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched)
{
    queue *q = own_queue();
    const uint64_t n = queue_latest();
    if (n >= atomic_load_explicit(&q->stamped_stop, memory_order_relaxed))
        return false;
    q->stamps[n % QUEUE_CAPACITY] = clock_now();
    if (!upl_impl_queue_append(&q->ring, n, tag | TAG_STAMPED, target, a, b, fetched))
        queue_drain();
    return true;
}

bool queue_add_ordered_slowly(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched)
{
    queue *q = own_queue();
    if (q != &no_queue && !is_network_closed(&this_job) &&
        eager_try_send(&q->eager, queue_latest(), tag, target, a, b, fetched))
        return true;
    while (!try_add_stamped(tag, target, a, b, fetched) &&
           !upl_impl_queue_try_ordered(tag, target, a, b, fetched))
        if (is_network_closed(&this_job) || !make_room() ||
            !queue_make_ordered(&this_job.access->queues))
            return false;
    return true;
}
