/* Global pointers and the layout of global arrays.
 *
 * An array is cut into blocks, which are dealt to the ranks in turn from rank 0. With blocks of
 * two on three ranks:
 *
 *     element   0 1 2 3 4 5 6 7 8
 *     rank      0 0 1 1 2 2 0 0 1
 *     phase     0 1 0 1 0 1 0 1 0
 *
 * A rank's blocks are adjacent in its memory. A pointer means the same on every rank, so it may be
 * stored in global memory or broadcast. As in C, arithmetic must stay within one array.
 *
 *     const upl_layout layout = {sizeof(double), 2};
 *     upl_ptr seventh = upl_ptr_add(array, 7, layout);
 */
#ifndef UPLAND_POINTER_H
#define UPLAND_POINTER_H

#include <upland/job.h>

UPL_IMPL_BEGIN

/* All zero is null. The fields may be read; make pointers only with the functions below. */
typedef struct __attribute__((aligned(16))) upl_ptr {
    uint64_t offset; /* the address within the rank's memory */
    uint32_t rank;   /* the owner */
    uint32_t phase;  /* the element's index within its block */
} upl_ptr;

typedef struct upl_layout {
    size_t size;    /* bytes in an element; not 0 */
    uint32_t block; /* elements in a block; 0 keeps the whole array on one rank */
} upl_layout;

#ifdef __cplusplus
#define UPL_NULL (upl_ptr())
#else
#define UPL_NULL ((upl_ptr){0, 0, 0})
#endif

/* Whether both point at the same byte. Phases are ignored. */
UPL_IMPL_INLINE bool upl_ptr_equal(upl_ptr a, upl_ptr b)
{
    return a.offset == b.offset && a.rank == b.rank;
}

UPL_IMPL_INLINE bool upl_ptr_is_null(upl_ptr pointer)
{
    return upl_ptr_equal(pointer, UPL_NULL);
}

/* Moves within the owner's memory, to a member of a struct for example. The phase becomes 0. */
UPL_IMPL_INLINE upl_ptr upl_ptr_add_bytes(upl_ptr pointer, ptrdiff_t bytes)
{
    pointer.offset += (uint64_t)bytes;
    pointer.phase = 0;
    return pointer;
}

/* The first element that `rank` owns, given the array's first element. An empty array is null,
 * and so are its parts. An array with a block of 0 has a part on rank 0 only. */
UPL_IMPL_INLINE upl_ptr upl_ptr_part(upl_ptr array, int rank)
{
    if (!upl_ptr_is_null(array))
        array.rank = (uint32_t)rank;
    return array;
}

/* Both divisions round down. For n < 0, floor(n / d) = ~(~n / d). */
UPL_IMPL_HELPER int64_t upl_impl_divide(int64_t n, uint32_t divisor)
{
    int64_t sign = n >> 63;
    return sign ^ (int64_t)((uint64_t)(n ^ sign) / divisor);
}

/* n / d, given (2^64 - 1) / d. The product falls short of (n + 1) / d by at most (n + 1) / 2^64, so
 * its whole part is exact while n < 2^64 / d. */
UPL_IMPL_HELPER uint64_t upl_impl_quotient(uint64_t n, uint64_t reciprocal)
{
    return (uint64_t)((__uint128_t)(n + 1) * reciprocal >> 64);
}

/* No array has 2^64 / ranks blocks. */
UPL_IMPL_HELPER int64_t upl_impl_divide_by_ranks(int64_t n)
{
    int64_t sign = n >> 63;
    return sign ^ (int64_t)upl_impl_quotient((uint64_t)(n ^ sign), upl_impl_job.reciprocal);
}

/* The element `count` places after `pointer`, or before it if `count` is negative. */
UPL_IMPL_INLINE upl_ptr upl_ptr_add(upl_ptr pointer, ptrdiff_t count, upl_layout layout)
{
    if (layout.block == 0)
        return upl_ptr_add_bytes(pointer, (ptrdiff_t)((size_t)count * layout.size));

    int64_t old_phase = layout.block == 1 ? 0 : pointer.phase;
    int64_t blocks = upl_impl_divide(old_phase + count, layout.block);
    int64_t phase = old_phase + count - blocks * layout.block;
    int64_t rounds = upl_impl_divide_by_ranks(pointer.rank + blocks);
    pointer.offset += (uint64_t)(rounds * layout.block + phase - old_phase) * layout.size;
    pointer.rank = (uint32_t)(pointer.rank + blocks - rounds * upl_impl_job.ranks);
    pointer.phase = (uint32_t)phase;
    return pointer;
}

/* The `count` for which upl_ptr_add(b, count, layout) is `a`. */
UPL_IMPL_INLINE ptrdiff_t upl_ptr_diff(upl_ptr a, upl_ptr b, upl_layout layout)
{
    int64_t elements = (int64_t)(a.offset - b.offset) / (int64_t)layout.size;
    if (layout.block == 0)
        return elements;

    int64_t phases = layout.block == 1 ? 0 : (int64_t)a.phase - b.phase;
    int64_t ranks = (int64_t)a.rank - b.rank;
    return (elements - phases) * upl_impl_job.ranks + ranks * layout.block + phases;
}

/* How many elements `rank` owns of an array of `count`. */
size_t upl_layout_count(upl_layout layout, size_t count, int rank);

UPL_IMPL_END

#endif
