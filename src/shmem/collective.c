#include "shmem/collective.h"

#include "shmem/address.h"
#include "shmem/check.h"
#include "shmem/routine.h"
#include "shmem/team.h"

#include <upland/job.h>
#include <upland/reduction.h>
#include <upland/relocation.h>
#include <upland/sync.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static size_t bytes_of(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        upl_impl_fatal("%s: %zu elements are more than memory holds; is nelems negative?",
                       upl_impl_call, count);
    return bytes;
}

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        upl_impl_fatal("%s: no memory for %zu bytes of work space", upl_impl_call, bytes);
    return memory;
}

void *collective_buffer(const void *buffer, size_t count, size_t size, bool writes)
{
    const size_t bytes = bytes_of(count, size);
    if (program_is_checked() && !upl_ptr_is_null(address_find(buffer, 1, upl_rank())))
        (writes ? address_to_write : address_to_read)(buffer, bytes, 1, upl_rank());
    return address_in_zone(buffer, bytes);
}

/* On the core's teams */

/* The greatest of the complements gives the least. */
void collective_require_same(upl_team pes, const char *const names[], const int64_t values[],
                             size_t count)
{
    enum { MOST_COMPARED = 3 };
    UPL_LOCATED(int64_t) ends[MOST_COMPARED][2];
    for (size_t i = 0; i < count; i++) {
        ends[i][0].value = ~values[i];
        ends[i][1].value = values[i];
        ends[i][0].index = ends[i][1].index = upl_rank();
    }
    upl_team_allreduce(pes, ends, ends, 2 * count, upl_reducer_of(UPL_I64, UPL_MAXLOC));
    for (size_t i = 0; i < count; i++) {
        if (~ends[i][0].value != ends[i][1].value)
            upl_impl_fatal("%s: %s is %" PRId64 " on PE %" PRId64 ", but %" PRId64 " on PE %" PRId64
                           "; all that call it must give the same",
                           upl_impl_call, names[i], ~ends[i][0].value, ends[i][0].index,
                           ends[i][1].value, ends[i][1].index);
    }
}

/* The routines that synchronise the world match one another, so all make the same call. */
void collective_sync(upl_team pes)
{
    if (pes.upl_impl_id == upl_team_world().upl_impl_id)
        upl_barrier();
    else
        upl_team_barrier(pes);
}

void collective_broadcast(upl_team pes, void *dest, const void *source, size_t count, size_t size,
                          int root)
{
    const bool writes = dest != source;
    source = upl_team_rank(pes) == root ? collective_buffer(source, count, size, false) : NULL;
    upl_team_broadcast_from(pes, collective_buffer(dest, count, size, writes), source, count * size,
                            root);
}

void collective_collect(upl_team pes, void *dest, const void *source, size_t count, size_t size)
{
    const size_t blocks = (size_t)upl_team_size(pes), bytes = bytes_of(count, size);
    size_t *sizes = allocate(blocks * sizeof *sizes), total = 0;
    upl_team_allgather(pes, sizes, &bytes, sizeof bytes);
    for (size_t pe = 0; pe < blocks; pe++)
        total += sizes[pe];
    upl_team_allgatherv(pes, collective_buffer(dest, total, 1, true), sizes, NULL,
                        collective_buffer(source, count, size, false), bytes);
    free(sizes);
}

void collective_fcollect(upl_team pes, void *dest, const void *source, size_t count, size_t size)
{
    const size_t row = (size_t)upl_team_size(pes) * size;
    upl_team_allgather(pes, collective_buffer(dest, count, row, true),
                       collective_buffer(source, count, size, false), count * size);
}

void collective_alltoall(upl_team pes, void *dest, const void *source, size_t count, size_t size)
{
    const size_t row = (size_t)upl_team_size(pes) * size;
    upl_team_alltoall(pes, collective_buffer(dest, count, row, true),
                      collective_buffer(source, count, row, false), count * size);
}

static inline void copy_each(char *to, size_t to_step, const char *from, size_t from_step,
                             size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

/* A constant size makes each copy one load and one store. */
static void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                         size_t count, size_t size)
{
    const size_t to_step = (size_t)to_stride * size, from_step = (size_t)from_stride * size;
    switch (size) {
    case 4: copy_each(to, to_step, from, from_step, count, 4); break;
    case 8: copy_each(to, to_step, from, from_step, count, 8); break;
    default: copy_each(to, to_step, from, from_step, count, size);
    }
}

static void exchange_strided(upl_team pes, void *dest, const void *source, ptrdiff_t dest_stride,
                             ptrdiff_t source_stride, size_t count, size_t size)
{
    if (dest_stride < 1 || source_stride < 1)
        upl_impl_fatal("%s: dst is %td and sst is %td, but both must be at least 1", upl_impl_call,
                       dest_stride, source_stride);
    if (!dest || !source)
        upl_impl_fatal("%s: %s is NULL, but nelems is %zu", upl_impl_call, dest ? "source" : "dest",
                       count);
    const size_t blocks = (size_t)upl_team_size(pes), bytes = bytes_of(count, blocks * size);
    dest = collective_buffer(dest, (blocks * count - 1) * (size_t)dest_stride + 1, size, true);
    source =
        collective_buffer(source, (blocks * count - 1) * (size_t)source_stride + 1, size, false);
    char *sent = allocate(2 * bytes), *received = sent + bytes;
    copy_strided(sent, 1, source, source_stride, blocks * count, size);
    upl_team_alltoall(pes, received, sent, count * size);
    copy_strided(dest, dest_stride, received, 1, blocks * count, size);
    free(sent);
}

/* Each PE applies its own strides, so a difference does no harm here, and costs a call to find. */
void collective_alltoalls(upl_team pes, void *dest, const void *source, ptrdiff_t dest_stride,
                          ptrdiff_t source_stride, size_t count, size_t size)
{
    if (count == 0 || (dest_stride == 1 && source_stride == 1))
        collective_alltoall(pes, dest, source, count, size);
    else
        exchange_strided(pes, dest, source, dest_stride, source_stride, count, size);
    if (program_is_checked())
        collective_require_same(pes, (const char *[]){"dst", "sst"},
                                (int64_t[]){dest_stride, source_stride}, 2);
}

/* On OpenSHMEM's. Every collective call of the core completes the PE's earlier operations, so a
 * sync is a barrier. */

void pshmem_barrier_all(void)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_barrier_all", 0);
    library_require();
    upl_barrier();
}
WEAK_ALIAS(shmem_barrier_all);

void pshmem_sync_all(void)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_sync_all", 0);
    library_require();
    upl_barrier();
}
WEAK_ALIAS(shmem_sync_all);

int pshmem_team_sync(shmem_team_t team)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_team_sync", 0);
    collective_sync(team_of(upl_impl_call, team)->core);
    return 0;
}
WEAK_ALIAS(shmem_team_sync);

int team_broadcast(routine_call call, shmem_team_t team, void *dest, const void *source,
                   size_t count, size_t size, int root)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_broadcast(team_of(call.name, team)->core, dest, source, count, size, root);
    return 0;
}

int team_collect(routine_call call, shmem_team_t team, void *dest, const void *source, size_t count,
                 size_t size)
{
    COLLECTIVE_ROUTINE(call, 0);
    collective_collect(team_of(call.name, team)->core, dest, source, count, size);
    return 0;
}

int team_fcollect(routine_call call, shmem_team_t team, void *dest, const void *source,
                  size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_fcollect(team_of(call.name, team)->core, dest, source, count, size);
    return 0;
}

int team_alltoall(routine_call call, shmem_team_t team, void *dest, const void *source,
                  size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_alltoall(team_of(call.name, team)->core, dest, source, count, size);
    return 0;
}

int team_alltoalls(routine_call call, shmem_team_t team, void *dest, const void *source,
                   ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, size_t size)
{
    COLLECTIVE_ROUTINE(call, size);
    collective_alltoalls(team_of(call.name, team)->core, dest, source, dest_stride, source_stride,
                         count, size);
    return 0;
}
