/* What the calling thread must settle before it synchronises with another. */
#ifndef UPLAND_IMPL_PENDING_H
#define UPLAND_IMPL_PENDING_H

#include <upland/impl/compiler.h>

UPL_IMPL_BEGIN

typedef struct upl_impl_pending_state {
    uint64_t reasons;
    uint64_t padding[7];
} upl_impl_pending_state;

extern upl_impl_pending_state upl_impl_pending;

/* Not 0 if any of the rank's threads may have operations on global memory that are not complete.
 * Reading 0 acquires the results of those that another thread has completed. */
UPL_IMPL_HELPER uint64_t upl_impl_is_incomplete(void)
{
    return __atomic_load_n(&upl_impl_pending.reasons, __ATOMIC_ACQUIRE);
}

/* Not 0 if the calling thread may have atomics queued for this host's memory. */
extern UPL_IMPL_THREAD_LOCAL uint64_t upl_impl_queued;

/* The calling thread may be evaluating lazy cells that it has not claimed. */
extern UPL_IMPL_THREAD_LOCAL bool upl_impl_unclaimed;

/* Even, and distinct for each live thread, without adopting it. */
UPL_IMPL_HELPER uintptr_t upl_impl_identity(void)
{
    return (uintptr_t)&upl_impl_queued;
}

UPL_IMPL_END

#endif
