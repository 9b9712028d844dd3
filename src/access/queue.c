/* A thread's own queue: making it, adding to it where the inline path cannot, and retiring it. */
#include "access/queue_list.h"

#include "access/completion.h"
#include "access/run.h"
#include "access/tracer.h"
#include "base/clock.h"
#include "memory/window.h"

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

/* A thread that completes each operation before its next has nothing to batch. A queue would only
 * delay them, and keep the network's timer running. */
static bool expects_no_company(queue *q)
{
    enum { LONG_STREAK = 8 };
    if (q == &no_queue || upl_impl_is_incomplete() || is_network_closed(&this_job))
        return false;
    const uint64_t started = queue_latest(), was_queued = q->lone.streak < LONG_STREAK;
    const net_ticket ticket = net_latest(this_job.net);
    const bool was_alone = started == q->lone.started + was_queued && ticket == q->lone.ticket + 1;
    q->lone.started = started;
    q->lone.ticket = ticket;
    q->lone.streak = was_alone ? q->lone.streak + 1 : 0;
    return q->lone.streak >= LONG_STREAK;
}

static void send_at_once(uint32_t tag, void *target, const upl_impl_value operands[2],
                         void *fetched)
{
    const upl_impl_request request = {.op = tag_op(tag), .type = (uint8_t)tag_type(tag)};
    completion_defer_implicit(this_job.access,
                              run_send_one(this_job.net, request, far_pointer((uintptr_t)target),
                                           operands, fetched, NET_SEND));
}

bool queue_add_ordered_slowly(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched)
{
    if (expects_no_company(own_queue())) {
        send_at_once(tag, target, (const upl_impl_value[]){{a}, {b}}, fetched);
        return true;
    }
    while (!try_add_stamped(tag, target, a, b, fetched) &&
           !upl_impl_queue_try_ordered(tag, target, a, b, fetched))
        if (is_network_closed(&this_job) || !make_room() ||
            !queue_make_ordered(&this_job.access->queues))
            return false;
    return true;
}
