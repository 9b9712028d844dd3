/* How queues pass between threads. tests/models/queue.pml checks this.
 *
 * No entry is forgotten. A queue that may have entries is in the job's list, where completing calls
 * and the network's timer find it. An owner adds an entry and then reads `is_listed`; a thread that
 * delists another's queue clears `is_listed` and then looks for entries. One must see the other,
 * which takes a fence on both sides. The second side is rare, and pays for both with membarrier(2).
 *
 * Ordered operations keep their order, though threads synchronise in ways that Upland cannot see.
 * Only one queue at a time may take them: the list's `holder`. Whatever else goes to the network,
 * a record or another queue's entries, is first issued, then has the holder drained, and then goes.
 * So it follows every ordered entry that happened before it. Those that it happens before come
 * later anyway, unless it is a non-blocking atomic, which promises them nothing.
 *
 * A thread that wants to add an ordered entry while another's queue holds the right revokes that,
 * and both make records for a while, under the network's lock. The revoked owner may be about to
 * add one more, so its queue stays the holder until that owner lets go, or it is delisted. In that
 * case the owner finds so after adding, and drains the entry before its call returns.
 *
 * Locks are taken in the order: the list's, a queue's, the network's. */
#include "access/queue.h"

#include "access/completion.h"
#include "access/drain.h"
#include "access/tracer.h"
#include "base/fence.h"
#include "job/job.h"

#include <stdlib.h>
#include <string.h>

/* How many ordered operations a thread sends as records, after it has met another's. */
enum { CONTENDED_OPERATIONS = 1024 };

/* done <= started <= limit <= done + QUEUE_CAPACITY, and `limit` is a multiple of the capacity. So
 * the entries that are left to drain never wrap around. */
typedef struct queue {
    /* The owner's. */
    uint64_t limit;
    uint64_t next_sample; /* the entry that a tracer is to be shown */
    unsigned backoff;     /* ordered operations that are still to be records */

    /* Guarded by the list's lock, as are writes to `is_listed`. */
    _Atomic uint64_t ordered_stop; /* as `stop`; 0 unless it is the holder, and not revoked */
    uint64_t done_at_timer;
    struct queue *next, *previous;

    ticket_lock lock;      /* guards draining */
    _Atomic uint64_t done; /* releases the results of entries below it, and their places */

    upl_impl_queue ring;
    drain_space space;
} queue;

static queue no_queue; /* never written */

UPL_IMPL_THREAD_LOCAL upl_impl_queue *upl_impl_own_queue = &no_queue.ring;

static queue *own_queue(void)
{
    return (queue *)((char *)upl_impl_own_queue - offsetof(queue, ring));
}

static uint64_t started_in(const queue *q)
{
    return __atomic_load_n(&q->ring.started, __ATOMIC_ACQUIRE);
}

static bool is_listed(const queue *q)
{
    return __atomic_load_n(&q->ring.is_listed, __ATOMIC_RELAXED);
}

static void set_listed(queue *q, bool listed)
{
    __atomic_store_n(&q->ring.is_listed, listed, __ATOMIC_RELAXED);
}

static bool has_network(void)
{
    return this_job.map.hosts > 1;
}

/* Another thread may then be stuck at the network's lock for good, holding any of ours. */
static bool is_network_closed(void)
{
    return has_network() && this_job.is_past_final_barrier;
}

/* A wait that drives the network drains its thread's queue, so it must not be in line for these. */
static void acquire(ticket_lock *lock)
{
    if (ticket_try_acquire(lock))
        return;
    const bool was_driving = wait_set_driving(false);
    ticket_acquire(lock);
    wait_set_driving(was_driving);
}

/* Draining */

static void drain_below(queue *q, uint64_t end)
{
    if (q->done >= end)
        return;
    acquire(&q->lock);
    const uint64_t done = atomic_load_explicit(&q->done, memory_order_relaxed);
    if (done < end) {
        const size_t first = done % QUEUE_CAPACITY, count = end - done;
        if (UPL_IMPL_UNLIKELY(this_job.tracer))
            this_job.tracer->queue_drains(&q->ring, first, count);
        const net_ticket ticket = drain_entries(&q->space, &q->ring, first, count);
        if (ticket != 0)
            completion_defer_implicit(this_job.access, ticket);
        atomic_store_explicit(&q->done, end, memory_order_release);
    }
    ticket_release(&q->lock);
}

/* With the list's lock. */
static void drain_after_holder(queue_list *list, queue *q)
{
    const uint64_t end = started_in(q);
    queue *holder = list->holder;
    if (holder && holder != q && q->done < end)
        drain_below(holder, started_in(holder));
    drain_below(q, end);
}

static void drain_own(queue_list *list)
{
    queue *q = own_queue(), *holder = list->holder;
    if (holder && holder != q && q->done < started_in(q) && !is_network_closed()) {
        acquire(&list->lock);
        if ((holder = list->holder))
            drain_below(holder, started_in(holder));
        ticket_release(&list->lock);
    }
    drain_below(q, started_in(q));
    upl_impl_queued = 0;
}

void queue_drain(void)
{
    drain_own(&this_job.access->queues);
}

/* The list. While it has any queue, it holds one count of pending_raise, and the network's timer
 * runs. These two need its lock, and the second a queue that is drained. */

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
    if (!q->next && has_network())
        net_arm_timer(this_job.net);
}

static void unlink_queue(queue_list *list, queue *q)
{
    set_listed(q, false);
    atomic_store_explicit(&q->ordered_stop, 0, memory_order_relaxed);
    if (list->holder == q)
        list->holder = NULL;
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
    if (is_network_closed()) {
        drain_own(list);
        return;
    }
    acquire(&list->lock);
    if (!is_listed(own_queue()))
        link_queue(list, own_queue());
    ticket_release(&list->lock);
}

/* The lock also waits for any thread that is still looking at the queue. */
static void delist_own(queue_list *list)
{
    acquire(&list->lock);
    if (is_listed(own_queue()))
        unlink_queue(list, own_queue());
    ticket_release(&list->lock);
}

void queue_complete_own(queue_list *list)
{
    drain_own(list);
    if (is_listed(own_queue()) && !is_network_closed())
        delist_own(list);
}

/* With the lock. A queue that is found empty is to leave, so an idle thread costs later calls
 * nothing. Where membarrier is refused, it stays until its own thread completes. */
static void mark_idle_queues(queue_list *list)
{
    bool some_leave = false;
    for (queue *q = list->first; q && !list->cannot_fence; q = q->next) {
        if (q != own_queue() && q->done == started_in(q)) {
            q->ordered_stop = 0;
            set_listed(q, false);
            some_leave = true;
        }
    }
    list->cannot_fence |= some_leave && !(fence_register() && fence_all_threads());
    for (queue *q = list->first; q && list->cannot_fence; q = q->next)
        set_listed(q, true);
}

/* The timer leaves alone a queue that has filled since it last came, as its owner soon drains it.
 */
static void sweep(queue_list *list, bool is_timer)
{
    acquire(&list->lock);
    mark_idle_queues(list);
    for (queue *q = list->first; q; q = q->next) {
        if (!is_timer || !is_listed(q) || q->done - q->done_at_timer < QUEUE_CAPACITY)
            drain_after_holder(list, q);
        if (is_timer)
            q->done_at_timer = q->done;
        if (!is_listed(q))
            unlink_queue(list, q);
    }
    ticket_release(&list->lock);
}

void queue_complete_others(queue_list *list)
{
    if (list->count > 0 && !is_network_closed())
        sweep(list, false);
}

/* A forked child's queue is its parent's. */
void queue_retire(void)
{
    queue *q = own_queue();
    if (q == &no_queue || !job_is_member(&this_job))
        return;
    queue_drain();
    if (is_network_closed())
        return;
    delist_own(&this_job.access->queues);
    upl_impl_own_queue = &no_queue.ring;
    free(q);
}

/* The thread that calls exit runs no key destructor. */
__attribute__((destructor)) static void retire_last_queue(void)
{
    queue_retire();
}

/* The network's calls */

/* Draining the holder would do for order. But a record's handle stands for all that its rank began
 * earlier. */
static void precede_record(void *context)
{
    queue_list *list = context;
    if (list->count == 0 || is_network_closed())
        return;
    acquire(&list->lock);
    for (queue *q = list->first; q; q = q->next)
        drain_after_holder(list, q);
    ticket_release(&list->lock);
}

static void flush_own(void *list)
{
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

void queues_start(job_state *job)
{
    queue_list *list = &job->access->queues;
    if (job->map.hosts == 1)
        return;
    list->cannot_fence = !fence_register(); /* now, since the first time is slow */
    list->source = (net_source){precede_record, flush_own, flush_all, .context = list};
    net_add_source(job->net, &list->source);
}

/* Adding */

/* Returns the thread's queue, with room for an entry; or NULL if resources are short. */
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
        if (has_network() && !is_network_closed())
            net_pace(this_job.net);
        q->limit += QUEUE_CAPACITY;
    }
    return q;
}

static upl_handle add_slowly(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched)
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
    upl_impl_queued = 1;
    if (!upl_impl_queue_append(&q->ring, n, tag, target, a, b, fetched))
        upl_impl_enlist();
    return (upl_handle){n + 1};
}

upl_handle upl_impl_enqueue(upl_impl_request request, void *target, uint64_t a, uint64_t b,
                            void *fetched)
{
    return add_slowly(upl_impl_tag_of(request, fetched), target, a, b, fetched);
}

upl_handle queue_add(upl_impl_request request, void *target, uint64_t a, uint64_t b, void *fetched)
{
    return add_slowly(upl_impl_tag_of(request, fetched) | TAG_TRACED, target, a, b, fetched);
}

/* Makes the thread's queue the holder, with room, unless threads contend for that. */
__attribute__((noinline)) static bool become_holder(queue_list *list)
{
    queue *q = is_network_closed() ? NULL : make_room();
    if (!q)
        return false;
    if (q->backoff > 0 && !list->holder) {
        q->backoff--;
        return false;
    }
    acquire(&list->lock);
    queue *holder = list->holder;
    const bool is_granted = holder ? holder == q && q->ordered_stop != 0 : !list->cannot_fence;
    if (is_granted) {
        if (!is_listed(q))
            link_queue(list, q);
        list->holder = q;
        q->ordered_stop = q->limit;
    } else if (holder == q) {
        drain_below(q, started_in(q));
        unlink_queue(list, q);
    } else if (holder) {
        holder->ordered_stop = 0;
    }
    ticket_release(&list->lock);
    q->backoff = is_granted ? 0 : CONTENDED_OPERATIONS;
    return is_granted;
}

bool queue_add_ordered(upl_impl_request request, void *target, uint64_t a, uint64_t b,
                       void *fetched)
{
    while (UPL_IMPL_UNLIKELY(
        queue_latest() >= atomic_load_explicit(&own_queue()->ordered_stop, memory_order_relaxed)))
        if (!become_holder(&this_job.access->queues))
            return false;
    if (UPL_IMPL_UNLIKELY(!upl_impl_queue_append(upl_impl_own_queue, queue_latest(),
                                                 upl_impl_tag_of(request, fetched) | TAG_TRACED,
                                                 target, a, b, fetched)))
        queue_drain();
    return true;
}
