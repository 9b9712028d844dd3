#include "access/queue_list.h"

#include "base/clock.h"
#include "base/fence.h"

#include <stdlib.h>

static bool is_listed(const queue *q)
{
    return __atomic_load_n(&q->ring.is_listed, __ATOMIC_RELAXED);
}

static void set_listed(queue *q, bool listed)
{
    __atomic_store_n(&q->ring.is_listed, listed, __ATOMIC_RELAXED);
}

static void set_stops(queue *q, uint64_t unstamped, uint64_t stamped)
{
    __atomic_store_n(&q->ring.ordered_stop, unstamped, __ATOMIC_RELAXED);
    atomic_store_explicit(&q->stamped_stop, stamped, memory_order_relaxed);
}

/* Draining */

static void drain_below(queue *q, uint64_t end)
{
    if (q->done >= end)
        return;
    queue_acquire(&q->lock);
    const uint64_t done = atomic_load_explicit(&q->done, memory_order_relaxed);
    if (done < end) {
        drain_entries(&q->space, &q->ring, done % QUEUE_CAPACITY, end - done);
        atomic_store_explicit(&q->done, end, memory_order_release);
    }
    ticket_release(&q->lock);
}

/* With the list's lock. */
static void drain_in_order(queue_list *list, queue *q)
{
    const uint64_t end = started_in(q);
    if (q->done >= end)
        return;
    queue *sole = list->sole;
    if (sole)
        drain_below(sole, started_in(sole));
    else if (list->ordered > 0)
        queues_merge(list);
    drain_below(q, end);
}

/* If another queue has an ordered entry that happened before one of the caller's, then it was made
 * ordered before that, and the caller sees so without the lock. */
static void drain_own(queue_list *list)
{
    queue *q = own_queue();
    const uint64_t end = started_in(q);
    if (q->done >= end || list->ordered == 0 || list->sole == q || is_network_closed(&this_job)) {
        drain_below(q, end);
    } else {
        queue_acquire(&list->lock);
        drain_in_order(list, q);
        ticket_release(&list->lock);
    }
    upl_impl_queued = 0;
}

void upl_impl_drain(void)
{
    drain_own(&this_job.access->queues);
}

/* The list. While it has any queue, it holds one count of pending_raise, and the network's timer
 * runs. These three need its lock, and the last a queue that is drained. */

static void link_queue(queue_list *list, queue *q)
{
    q->previous = NULL;
    q->next = list->first;
    q->done_at_timer = q->done;
    if (q->next)
        q->next->previous = q;
    else
        pending_raise();
    list->first = q;
    list->count++;
    set_listed(q, true);
    if (!q->next && this_job.map.hosts > 1)
        net_arm_timer(this_job.net);
}

static void set_ordered(queue_list *list, queue *q, bool is_ordered)
{
    if (q->is_ordered == is_ordered)
        return;
    q->is_ordered = is_ordered;
    const size_t count = is_ordered ? ++list->ordered : --list->ordered;
    queue *sole = count == 1 ? list->first : NULL;
    while (sole && !sole->is_ordered)
        sole = sole->next;
    list->sole = sole;
}

static void unlink_queue(queue_list *list, queue *q)
{
    set_listed(q, false);
    set_stops(q, 0, 0);
    set_ordered(list, q, false);
    if (q->next)
        q->next->previous = q->previous;
    if (q->previous)
        q->previous->next = q->next;
    else
        list->first = q->next;
    if (--list->count == 0)
        pending_lower();
}

void upl_impl_enlist(void)
{
    queue_list *list = &this_job.access->queues;
    if (is_network_closed(&this_job)) {
        drain_own(list);
        return;
    }
    queue_acquire(&list->lock);
    if (!is_listed(own_queue()))
        link_queue(list, own_queue());
    ticket_release(&list->lock);
}

static bool can_merge(queue_list *list)
{
    if (!list->merged && list->has_fine_clock)
        list->merged = malloc(sizeof *list->merged);
    return list->merged;
}

bool queue_make_ordered(queue_list *list)
{
    queue *q = own_queue();
    queue_acquire(&list->lock);
    queue *sole = list->sole;
    const bool is_alone = list->ordered == 0 || sole == q;
    const bool is_granted = !list->cannot_fence && (is_alone || can_merge(list));
    if (is_granted) {
        if (!is_listed(q))
            link_queue(list, q);
        if (sole && sole != q)
            set_stops(sole, 0, 0);
        set_ordered(list, q, true);
        set_stops(q, is_alone ? q->limit : 0, is_alone ? 0 : q->limit);
    }
    ticket_release(&list->lock);
    return is_granted;
}

void queue_delist_own(queue_list *list)
{
    queue_acquire(&list->lock);
    if (is_listed(own_queue()))
        unlink_queue(list, own_queue());
    ticket_release(&list->lock);
}

void queue_complete_own(queue_list *list)
{
    drain_own(list);
    if (is_listed(own_queue()) && !is_network_closed(&this_job))
        queue_delist_own(list);
}

/* With the lock. A queue that is found empty is to leave, so an idle thread costs later calls
 * nothing. Where membarrier is refused, it stays until its own thread completes. */
static void mark_idle_queues(queue_list *list)
{
    bool some_leave = false;
    for (queue *q = list->first; q && !list->cannot_fence; q = q->next) {
        if (q != own_queue() && q->done == started_in(q)) {
            set_stops(q, 0, 0);
            set_listed(q, false);
            some_leave = true;
        }
    }
    list->cannot_fence |= some_leave && !(fence_register() && fence_all_threads());
    for (queue *q = list->first; q && list->cannot_fence; q = q->next)
        set_listed(q, true);
}

/* The timer leaves alone a queue that has filled since it last came: its owner will drain it. */
static void sweep(queue_list *list, bool is_timer)
{
    queue_acquire(&list->lock);
    mark_idle_queues(list);
    for (queue *q = list->first; q; q = q->next) {
        const uint64_t started = started_in(q);
        if (is_timer && q->is_ordered && q->done < started &&
            eager_note_timer(&q->eager, started - q->done_at_timer))
            set_stops(q, 0, 0); /* so that its next operation asks */
        if (!is_timer || !is_listed(q) || q->done - q->done_at_timer < QUEUE_CAPACITY)
            drain_in_order(list, q);
        if (is_timer)
            q->done_at_timer = q->done;
        if (!is_listed(q))
            unlink_queue(list, q);
    }
    ticket_release(&list->lock);
}

void queue_complete_others(queue_list *list)
{
    if (list->count > 0 && !is_network_closed(&this_job))
        sweep(list, false);
}

/* The network's calls */

/* Order needs only the caller's queue and the ordered ones drained. But syncing a record's handle
 * completes all that its rank began earlier, so every queue is. */
static void precede_record(void *context)
{
    queue_list *list = context;
    if (list->count == 0 || is_network_closed(&this_job))
        return;
    queue_acquire(&list->lock);
    for (queue *q = list->first; q; q = q->next)
        drain_in_order(list, q);
    ticket_release(&list->lock);
}

void queue_drain_others(queue_list *list)
{
    if (list->count > (size_t)is_listed(own_queue()))
        precede_record(list);
}

static void flush_own(void *list)
{
    eager_note_wait(&own_queue()->eager);
    if (is_listed(own_queue()))
        queue_complete_own(list);
}

static bool flush_all(void *context)
{
    queue_list *list = context;
    if (list->count > 0)
        sweep(list, true);
    return list->count > 0;
}

/* If even one thread never reads the same time twice, a stamp is later than any that happened
 * before it. Across cores the kernel promises only that it is no earlier. */
static bool is_clock_fine(void)
{
    enum { READINGS = 64 };
    uint64_t readings[READINGS];
    for (size_t i = 0; i < READINGS; i++)
        readings[i] = clock_now();
    for (size_t i = 1; i < READINGS; i++)
        if (readings[i] == readings[i - 1])
            return false;
    return true;
}

void queues_start(job_state *job)
{
    queue_list *list = &job->access->queues;
    if (job->map.hosts == 1)
        return;
    list->cannot_fence = !fence_register(); /* now, since the first time is slow */
    list->has_fine_clock = is_clock_fine();
    list->source = (net_source){precede_record, flush_own, flush_all, .context = list};
    net_add_source(job->net, &list->source);
}
