/* Where a checked program (docs/checking.md) is let into the heap, completion and the collective
 * calls. src/diagnose/check registers itself before upl_init, or not at all. */
#ifndef MEMORY_CHECKER_H
#define MEMORY_CHECKER_H

#include "memory/heap.h"
#include "observe/site.h"

#include <upland/types.h>

struct communicator;

/* Non-blocking results that calls of their own complete, and no fence: replies to mail, and
 * reductions. Zeroed, it is empty. The checker guards it, and it must stay while it has any. */
typedef struct result_queue {
    struct watch *first, *last;
    struct result_queue *next; /* among those that are not empty */
} result_queue;

typedef struct checker_hooks {
    /* What to reserve for an allocation of `bytes`, which is not 0. */
    uint64_t (*padded)(uint64_t bytes);
    /* A part, on any host, is ready. The program may use `bytes` of the `padded`. */
    upl_status (*allocated)(const char *call, upl_ptr part, uint64_t bytes, uint64_t padded);
    /* Returns whether it has taken over the duty to call alloc_release. */
    bool (*freeing)(const char *call, upl_ptr start, heap_tag tag);
    /* Its latest call has been recorded, and has yet to communicate; or is over. A split barrier is
     * left twice, since it counts from its first half. */
    void (*entering)(struct communicator *comm);
    void (*leaving)(struct communicator *comm);
    /* The program is completing all its operations, or those up to a handle. The second returns
     * whether that handle was the checker's own, in which case it is complete. */
    void (*completing)(void);
    bool (*syncing)(upl_handle handle);
    /* Withholds a result of the call that returns to `caller`. Returns the room for the operation
     * to fill, which starts with the bytes that `result` had. A queue's numbers rise. */
    void *(*withhold)(result_queue *queue, uint64_t number, uintptr_t caller, void *result,
                      size_t bytes);
    /* Hands over those up to `number`, which are complete. */
    void (*deliver)(result_queue *queue, uint64_t number);
} checker_hooks;

/* NULL unless the program is checked. */
extern const checker_hooks *checker;

/* The program's call that led here, if it is checked; otherwise 0. */
static inline site checker_site(void)
{
    return UPL_IMPL_UNLIKELY(checker) ? call_trace_here().sites[0] : 0;
}

/* " at file:line", or nothing. It is short, so that two fit in a message. */
phrase checker_at(site where);

#endif
