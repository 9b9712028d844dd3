/* Opening a nest, and what its inspector calls. */

/* Generated code names no variable of the library's: OpenMP's default(none) would refuse it. */
INLINE int __upc_has_other_hosts(void)
{
    return __upc_job.has_other_hosts;
}

INLINE __upc_ptr __upc_private_pointer(unsigned long address)
{
    return __upc_pointer(address, __upc_private_rank, 0);
}

INLINE void __upc_leave_nest(const unsigned long *bit)
{
    __upc_close_nest(*bit);
}

INLINE long __upc_is_due(unsigned long bit)
{
    return __builtin_expect((__upc_inspections_due & bit) != 0, 0);
}

/* For each iteration of a loop that may be polling through a view. */
INLINE void __upc_count_spin(unsigned *spins, int has_inner_loop)
{
    if (__builtin_expect((*spins += has_inner_loop ? 1024U : 1U) >= 16384, 0)) {
        *spins = 0;
        __upc_renew_views();
    }
}

/* Guessing. These return whether the value is known. A variable whose address reached the library
 * could not live in a register, so that gets a copy. */

enum { __upc_largest_inspected = 512 };

INLINE int __upc_inspect(void *to, __upc_ptr from, unsigned long bytes)
{
    void *word;
    char slowly[__upc_largest_inspected];
    if (bytes <= sizeof(long) && (bytes & (bytes - 1)) == 0 &&
        __upc_find(from, bytes, __upc_relaxed, &word)) {
        unsigned long value = __upc_load_word(word, bytes);
        __builtin_memcpy(to, &value, bytes);
        return 1;
    }
    if (!__upc_peek(slowly, from.offset, from.rank, bytes))
        return 0;
    __builtin_memcpy(to, slowly, bytes);
    return 1;
}

INLINE int __upc_inspect_private(void *to, unsigned long from, unsigned long bytes, int is_certain)
{
    char slowly[__upc_largest_inspected];
    if (__builtin_expect(is_certain, 1)) {
        __builtin_memcpy(to, (const void *)from, bytes);
        return 1;
    }
    if (!__upc_peek_private(slowly, (const void *)from, bytes))
        return 0;
    __builtin_memcpy(to, slowly, bytes);
    return 1;
}

/* For the inspector's own copy of an aggregate, of `size` bytes. */

INLINE int __upc_read_copy(void *to, unsigned long from, unsigned long bytes, const char *copy,
                           unsigned long size)
{
    unsigned long offset = from - (unsigned long)copy;
    if (bytes > size || offset > size - bytes)
        return 0;
    __builtin_memcpy(to, copy + offset, bytes);
    return 1;
}

INLINE int __upc_write_copy(unsigned long to, const void *from, unsigned long bytes, char *copy,
                            unsigned long size)
{
    unsigned long offset = to - (unsigned long)copy;
    if (bytes > size || offset > size - bytes)
        return 0;
    __builtin_memcpy(copy + offset, from, bytes);
    return 1;
}

/* Whether it can be converted to an integer of so many bits. */
INLINE int __upc_fits(double number, int bits, int is_signed)
{
    double limit = 2.0 * (double)((unsigned __int128)1 << (bits - is_signed - 1));
    return number < limit && (is_signed ? number >= -limit || number > -limit - 1 : number > -1);
}

INLINE void __upc_ask(__upc_ptr at, unsigned long bytes)
{
    __upc_prefetch_bytes(at.offset, at.rank, bytes);
}

INLINE void __upc_ask_row(__upc_ptr first, unsigned long stride, unsigned long count,
                          unsigned long size, unsigned long block)
{
    __upc_prefetch_elements(first, (long)stride, count, size, block);
}

/* Committing */

INLINE int __upc_log(void *to, unsigned site, __upc_ptr from, unsigned long bytes)
{
    char value[__upc_largest_logged];
    if (!__upc_log_read(value, site, from.offset, from.rank, bytes))
        return 0;
    __builtin_memcpy(to, value, bytes);
    return 1;
}

INLINE int __upc_log_operation(__upc_ptr domain, int fetches, int op, __upc_ptr target,
                               const void *a, const void *b, unsigned long size)
{
    return __upc_log_atomic(domain.offset, fetches, op, target, size, upl_impl_bits(a, size),
                            upl_impl_bits(b, size));
}

INLINE void __upc_replay(void *to, unsigned site, __upc_ptr from, unsigned long bytes)
{
    __builtin_memcpy(to, __upc_replay_read(site, from.offset, from.rank, bytes), bytes);
}
