/* Collective calls on one value. Each is also a barrier (sync.h). If the ranks' calls or arguments
 * differ, the job ends. arrays.h has those on global arrays.
 *
 *     upl_broadcast(&options, sizeof options, 0);
 *     double total = upl_reduce_double(subtotal, UPL_ADD);
 */
#ifndef UPLAND_COLLECTIVE_H
#define UPLAND_COLLECTIVE_H

#include <upland/types.h>

UPL_IMPL_BEGIN

/* Copies rank `root`'s `*value` over every other rank's. upl_team_broadcast (relocation.h) does
 * the same without the barrier. */
void upl_broadcast(void *value, size_t bytes, int root);

uint64_t upl_impl_reduce(upl_type type, upl_op op, uint64_t bits);

/* Combines every rank's `value`, and gives all of them the same result. A host's ranks are combined
 * in rank order, and hosts in a fixed tree. `op` is
 * UPL_ADD, UPL_MULT, UPL_MIN or UPL_MAX, or for integers UPL_AND, UPL_OR or UPL_XOR. For each
 * number type T and its suffix in types.h:
 *
 *     T upl_reduce_i64(T value, upl_op op);
 */
#define UPL_IMPL_DEFINE_REDUCE(T, tag, kind, get, put, domain_type, fetch, start, reduce, ...)     \
    UPL_IMPL_INLINE T reduce(T value, upl_op op)                                                   \
    {                                                                                              \
        uint64_t bits = upl_impl_reduce(tag, op, upl_impl_bits(&value, sizeof value));             \
        __builtin_memcpy(&value, &bits, sizeof value);                                             \
        return value;                                                                              \
    }
UPL_IMPL_NUMBER_TYPES(UPL_IMPL_DEFINE_REDUCE)
#undef UPL_IMPL_DEFINE_REDUCE

UPL_IMPL_END

#ifdef UPLAND_CHECK
#include <upland/impl/pinned.h>
#endif

#endif
