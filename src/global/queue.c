#include "global/queue.h"

#include "base/status.h"
#include "base/ticket.h"
#include "global/types.h"

#include <upland/atomic.h>
#include <upland/sync.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A full queue does its oldest BATCH, whose targets have had the longest to arrive. */
enum { CAPACITY = 64, BATCH = 32 };

typedef struct entry {
    void *word;
    void *fetched;
    uint64_t operands[2]; /* two elements of the request's type, adjacent */
    upl_impl_request request;
} entry;

/* A ring of the entries from `done` up to `started`; done <= started <= done + CAPACITY.
 * The owner adds without a lock. The owner or a thread in a barrier removes, under `lock`. */
typedef struct queue {
    _Atomic uint64_t started; /* releases the entries below it */
    _Atomic uint64_t done;    /* releases their results, and their places in the ring */
    ticket_lock lock;
    struct queue *_Atomic next; /* written under `registry_lock` */
    entry ring[CAPACITY];
} queue;

UPL_IMPL_THREAD_LOCAL uint64_t upl_impl_incomplete;
unsigned upl_impl_fence_word;

static UPL_IMPL_THREAD_LOCAL queue *own_queue;

static ticket_lock registry_lock;
static queue *_Atomic registry; /* every thread's queue; written under `registry_lock` */

static pthread_once_t exit_key_made = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void complete_up_to(queue *q, uint64_t end)
{
    if (atomic_load_explicit(&q->done, memory_order_acquire) >= end)
        return;
    ticket_acquire(&q->lock);
    uint64_t next = atomic_load_explicit(&q->done, memory_order_relaxed);
    for (; next < end; next++) {
        const entry *e = &q->ring[next % CAPACITY];
        type_execute(e->request.type, e->request.op, UPL_RELAXED, e->word, e->operands, e->fetched);
    }
    atomic_store_explicit(&q->done, next, memory_order_release);
    ticket_release(&q->lock);
}

static void complete_all(queue *q)
{
    complete_up_to(q, atomic_load_explicit(&q->started, memory_order_acquire));
}

void queue_drain(void)
{
    complete_all(own_queue);
    upl_impl_incomplete = 0;
}

void queue_complete_rank(void)
{
    if (!atomic_load_explicit(&registry, memory_order_acquire))
        return;
    ticket_acquire(&registry_lock);
    for (queue *q = registry; q; q = q->next)
        complete_all(q);
    ticket_release(&registry_lock);
    upl_impl_incomplete = 0;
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

/* The thread that calls exit runs no key destructor. */
__attribute__((destructor)) static void retire_last_queue(void)
{
    if (own_queue)
        retire_own_queue(NULL);
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, retire_own_queue) == 0;
}

/* Leaves `own_queue` NULL if resources are short. */
static void create_own_queue(void)
{
    pthread_once(&exit_key_made, make_exit_key);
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

static void copy_operands(entry *e, const void *operands, size_t size)
{
    if (size == sizeof(uint64_t)) /* the common case, without a call */
        memcpy(e->operands, operands, sizeof e->operands);
    else
        memcpy(e->operands, operands, 2 * size);
}

upl_handle queue_start(upl_impl_request request, void *word, const void *operands, size_t size,
                       void *fetched)
{
    __builtin_prefetch(word, 1);
    if (UPL_IMPL_UNLIKELY(!own_queue))
        create_own_queue();
    queue *q = own_queue;
    if (UPL_IMPL_UNLIKELY(!q)) {
        type_execute(request.type, request.op, UPL_RELAXED, word, operands, fetched);
        return (upl_handle){0};
    }

    uint64_t started = atomic_load_explicit(&q->started, memory_order_relaxed);
    if (started - atomic_load_explicit(&q->done, memory_order_acquire) == CAPACITY)
        complete_up_to(q, started - CAPACITY + BATCH);
    entry *e = &q->ring[started % CAPACITY];
    e->word = word;
    e->fetched = fetched;
    e->request = request;
    copy_operands(e, operands, size);
    atomic_store_explicit(&q->started, started + 1, memory_order_release);
    upl_impl_incomplete = 1;
    return (upl_handle){started + 1};
}

/* A handle's ticket is its operation's place in the thread's sequence, from 1. */
static void sync_handle(const char *call, upl_handle handle)
{
    uint64_t started = own_queue ? atomic_load(&own_queue->started) : 0;
    if (handle.ticket > started)
        fatal("%s: this thread did not start the handle %" PRIu64 "; sync an operation in the "
              "thread that started it",
              call, handle.ticket);
    queue_complete_thread();
}

void upl_sync(upl_handle handle)
{
    sync_handle(__func__, handle);
}

bool upl_test(upl_handle handle)
{
    sync_handle(__func__, handle); /* nothing on this host needs waiting for */
    return true;
}

void upl_sync_all(void)
{
    queue_complete_thread();
}

void upl_fence(void)
{
    queue_complete_thread();
    upl_impl_fence();
}
