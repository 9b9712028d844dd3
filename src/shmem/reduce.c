#include "shmem/reduce.h"

#include "shmem/team.h"

#include <upland/reduction.h>

#include <string.h>

typedef void reduction(upl_team team, void *to, const void *from, size_t count, upl_reducer how);

static inline void apply(reduction *reduce, upl_team pes, void *dest, const void *source,
                         size_t count, upl_reducer how)
{
    reduce(pes, collective_buffer(dest, count, how.size, true),
           collective_buffer(source, count, how.size, false), count, how);
}

void collective_reduce(upl_team pes, void *dest, const void *source, size_t count, upl_type type,
                       upl_op op)
{
    apply(upl_team_allreduce, pes, dest, source, count, upl_reducer_of(type, op));
}

int team_reduce(routine_call call, shmem_team_t team, void *dest, const void *source, size_t count,
                upl_type type, upl_op op)
{
    COLLECTIVE_ROUTINE(call, 1);
    collective_reduce(team_of(call.name, team)->core, dest, source, count, type, op);
    return 0;
}

int team_sum_inscan(routine_call call, shmem_team_t team, void *dest, const void *source,
                    size_t count, upl_type type)
{
    COLLECTIVE_ROUTINE(call, 1);
    apply(upl_team_scan, team_of(call.name, team)->core, dest, source, count,
          upl_reducer_of(type, UPL_ADD));
    return 0;
}

/* The core leaves the first member's result alone. Zero bytes are 0 in every type. */
int team_sum_exscan(routine_call call, shmem_team_t team, void *dest, const void *source,
                    size_t count, upl_type type)
{
    COLLECTIVE_ROUTINE(call, 1);
    const pe_team *pes = team_of(call.name, team);
    const upl_reducer sum = upl_reducer_of(type, UPL_ADD);
    if (!dest && count > 0)
        upl_impl_fatal("%s: dest is NULL, but nelems is %zu", call.name, count);
    apply(upl_team_exscan, pes->core, dest, source, count, sum);
    if (pes->my_pe == 0 && count > 0)
        memset(dest, 0, count * sum.size);
    return 0;
}
