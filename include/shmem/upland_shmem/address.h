/* From a symmetric address to a place in global memory.
 *
 * The heap and the program's variables both lie in the rank's symmetric zone, where an object has
 * the same position on every rank. So a position is an address less one of two bases. For any other
 * address the difference falls in no window (<upland/impl/core.h>). */
#ifndef UPLAND_SHMEM_ADDRESS_H
#define UPLAND_SHMEM_ADDRESS_H

#include <upland/impl/window.h>

UPL_IMPL_BEGIN

/* Written only by shmem_init and shmem_finalize. Compiled programs depend on the layout. */
typedef struct upl_impl_shmem_bases {
    uintptr_t statics_start; /* of the writable variables */
    uintptr_t statics_size;
    uintptr_t statics; /* address - position, for those */
    uintptr_t heap;    /* and for any other address */
} upl_impl_shmem_bases;

/* The inline paths'. No address has a position by it unless the library is initialised.
 *
 * Programs see a constant, so that their loops need not read it again. A value that the compiler
 * has kept from before shmem_init only sends calls to the library: each field has just one value
 * besides its first, and with any mixture of them a symmetric address has its position or none. */
#ifdef UPL_IMPL_SHMEM_LIBRARY
extern upl_impl_shmem_bases upl_impl_shmem_inline_bases;
#else
extern const upl_impl_shmem_bases upl_impl_shmem_inline_bases;
#endif

UPL_IMPL_END

UPL_IMPL_HELPER uint64_t upl_impl_shmem_position(const volatile void *address)
{
    const upl_impl_shmem_bases *bases = &upl_impl_shmem_inline_bases;
    const uintptr_t statics = bases->statics, heap = bases->heap;
    return (uintptr_t)address -
           ((uintptr_t)address - bases->statics_start < bases->statics_size ? statics : heap);
}

/* Unchecked: it is good only for upl_impl_find and its kin, which fail if either argument is bad.
 */
UPL_IMPL_HELPER upl_ptr upl_impl_shmem_pointer(const volatile void *address, int pe)
{
    upl_ptr pointer = {UPL_IMPL_ORIGIN + upl_impl_shmem_position(address), (uint32_t)pe, 0};
    return pointer;
}

/* upl_impl_find_below, but shorter, since the zone is known. */
UPL_IMPL_HELPER bool upl_impl_shmem_find_below(const uint64_t *ends, const volatile void *address,
                                               int pe, size_t size, void **found)
{
    const uint64_t offset = UPL_IMPL_ORIGIN + upl_impl_shmem_position(address);
    const size_t window = upl_impl_window_of(UPL_IMPL_ORIGIN, (unsigned)pe);
    *found = NULL;
    if (UPL_IMPL_UNLIKELY((unsigned)pe >= UPL_IMPL_WINDOW_RANKS))
        return false;
    *found = (void *)(upl_impl_windows->bias[window] + offset);
    return upl_impl_is_mapped(&ends[window], offset, size);
}

/* Whether PE `pe` has an aligned word of `size` bytes there, mapped here; and if so its address. */
UPL_IMPL_HELPER bool upl_impl_shmem_find(const volatile void *address, int pe, size_t size,
                                         void **found)
{
    return upl_impl_shmem_find_below(upl_impl_windows->end, address, pe, size, found);
}

/* The same for a word of another host, which may be queued; it gives its far address. */
UPL_IMPL_HELPER bool upl_impl_shmem_find_far(const volatile void *address, int pe, size_t size,
                                             void **found)
{
    return upl_impl_shmem_find_below(upl_impl_windows->queue_end, address, pe, size, found) &&
           upl_impl_is_far(*found);
}

#endif
