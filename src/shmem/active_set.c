#include "shmem/active_set.h"

#include "shmem/address.h"
#include "shmem/collective.h"
#include "shmem/reduce.h"
#include "shmem/routine.h"

#include <upland/job.h>

/* The stride of a set of one PE does not matter, so it may be anything. */
static upl_team members_of(active_set set)
{
    const int shift = set.size == 1 ? 0 : set.log_stride;
    if (set.start < 0 || set.size < 1 || shift < 0 || shift > 30 ||
        set.start + ((int64_t)(set.size - 1) << shift) >= upl_ranks())
        upl_impl_fatal("%s: PE_start %d, logPE_stride %d and PE_size %d must name one or more PEs "
                       "from 0 to %d",
                       upl_impl_call, set.start, set.log_stride, set.size, upl_ranks() - 1);
    const int distance = upl_rank() - set.start;
    if (distance < 0 || distance >> shift >= set.size || (distance & ((1 << shift) - 1)) != 0)
        upl_impl_fatal("%s: PE %d is not in the active set of PE_start %d, logPE_stride %d and "
                       "PE_size %d; only its members call",
                       upl_impl_call, upl_rank(), set.start, set.log_stride, set.size);
    return upl_team_strided(set.start, 1 << shift, set.size);
}

/* Calls block until they are done, so unless threads call at once, all members make a set's calls
 * in one order. If threads may, only pSync tells their calls apart. */
static upl_team team_for(active_set set)
{
    library_require();
    const upl_team members = members_of(set);
    if (this_library.thread_level != SHMEM_THREAD_MULTIPLE)
        return members;
    return upl_team_tagged(members, address_find(set.sync, sizeof *set.sync, 0).offset);
}

/* NOLINTBEGIN(readability-non-const-parameter): the standard gives these types */
void pshmem_barrier(int PE_start, int logPE_stride, int PE_size, long *pSync)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_barrier", 0);
    collective_sync(team_for((active_set){PE_start, logPE_stride, PE_size, pSync}));
}
WEAK_ALIAS(shmem_barrier);

void pshmem_sync(int PE_start, int logPE_stride, int PE_size, long *pSync)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_sync", 0);
    collective_sync(team_for((active_set){PE_start, logPE_stride, PE_size, pSync}));
}
WEAK_ALIAS(shmem_sync);
/* NOLINTEND(readability-non-const-parameter) */

void active_set_broadcast(routine_call call, active_set set, void *dest, const void *source,
                          size_t count, size_t size, int root)
{
    COLLECTIVE_ROUTINE(call, size);
    const upl_team pes = team_for(set);
    if (upl_team_rank(pes) == root)
        dest = (void *)(uintptr_t)source; /* so that neither is written */
    collective_broadcast(pes, dest, source, count, size, root);
}

void active_set_collect(routine_call call, active_set set, void *dest, const void *source,
                        size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, 0);
    collective_collect(team_for(set), dest, source, count, size);
}

void active_set_fcollect(routine_call call, active_set set, void *dest, const void *source,
                         size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_fcollect(team_for(set), dest, source, count, size);
}

void active_set_alltoall(routine_call call, active_set set, void *dest, const void *source,
                         size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_alltoall(team_for(set), dest, source, count, size);
}

void active_set_alltoalls(routine_call call, active_set set, void *dest, const void *source,
                          ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_alltoalls(team_for(set), dest, source, dest_stride, source_stride, count, size);
}

void active_set_reduce(routine_call call, active_set set, void *dest, const void *source, int count,
                       upl_type type, upl_op op)
{
    COLLECTIVE_ROUTINE(call, 1);
    if (count < 0)
        upl_impl_fatal("%s: nreduce is %d, but must not be negative", call.name, count);
    collective_reduce(team_for(set), dest, source, (size_t)count, type, op);
}
