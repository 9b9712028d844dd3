#include "global/queue.h"

#include "base/numbers.h"
#include "base/status.h"
#include "base/ticket.h"
#include "global/remote.h"
#include "global/tap.h"
#include "job/job.h"

#include <upland/atomic.h>
#include <upland/sync.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

/* A ring of the entries from `done` up to `started`; done <= started <= done + QUEUE_CAPACITY.
 * The owner adds without a lock. The owner or a thread in a barrier removes, under `lock`. */
typedef struct queue {
    _Atomic uint64_t started; /* releases the entries below it */
    _Atomic uint64_t done;    /* releases their results, and their places in the ring */
    uint64_t stop;            /* the owner's; it may add entries below this without looking */
    uint64_t next_sample;     /* the owner's; the entry that a tap is to be shown */
    ticket_lock lock;
    struct queue *_Atomic next; /* written under `registry_lock` */
    queue_entry ring[QUEUE_CAPACITY];
} queue;

unsigned upl_impl_fence_word;

static UPL_IMPL_THREAD_LOCAL queue *own_queue;

static ticket_lock registry_lock;
static queue *_Atomic registry; /* every thread's queue; written under `registry_lock` */

static pthread_once_t queues_started = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

UPL_IMPL_HELPER void perform(const queue_entry *e)
{
    const upl_impl_value a = {e->a}, b = {e->b};
#define PERFORM(T, tag, kind, ...)                                                                 \
    case tag:                                                                                      \
        upl_impl_execute(kind, sizeof(T), e->request.op, UPL_RELAXED, e->word, &a, &b,             \
                         e->fetched);                                                              \
        break;
    switch (e->request.type) {
        UPL_IMPL_NUMBER_TYPES(PERFORM)
    }
}

/* Prefetching in one tight burst overlaps the most misses. A prefetch that misses the TLB holds its
 * place in the processor's window, so prefetches spread among other work are three times slower.
 */
static void complete_all(queue *q)
{
    uint64_t end = atomic_load_explicit(&q->started, memory_order_acquire);
    if (atomic_load_explicit(&q->done, memory_order_acquire) >= end)
        return;
    ticket_acquire(&q->lock);
    uint64_t next = atomic_load_explicit(&q->done, memory_order_relaxed);
    for (uint64_t i = next; i < end; i++)
        __builtin_prefetch(q->ring[i % QUEUE_CAPACITY].word, 1);
    if (UPL_IMPL_UNLIKELY(tap) && next < end)
        tap->queue_leaves(q->ring, next, end);
    for (; next < end; next++)
        perform(&q->ring[next % QUEUE_CAPACITY]);
    atomic_store_explicit(&q->done, next, memory_order_release);
    ticket_release(&q->lock);
}

void queue_drain(void)
{
    if (own_queue)
        complete_all(own_queue);
    upl_impl_queued = remote_run_length = 0;
}

/* The network does not tell threads apart, so this completes other threads' earlier records too. */
void queue_complete_thread(void)
{
    queue_drain();
    if (map.hosts > 1)
        net_complete(net_latest());
    upl_impl_incomplete = 0;
}

void queue_drain_all(void)
{
    if (atomic_load_explicit(&registry, memory_order_acquire)) {
        ticket_acquire(&registry_lock);
        for (queue *q = registry; q; q = q->next)
            complete_all(q);
        ticket_release(&registry_lock);
    }
}

void queue_complete_rank(void)
{
    if (UPL_IMPL_UNLIKELY(tap))
        tap_notice_domains(); /* a domain's creation ends with a barrier */
    queue_drain_all();
    remote_run_length = 0;
    if (map.hosts > 1)
        net_complete(net_latest());
    upl_impl_incomplete = upl_impl_queued = 0;
}

static void retire_own_queue(void *unused)
{
    (void)unused;
    queue_drain();
    ticket_acquire(&registry_lock);
    queue *_Atomic *link = &registry;
    while (*link != own_queue)
        link = &(*link)->next;
    *link = own_queue->next;
    ticket_release(&registry_lock);
    free(own_queue);
    own_queue = NULL;
}

/* The thread that calls exit runs no key destructor. A forked child's queue is its parent's. */
__attribute__((destructor)) static void retire_last_queue(void)
{
    if (own_queue && job_is_member())
        retire_own_queue(NULL);
}

static void start_queues(void)
{
    has_exit_key = pthread_key_create(&exit_key, retire_own_queue) == 0;
}

/* Leaves `own_queue` NULL if resources are short. */
static void create_own_queue(void)
{
    pthread_once(&queues_started, start_queues);
    queue *q = has_exit_key ? calloc(1, sizeof *q) : NULL;
    if (!q || pthread_setspecific(exit_key, q) != 0) {
        free(q);
        return;
    }
    ticket_acquire(&registry_lock);
    q->next = registry;
    registry = own_queue = q;
    ticket_release(&registry_lock);
}

/* Kept out of upl_impl_enqueue, which then needs no stack frame. */
__attribute__((noinline)) static upl_handle
make_room_and_enqueue(upl_impl_request request, void *word, uint64_t a, uint64_t b, void *fetched)
{
    const queue_entry added = {word, fetched, a, b, request};
    if (!own_queue)
        create_own_queue();
    queue *q = own_queue;
    if (!q) {
        perform(&added);
        return (upl_handle){0};
    }
    uint64_t started = atomic_load_explicit(&q->started, memory_order_relaxed);
    if (started - atomic_load_explicit(&q->done, memory_order_acquire) == QUEUE_CAPACITY)
        complete_all(q);
    if (started == q->next_sample)
        q->next_sample = tap ? started + tap->queue_sample(&added) : UINT64_MAX;
    q->stop = smaller(atomic_load_explicit(&q->done, memory_order_acquire) + QUEUE_CAPACITY,
                      q->next_sample);
    return upl_impl_enqueue(request, word, a, b, fetched);
}

upl_handle upl_impl_enqueue(upl_impl_request request, void *word, uint64_t a, uint64_t b,
                            void *fetched)
{
    queue *q = own_queue;
    uint64_t started = q ? atomic_load_explicit(&q->started, memory_order_relaxed) : 0;
    if (!q || started == q->stop)
        return make_room_and_enqueue(request, word, a, b, fetched);

    q->ring[started % QUEUE_CAPACITY] = (queue_entry){word, fetched, a, b, request};
    atomic_store_explicit(&q->started, started + 1, memory_order_release);
    upl_impl_incomplete = upl_impl_queued = 1;
    return (upl_handle){started + 1};
}

/* A queued operation's ticket is its place in the thread's sequence, from 1. */
static void sync_handle(const char *call, upl_handle handle)
{
    uint64_t started = own_queue ? atomic_load(&own_queue->started) : 0;
    if (handle.upl_impl_ticket & REMOTE_TICKET
            ? handle.upl_impl_ticket - REMOTE_TICKET > net_latest()
            : handle.upl_impl_ticket > started)
        fatal("%s: this thread did not start the handle %" PRIu64 "; sync an operation in the "
              "thread that started it",
              call, handle.upl_impl_ticket);
    queue_drain_if_needed();
}

void upl_sync(upl_handle handle)
{
    sync_handle(__func__, handle);
    if (handle.upl_impl_ticket & REMOTE_TICKET)
        net_complete(handle.upl_impl_ticket - REMOTE_TICKET);
}

bool upl_test(upl_handle handle)
{
    sync_handle(__func__, handle);
    return !(handle.upl_impl_ticket & REMOTE_TICKET) ||
           net_test(handle.upl_impl_ticket - REMOTE_TICKET);
}

void upl_sync_pending(void)
{
    pending_complete();
}

void upl_fence(void)
{
    pending_complete();
    upl_impl_fence();
}
