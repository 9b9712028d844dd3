/* From a global pointer to an address in this process.
 *
 * A rank's memory has two zones, each filled upwards from position 0: the symmetric zone, where an
 * array has the same position on every rank, and the rank's own zone.
 *
 *     offset = UPL_IMPL_ORIGIN + place,  place = zone << 63 | position
 *
 * A window is the part of one zone that this process has mapped so far. A null pointer, another
 * host's rank, a place outside the heap and a part that has grown but is not yet mapped here all
 * fail the same test, `place < end`, and the library sorts them out. To see every access, a profile
 * leaves `end` at 0. */
#ifndef UPLAND_IMPL_WINDOW_H
#define UPLAND_IMPL_WINDOW_H

#include <upland/pointer.h>

UPL_IMPL_BEGIN

/* Offsets below the origin, such as null's, wrap to places beyond every window. */
#define UPL_IMPL_ORIGIN (UINT64_C(1) << 21)

/* Ranks from this one up share one empty window. */
#define UPL_IMPL_WINDOW_RANKS (UINT32_C(1) << 18)

#define UPL_IMPL_WINDOWS (2 * (UPL_IMPL_WINDOW_RANKS + 1))

/* Indexed by rank * 2 + zone. Separate arrays, so that the index needs no scaling. */
typedef struct upl_impl_window_table {
    uint64_t end[UPL_IMPL_WINDOWS];   /* the first place not mapped; grows after the mapping has */
    uintptr_t bias[UPL_IMPL_WINDOWS]; /* address - offset; set by upl_init */
    uint64_t queue_end[UPL_IMPL_WINDOWS]; /* as `end`, for atomics that the library will queue */
} upl_impl_window_table;

extern upl_impl_window_table *const upl_impl_windows;

/* Whether the `size` bytes at `pointer` are mapped and aligned, and if so their address. `size` is
 * a power of two. Rotating puts misaligned bits on top, so one comparison checks both. The load of
 * `end` needs no order: a mapping is in the page tables before any thread can see the new end. */
UPL_IMPL_HELPER bool upl_impl_find_below(const uint64_t *ends, upl_ptr pointer, size_t size,
                                         void **address)
{
    uint64_t place = pointer.offset - UPL_IMPL_ORIGIN;
    size_t rank = pointer.rank < UPL_IMPL_WINDOW_RANKS ? pointer.rank : UPL_IMPL_WINDOW_RANKS;
    size_t window = rank * 2 + (place >> 63);
    unsigned shift = (unsigned)__builtin_ctzl(size);
    uint64_t index = place >> shift | place << (-shift & 63);
    *address = (void *)(upl_impl_windows->bias[window] + pointer.offset);
    return index < __atomic_load_n(&ends[window], __ATOMIC_RELAXED) >> shift;
}

UPL_IMPL_HELPER bool upl_impl_find(upl_ptr pointer, size_t size, void **address)
{
    return upl_impl_find_below(upl_impl_windows->end, pointer, size, address);
}

UPL_IMPL_END

#endif
