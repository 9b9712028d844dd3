/* The calling thread's queue of operations, as far as adding to it needs. src/access/queue.c has
 * the protocol. Compiled programs depend on its layout. */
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
enum { UPL_IMPL_TAG_TYPE_AT = 16, UPL_IMPL_TAG_FETCHES = 1 << 24 };

/* Entry n is at index n % UPL_IMPL_QUEUE_CAPACITY of each array that its tag calls for. */
typedef struct upl_impl_queue {
    uint64_t started; /* entries so far; it releases them to any thread that drains */
    uint64_t stop;    /* the owner's: non-blocking entries below this need no call */
    bool is_listed;   /* other threads know that it may have entries; they may clear this */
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

/* The slow paths of the next function. The first returns what it does. */
upl_handle upl_impl_enqueue(upl_impl_request request, void *target, uint64_t a, uint64_t b,
                            void *fetched);
void upl_impl_enlist(void);

/* Starts a valid non-blocking operation. Its handle is its place in the queue, from 1. */
UPL_IMPL_HELPER upl_handle upl_impl_queue_add(upl_impl_request request, void *target, uint64_t a,
                                              uint64_t b, void *fetched)
{
    upl_impl_queue *queue = upl_impl_own_queue;
    const uint64_t n = __atomic_load_n(&queue->started, __ATOMIC_RELAXED);
    const upl_handle handle = {n + 1};
    if (UPL_IMPL_UNLIKELY(n >= queue->stop))
        return upl_impl_enqueue(request, target, a, b, fetched);
    upl_impl_queued = 1;
    if (UPL_IMPL_UNLIKELY(!upl_impl_queue_append(queue, n, upl_impl_tag_of(request, fetched),
                                                 target, a, b, fetched)))
        upl_impl_enlist();
    return handle;
}

UPL_IMPL_END

#endif
