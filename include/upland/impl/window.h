/* This process's table of windows, which core.h explains. To see every access, a profile leaves
 * `end` at 0. */
#ifndef UPLAND_IMPL_WINDOW_H
#define UPLAND_IMPL_WINDOW_H

#include <upland/impl/core.h>
#include <upland/pointer.h>

UPL_IMPL_BEGIN

/* Separate arrays, so that the index needs no scaling. Compiled programs depend on the layout. */
typedef struct upl_impl_window_table {
    uint64_t end[UPL_IMPL_WINDOWS];   /* the first place not mapped; grows after the mapping has */
    uintptr_t bias[UPL_IMPL_WINDOWS]; /* address - offset; set by upl_init */
    uint64_t queue_end[UPL_IMPL_WINDOWS]; /* as `end`, for atomics that will be queued */
} upl_impl_window_table;

/* For those, another host's windows are open too, so that a loop need not branch on the host. They
 * translate to *far addresses*, which have the top bit set and are never followed. */
UPL_IMPL_HELPER bool upl_impl_is_far(const void *address)
{
    return (uintptr_t)address >> 63;
}

extern upl_impl_window_table *const upl_impl_windows;

UPL_IMPL_HELPER bool upl_impl_find_below(const uint64_t *ends, upl_ptr pointer, size_t size,
                                         void **address)
{
    return upl_impl_translate(ends, upl_impl_windows->bias, pointer.offset, pointer.rank, size,
                              address);
}

/* Whether the `size` bytes at `pointer` are mapped and aligned, and if so their address. */
UPL_IMPL_HELPER bool upl_impl_find(upl_ptr pointer, size_t size, void **address)
{
    return upl_impl_find_below(upl_impl_windows->end, pointer, size, address);
}

/* Whether they are on another host, and may be queued; and if so their far address. */
UPL_IMPL_HELPER bool upl_impl_find_far(upl_ptr pointer, size_t size, void **address)
{
    return upl_impl_find_below(upl_impl_windows->queue_end, pointer, size, address) &&
           upl_impl_is_far(*address);
}

UPL_IMPL_END

#endif
