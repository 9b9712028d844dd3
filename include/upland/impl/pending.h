/* What the calling thread must settle before it synchronises with another. */
#ifndef UPLAND_IMPL_PENDING_H
#define UPLAND_IMPL_PENDING_H

#include <upland/impl/compiler.h>

UPL_IMPL_BEGIN

/* Not 0 if it may have operations on global memory that are not complete. */
extern UPL_IMPL_THREAD_LOCAL uint64_t upl_impl_incomplete;

/* Not 0 if some of those may be queued for this host's memory. */
extern UPL_IMPL_THREAD_LOCAL uint64_t upl_impl_queued;

/* It may be evaluating lazy cells that it has not claimed. */
extern UPL_IMPL_THREAD_LOCAL bool upl_impl_unclaimed;

/* Even, and distinct for each live thread, without adopting it. */
UPL_IMPL_HELPER uintptr_t upl_impl_identity(void)
{
    return (uintptr_t)&upl_impl_incomplete;
}

UPL_IMPL_END

#endif
