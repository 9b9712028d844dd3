/* What a thread must settle before it blocks or hands work to another. The layers above own both
 * duties: each registers a function here, and raises a flag in any thread that needs it. */
#ifndef BASE_PENDING_H
#define BASE_PENDING_H

#include <upland/impl/pending.h>

#include <stdatomic.h>

/* Does the calling thread's duty, and lowers its flag. */
typedef void pending_duty(void);

extern pending_duty *_Atomic pending_completer;
extern pending_duty *_Atomic pending_pauser;

/* Completes the calling thread's operations on global memory. */
static inline void pending_complete(void)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_incomplete))
        pending_completer();
}

/* Claims the cells that the calling thread is evaluating. It takes no lock and never blocks. */
static inline void pending_pause(void)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_unclaimed))
        pending_pauser();
}

#endif
