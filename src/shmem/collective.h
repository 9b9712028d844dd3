/* The collective routines that move data. `size` is an element's, and counts and strides are in
 * elements. Buffers need not be symmetric. */
#ifndef SHMEM_COLLECTIVE_H
#define SHMEM_COLLECTIVE_H

#include <shmem.h>
#include <upland/impl/face.h>
#include <upland/team.h>

/* A typed routine, and where it returns to in the program. */
typedef struct routine_call {
    const char *name;
    const void *caller;
} routine_call;

#define COLLECTIVE_ROUTINE(call, element_size)                                                     \
    UPL_IMPL_COLLECTIVE_FACE_FOR((call).name, (call).caller, element_size)

/* On a team. Each returns 0. */
int team_broadcast(routine_call call, shmem_team_t team, void *dest, const void *source,
                   size_t count, size_t size, int root);
int team_collect(routine_call call, shmem_team_t team, void *dest, const void *source, size_t count,
                 size_t size);
int team_fcollect(routine_call call, shmem_team_t team, void *dest, const void *source,
                  size_t count, size_t size);
int team_alltoall(routine_call call, shmem_team_t team, void *dest, const void *source,
                  size_t count, size_t size);
int team_alltoalls(routine_call call, shmem_team_t team, void *dest, const void *source,
                   ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, size_t size);

/* What those have in common with active_set.h's. The caller has entered its UPL_IMPL_FACE. */
void collective_sync(upl_team pes);
void collective_broadcast(upl_team pes, void *dest, const void *source, size_t count, size_t size,
                          int root);
void collective_collect(upl_team pes, void *dest, const void *source, size_t count, size_t size);
void collective_fcollect(upl_team pes, void *dest, const void *source, size_t count, size_t size);
void collective_alltoall(upl_team pes, void *dest, const void *source, size_t count, size_t size);
void collective_alltoalls(upl_team pes, void *dest, const void *source, ptrdiff_t dest_stride,
                          ptrdiff_t source_stride, size_t count, size_t size);

/* Collective: ends the job unless all PEs give the same values, of which there are at most three.
 * It is for arguments that the core's call does not have. */
void collective_require_same(upl_team pes, const char *const names[], const int64_t values[],
                             size_t count);

/* The address to give the core, which works straight on buffers that it knows as global memory. In
 * a checked program, it ends the job if the buffer starts in a symmetric object and outruns it. */
void *collective_buffer(const void *buffer, size_t count, size_t size, bool writes);

#endif
