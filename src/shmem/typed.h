/* What the definitions in routines.txt use. */
#ifndef SHMEM_TYPED_H
#define SHMEM_TYPED_H

#include "shmem/active_set.h"
#include "shmem/atomic.h"
#include "shmem/collective.h"
#include "shmem/reduce.h"
#include "shmem/rma.h"
#include "shmem/routine.h"
#include "shmem/signal.h"
#include "shmem/wait.h"

#include <upland/impl/core.h>

/* Between a number and its bits, in the low end of 64. */
#define BITS_OF(number) upl_impl_bits(&(number), sizeof(number))
#define VALUE_OF(T, bits)                                                                          \
    ((union {                                                                                      \
        uint64_t all;                                                                              \
        T low;                                                                                     \
    }){bits})                                                                                      \
        .low

#define SET_OF(T, ivars, count, status, cmp, value)                                                \
    &(p2p_set)                                                                                     \
    {                                                                                              \
        P2P_TYPE_OF(T), ivars, count, status, cmp, (uint64_t)(value), NULL, false                  \
    }
#define VECTOR_SET_OF(T, ivars, count, status, cmp, values)                                        \
    &(p2p_set)                                                                                     \
    {                                                                                              \
        P2P_TYPE_OF(T), ivars, count, status, cmp, 0, values, true                                 \
    }

/* For a collective routine, in its own body. */
#define FROM_PROGRAM(name) ((routine_call){name, __builtin_return_address(0)})

/* From the parameters that every routine on an active set has. */
#define ACTIVE_SET ((active_set){PE_start, logPE_stride, PE_size, pSync})

#endif
