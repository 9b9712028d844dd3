/* What a loop evaluates ahead of its iterations. The program may never do so, so none of it can
 * fail.
 *
 * A count of iterations includes the present one, so it is at least 1. Strides may be negative, but
 * come modulo 2^64. A block of 0 is indefinite. */

/* Arithmetic */

INLINE unsigned long __upc_least(unsigned long a, unsigned long b)
{
    return a < b ? a : b;
}

INLINE unsigned long __upc_magnitude(unsigned long stride)
{
    return (long)stride < 0 ? -stride : stride;
}

INLINE long __upc_quotient(long a, long b)
{
    return b == 0 || b == -1 ? (long)((unsigned long)a * (unsigned long)b) : a / b;
}

INLINE long __upc_remainder(long a, long b)
{
    return b == 0 || b == -1 ? 0 : a % b;
}

INLINE unsigned long __upc_unsigned_quotient(unsigned long a, unsigned long b)
{
    return b == 0 ? 0 : a / b;
}

INLINE unsigned long __upc_unsigned_remainder(unsigned long a, unsigned long b)
{
    return b == 0 ? 0 : a % b;
}

/* Reads. A bad one gives zeros. */

INLINE void __upc_read_early(void *to, __upc_ptr from, unsigned long bytes)
{
    void *word;
    char slowly[sizeof from];
    if (bytes > sizeof(long) || !__upc_find(from, bytes, __upc_relaxed, &word)) {
        __upc_try_read(slowly, from.offset, from.rank, bytes);
        __builtin_memcpy(to, slowly, bytes);
    } else {
        unsigned long value = __upc_load_word(word, bytes);
        __builtin_memcpy(to, &value, bytes);
    }
}

INLINE void __upc_load_within(void *to, unsigned long from, unsigned long bytes,
                              unsigned long object, unsigned long size)
{
    if (size >= bytes && from - object <= size - bytes)
        __builtin_memcpy(to, (const void *)from, bytes);
    else
        __builtin_memset(to, 0, bytes);
}

struct __upc_memo {
    char value[sizeof(__upc_ptr)];
    int is_known;
};

INLINE void __upc_load_once(void *to, unsigned long from, unsigned long bytes,
                            struct __upc_memo *memo)
{
    char slowly[sizeof memo->value];
    if (__builtin_expect(!memo->is_known, 0)) {
        __upc_try_load(slowly, (const void *)from, bytes);
        __builtin_memcpy(memo->value, slowly, bytes);
        memo->is_known = 1;
    }
    __builtin_memcpy(to, memo->value, bytes);
}

/* Counting */

/* How many of `count` iterations go no further than `distance`. */
INLINE unsigned long __upc_within(unsigned long count, unsigned long distance,
                                  unsigned long step_size)
{
    unsigned long moved;
    if (__builtin_constant_p(step_size) && step_size != 0)
        return __upc_least(count - 1, distance / step_size) + 1;
    return !__builtin_mul_overflow(count - 1, step_size, &moved) && moved <= distance
               ? count
               : distance / step_size + 1;
}

/* How many of them keep a value from 0 to `highest`. */
INLINE unsigned long __upc_confine(unsigned long count, unsigned long start, unsigned long stride,
                                   unsigned long highest)
{
    if (start > highest)
        return 1;
    return __upc_within(count, (long)stride < 0 ? start : highest - start, __upc_magnitude(stride));
}

/* How many of them follow this one before the first that is this thread's. `at` is not. */
INLINE unsigned long __upc_others_after(unsigned long count, __upc_ptr at, unsigned long stride,
                                        unsigned long block)
{
    unsigned long phase = block == 1 ? 0 : at.phase, step_size = __upc_magnitude(stride);
    long threads = (long)stride < 0 ? (long)at.rank - __upc_me : __upc_me - (long)at.rank;
    if (block == 0 || step_size == 0)
        return count - 1;
    if (step_size > block)
        return __upc_search_own(count, at.rank, (unsigned)phase, (long)stride, block) - 1;
    threads += threads < 0 ? __upc_threads() : 0;
    if (threads == 0) /* a shared operand has changed since the test */
        return 0;
    return __upc_within(count,
                        (unsigned long)threads * block -
                            ((long)stride < 0 ? block - 1 - phase : phase) - 1,
                        step_size) -
           1;
}
