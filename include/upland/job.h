/* A job is N processes, its ranks, that run one program and share global memory. `upcrun -n N`
 * starts one; a program run by itself is a job of one rank.
 *
 * A rank that calls exit() or returns from main() waits for the others at a final barrier, and its
 * memory stays usable meanwhile. If a rank ends in any other way, the whole job ends.
 *
 *     upl_check(upl_init());
 *     printf("rank %d of %d\n", upl_rank(), upl_ranks());
 */
#ifndef UPLAND_JOB_H
#define UPLAND_JOB_H

#include <upland/status.h>

UPL_IMPL_BEGIN

/* Joins the job and waits for the other ranks to join. Call it before using ranks, global memory
 * or barriers. Any thread may call it, any number of times. */
UPL_IMPL_MUST_CHECK upl_status upl_init(void);

/* Ends every rank, from any one of them. The job's exit status is the low byte of `code`, or 1 if
 * that would hide a failure, and its one message gives the printf-style reason. Every rank's stdio
 * streams are flushed, and if that fails or sticks, the status is not 0. No atexit handler runs. */
UPL_IMPL_NORETURN UPL_IMPL_PRINTF(2) void upl_abort(int code, const char *format, ...);

/* Written once, by upl_init. */
typedef struct upl_impl_job_facts {
    int rank;
    int ranks;           /* 0 before upl_init */
    uint64_t reciprocal; /* (2^64 - 1) / ranks */
    bool wide_moves;     /* an aligned 16-byte load or store is atomic on this processor */
    bool has_card;       /* gets may go by an RDMA card, so only the library may queue one */
} upl_impl_job_facts;

extern upl_impl_job_facts upl_impl_job;

UPL_IMPL_COLD UPL_IMPL_NORETURN void upl_impl_not_joined(const char *call);

/* The number of ranks in the job. */
UPL_IMPL_INLINE int upl_ranks(void)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_job.ranks == 0))
        upl_impl_not_joined("upl_ranks");
    return upl_impl_job.ranks;
}

/* The caller's rank, from 0 to upl_ranks() - 1. */
UPL_IMPL_INLINE int upl_rank(void)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_job.ranks == 0))
        upl_impl_not_joined("upl_rank");
    return upl_impl_job.rank;
}

UPL_IMPL_END

#endif
