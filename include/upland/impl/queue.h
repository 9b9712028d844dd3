/* The calling thread's queue of operations, as far as adding to it needs. src/access/queue_list.h
 * has the protocol. Compiled programs depend on its layout. */
#ifndef UPLAND_IMPL_QUEUE_H
#define UPLAND_IMPL_QUEUE_H

#include <upland/impl/pending.h>
#include <upland/types.h>

UPL_IMPL_BEGIN

/* What was asked, in one register. */
typedef struct upl_impl_request {
    uint32_t op;
    uint8_t type;
    bool fenced;
    uint16_t completion;
} upl_impl_request;

enum { UPL_IMPL_QUEUE_CAPACITY = 1024 };

/* An entry's tag has the operation in its low bits, and then these. */
enum {
    UPL_IMPL_TAG_TYPE_AT = 16,
    UPL_IMPL_TAG_FETCHES = 1 << 24,
    UPL_IMPL_TAG_NON_BLOCKING = 1 << 25 /* an atomic that is ordered only within its thread */
};

/* Entry n is at index n % UPL_IMPL_QUEUE_CAPACITY of each array that its tag calls for. */
typedef struct upl_impl_queue {
    uint64_t started;      /* entries so far; it releases them to any thread that drains */
    uint64_t stop;         /* the owner's: non-blocking entries below this need no call */
    uint64_t ordered_stop; /* the same for the other entries; other threads may clear it */
    bool is_listed;        /* other threads know that it may have entries; they may clear this */
    uint32_t tags[UPL_IMPL_QUEUE_CAPACITY];
    void *targets[UPL_IMPL_QUEUE_CAPACITY]; /* as the table of windows translates them */
    uint64_t a[UPL_IMPL_QUEUE_CAPACITY], b[UPL_IMPL_QUEUE_CAPACITY];
    void *fetched[UPL_IMPL_QUEUE_CAPACITY];
} upl_impl_queue;

/* Never NULL: a thread begins with one that has no room. */
extern UPL_IMPL_THREAD_LOCAL upl_impl_queue *upl_impl_own_queue;

UPL_IMPL_HELPER uint32_t upl_impl_tag_of(upl_impl_request request, const void *fetched)
{
    return request.op | (uint32_t)request.type << UPL_IMPL_TAG_TYPE_AT |
           (request.completion != UPL_BLOCKING ? (uint32_t)UPL_IMPL_TAG_NON_BLOCKING : 0) |
           (fetched ? (uint32_t)UPL_IMPL_TAG_FETCHES : 0);
}

/* Adds entry `n`, which is the next and has room. Returns whether the queue was still listed after
 * that; a thread that delists it pays for the fence between. */
UPL_IMPL_HELPER bool upl_impl_queue_append(upl_impl_queue *queue, uint64_t n, uint32_t tag,
                                           void *target, uint64_t a, uint64_t b, void *fetched)
{
    const size_t i = n % UPL_IMPL_QUEUE_CAPACITY;
    queue->tags[i] = tag;
    queue->targets[i] = target;
    if (!(tag & (UPL_GET | UPL_INC | UPL_DEC)))
        queue->a[i] = a;
    if (tag & UPL_CSWAP)
        queue->b[i] = b;
    if (fetched)
        queue->fetched[i] = fetched;
    __atomic_store_n(&queue->started, n + 1, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return __atomic_load_n(&queue->is_listed, __ATOMIC_RELAXED);
}

/* The slow paths of the next two. The first makes room, and then calls the next again. */
upl_handle upl_impl_enqueue(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched);
void upl_impl_enlist(void);
void upl_impl_drain(void);

/* Starts a valid non-blocking atomic. Its handle is its place in the queue, from 1. */
UPL_IMPL_HELPER upl_handle upl_impl_queue_add(uint32_t tag, void *target, uint64_t a, uint64_t b,
                                              void *fetched)
{
    upl_impl_queue *queue = upl_impl_own_queue;
    const uint64_t n = __atomic_load_n(&queue->started, __ATOMIC_RELAXED);
    const upl_handle handle = {n + 1};
    if (UPL_IMPL_UNLIKELY(n >= queue->stop))
        return upl_impl_enqueue(tag, target, a, b, fetched);
    upl_impl_queued = 1;
    if (UPL_IMPL_UNLIKELY(!upl_impl_queue_append(queue, n, tag, target, a, b, fetched)))
        upl_impl_enlist();
    return handle;
}

/* Starts any other valid operation on a far address, unless that needs the library. */
UPL_IMPL_HELPER bool upl_impl_queue_try_ordered(uint32_t tag, void *target, uint64_t a, uint64_t b,
                                                void *fetched)
{
    upl_impl_queue *queue = upl_impl_own_queue;
    const uint64_t n = __atomic_load_n(&queue->started, __ATOMIC_RELAXED);
    if (UPL_IMPL_UNLIKELY(n >= __atomic_load_n(&queue->ordered_stop, __ATOMIC_RELAXED)))
        return false;
    if (UPL_IMPL_UNLIKELY(!upl_impl_queue_append(queue, n, tag, target, a, b, fetched)))
        upl_impl_drain();
    return true;
}

UPL_IMPL_END

#endif
