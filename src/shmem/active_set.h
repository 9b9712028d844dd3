/* The deprecated collective routines, on active sets. Arguments are as in collective.h and
 * reduce.h. pWrk is not needed, and pSync is neither read nor written. */
#ifndef SHMEM_ACTIVE_SET_H
#define SHMEM_ACTIVE_SET_H

#include "shmem/collective.h"

#include <upland/types.h>

/* PE_start, logPE_stride, PE_size and pSync. */
typedef struct active_set {
    int start, log_stride, size;
    const long *sync;
} active_set;

void active_set_broadcast(routine_call call, active_set set, void *dest, const void *source,
                          size_t count, size_t size, int root);
void active_set_collect(routine_call call, active_set set, void *dest, const void *source,
                        size_t count, size_t size);
void active_set_fcollect(routine_call call, active_set set, void *dest, const void *source,
                         size_t count, size_t size);
void active_set_alltoall(routine_call call, active_set set, void *dest, const void *source,
                         size_t count, size_t size);
void active_set_alltoalls(routine_call call, active_set set, void *dest, const void *source,
                          ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count,
                          size_t size);
void active_set_reduce(routine_call call, active_set set, void *dest, const void *source, int count,
                       upl_type type, upl_op op);

#endif
