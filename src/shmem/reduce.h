/* Reductions and scans over a team. Each returns 0. */
#ifndef SHMEM_REDUCE_H
#define SHMEM_REDUCE_H

#include "shmem/collective.h"

#include <upland/types.h>

/* The upl_type of any type that can be reduced. */
#define INTEGER_TYPE_OF(T, i8, i16, i32, i64)                                                      \
    (sizeof(T) == 1 ? (i8) : sizeof(T) == 2 ? (i16) : sizeof(T) == 4 ? (i32) : (i64))
#define REDUCED_TYPE_OF(T)                                                                         \
    _Generic((T)0, float                                                                           \
             : UPL_FLOAT, double                                                                   \
             : UPL_DOUBLE, long double                                                             \
             : UPL_LONG_DOUBLE, float _Complex                                                     \
             : UPL_FLOAT_COMPLEX, double _Complex                                                  \
             : UPL_DOUBLE_COMPLEX, default                                                         \
             : (long double)(T)-1 < 0 ? INTEGER_TYPE_OF(T, UPL_I8, UPL_I16, UPL_I32, UPL_I64)      \
                                      : INTEGER_TYPE_OF(T, UPL_U8, UPL_U16, UPL_U32, UPL_U64))

int team_reduce(routine_call call, shmem_team_t team, void *dest, const void *source, size_t count,
                upl_type type, upl_op op);
int team_sum_inscan(routine_call call, shmem_team_t team, void *dest, const void *source,
                    size_t count, upl_type type);
int team_sum_exscan(routine_call call, shmem_team_t team, void *dest, const void *source,
                    size_t count, upl_type type);

/* What the first has in common with active_set.h's. The caller has entered its UPL_IMPL_FACE. */
void collective_reduce(upl_team pes, void *dest, const void *source, size_t count, upl_type type,
                       upl_op op);

#endif
