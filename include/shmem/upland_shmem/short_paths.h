/* The work of the inline forms, whatever their type. A short path returns whether it did the work.
 * None does before shmem_init, under a profile, or while a tool has replaced a routine. */
#ifndef UPLAND_SHMEM_SHORT_PATHS_H
#define UPLAND_SHMEM_SHORT_PATHS_H
#pragma GCC system_header

#include <upland_shmem/c_api.h>
#include <upland_shmem/handles.h>

/* The world's number for a context's PE, or one that no window has. */
UPL_IMPL_HELPER int upl_impl_shmem_world_pe(shmem_ctx_t ctx, int pe)
{
    /* Those of SHMEM_CTX_INVALID and SHMEM_CTX_DEFAULT, so that a loop need not tell them apart. */
    static const upl_impl_shmem_pes predefined[2] = {{0, 0, 0}, {0, 1, UPL_IMPL_WINDOW_RANKS}};
    const uintptr_t handle = (uintptr_t)ctx;
    const upl_impl_shmem_pes *pes =
        handle < 2 ? &predefined[handle] : (const upl_impl_shmem_pes *)handle;
    if (__builtin_constant_p(handle) && ctx == SHMEM_CTX_DEFAULT)
        return pe;
    return UPL_IMPL_LIKELY((unsigned)pe < (unsigned)pes->size) ? pes->start + pe * pes->stride : -1;
}

UPL_IMPL_HELPER int upl_impl_shmem_is_word(size_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Follows a read. A program that has seen a flag goes on to read its own variables, and the
 * compiler must not answer with what they held before, as it could not across a call. */
UPL_IMPL_HELPER void upl_impl_shmem_forget_memory(void)
{
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
}

/* Words. Every type is treated as the unsigned one of its size, and an operand may be NULL. */

UPL_IMPL_HELPER uint64_t upl_impl_shmem_operand(const void *operand, size_t size)
{
    return operand ? upl_impl_bits(operand, size) : 0;
}

UPL_IMPL_HELPER uint32_t upl_impl_shmem_tag(unsigned op, size_t size, const void *fetched)
{
    const upl_type type = size == 1 ? UPL_U8 : size == 2 ? UPL_U16 : size == 4 ? UPL_U32 : UPL_U64;
    const upl_impl_request request = {op, (uint8_t)type, 0, UPL_BLOCKING};
    return upl_impl_tag_of(request, fetched);
}

/* An operation with no result: one instruction on this host, and queued for another. */
UPL_IMPL_HELPER int upl_impl_shmem_update(shmem_ctx_t ctx, unsigned op, void *dest,
                                          const void *value, size_t size, int pe)
{
    const uint64_t bits = upl_impl_shmem_operand(value, size);
    void *word;
    pe = upl_impl_shmem_world_pe(ctx, pe);
    if (UPL_IMPL_LIKELY(upl_impl_shmem_find(dest, pe, size, &word))) {
        /* A locked instruction waits for the one before it; the prefetch lets their misses overlap.
         */
        if (op != UPL_IMPL_SET)
            upl_impl_prefetch_to_write(word);
        upl_impl_native(size, op, 0, word, bits, 0);
        return 1;
    }
    return upl_impl_shmem_find_far(dest, pe, size, &word) &&
           upl_impl_queue_try_ordered(upl_impl_shmem_tag(op, size, NULL), word, bits, 0, NULL);
}

UPL_IMPL_HELPER int upl_impl_shmem_fetch(shmem_ctx_t ctx, unsigned op, void *result,
                                         const void *dest, const void *first, const void *second,
                                         size_t size, int pe)
{
    uint64_t old;
    void *word;
    if (UPL_IMPL_UNLIKELY(!result) || UPL_IMPL_UNLIKELY(!upl_impl_shmem_find(
                                          dest, upl_impl_shmem_world_pe(ctx, pe), size, &word)))
        return 0;
    old = upl_impl_native(size, op, 1, word, upl_impl_shmem_operand(first, size),
                          upl_impl_shmem_operand(second, size));
    upl_impl_shmem_forget_memory();
    __builtin_memcpy(result, &old, size);
    return 1;
}

/* Blocks */

/* Whether the PE has so many bytes there, mapped here and not none; and if so their address. The
 * last must lie as far from the first in the zone as it does here, or it is past the variables. */
UPL_IMPL_HELPER int upl_impl_shmem_find_block(shmem_ctx_t ctx, const void *start, size_t bytes,
                                              int pe, void **found)
{
    const uint64_t first = upl_impl_shmem_position(start);
    const void *end = (const void *)((uintptr_t)start + bytes - 1);
    const uint64_t last = upl_impl_shmem_position(end);
    void *there;
    const int is_mapped = upl_impl_shmem_find(end, upl_impl_shmem_world_pe(ctx, pe), 1, &there);
    *found = (void *)((uintptr_t)there - (bytes - 1));
    return UPL_IMPL_LIKELY(is_mapped) && UPL_IMPL_LIKELY(first <= last) &&
           UPL_IMPL_LIKELY(last - first == bytes - 1);
}

/* Of a number of bytes that is not a constant, only one word's size is worth a path of its own. */
UPL_IMPL_HELPER size_t upl_impl_shmem_likely_word(size_t size)
{
    return size > 1 && size < 8 ? size : 8;
}

/* Hides a buffer's size from gcc, which would warn of an overrun on a path that is not taken. */
#define UPL_IMPL_SHMEM_HIDE(buffer) __asm__("" : "+r"(buffer))

/* Programs set flags by puts, so a word gets one store, where memmove may write it twice. */
UPL_IMPL_HELPER int upl_impl_shmem_put(shmem_ctx_t ctx, void *dest, const void *source, size_t size,
                                       size_t count, int pe)
{
    const size_t bytes = size * count, word = upl_impl_shmem_likely_word(size);
    void *there;
    if (UPL_IMPL_UNLIKELY(!source || count > __SIZE_MAX__ / size))
        return 0;
    if (!__builtin_constant_p(bytes)) {
        UPL_IMPL_SHMEM_HIDE(source);
        if (bytes == word)
            return upl_impl_shmem_update(ctx, UPL_IMPL_SET, dest, source, word, pe);
    } else if (upl_impl_shmem_is_word(bytes)) {
        return upl_impl_shmem_update(ctx, UPL_IMPL_SET, dest, source, bytes, pe);
    }
    if (upl_impl_shmem_is_word(bytes) || !upl_impl_shmem_find_block(ctx, dest, bytes, pe, &there))
        return 0;
    __builtin_memmove(there, source, bytes);
    return 1;
}

UPL_IMPL_HELPER int upl_impl_shmem_get(shmem_ctx_t ctx, void *dest, const void *source, size_t size,
                                       size_t count, int pe)
{
    const size_t bytes = size * count, word = upl_impl_shmem_likely_word(size);
    void *there;
    if (UPL_IMPL_UNLIKELY(!dest || count > __SIZE_MAX__ / size))
        return 0;
    if (!__builtin_constant_p(bytes)) {
        UPL_IMPL_SHMEM_HIDE(dest);
        if (bytes == word)
            return upl_impl_shmem_fetch(ctx, UPL_IMPL_GET, dest, source, NULL, NULL, word, pe);
    } else if (upl_impl_shmem_is_word(bytes)) {
        return upl_impl_shmem_fetch(ctx, UPL_IMPL_GET, dest, source, NULL, NULL, bytes, pe);
    }
    if (!upl_impl_shmem_find_block(ctx, source, bytes, pe, &there))
        return 0;
    __builtin_memmove(dest, there, bytes);
    upl_impl_shmem_forget_memory();
    return 1;
}

/* One word of another host is queued. */
UPL_IMPL_HELPER int upl_impl_shmem_get_nbi(shmem_ctx_t ctx, void *dest, const void *source,
                                           size_t size, size_t count, int pe)
{
    void *word;
    if (upl_impl_shmem_get(ctx, dest, source, size, count, pe))
        return 1;
    if (size == 1 && count == sizeof(uint64_t)) /* as shmem_getmem_nbi asks for a word */
        size = count, count = 1;
    return count == 1 && upl_impl_shmem_is_word(size) && dest && !upl_impl_job.has_card &&
           upl_impl_shmem_find_far(source, upl_impl_shmem_world_pe(ctx, pe), size, &word) &&
           upl_impl_queue_try_ordered(upl_impl_shmem_tag(UPL_IMPL_GET, size, dest), word, 0, 0,
                                      dest);
}

#endif
