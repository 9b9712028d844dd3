/* The prelude of every translated file. */
#include "inline.h"

#include "../compiler_support/interface.h"
#include "../compiler_support/record_interface.h"
#include "core.h"
#include "start.h"

PURE int __upc_threads(void)
{
    return __upc_static_threads != 0 ? __upc_static_threads : __upc_n;
}

PURE int __upc_mythread(void)
{
    return __upc_me;
}

/* Pointers */

typedef __upc_ptr __upc_unaligned_ptr __attribute__((aligned(1)));

PURE __upc_ptr __upc_pointer(unsigned long offset, unsigned rank, unsigned phase)
{
    __upc_ptr made;
    made.offset = offset;
    made.rank = rank;
    made.phase = phase;
    return made;
}

PURE __upc_ptr __upc_null(void)
{
    return __upc_pointer(0, 0, 0);
}

/* A static object starts on thread 0. Saying so lets the arithmetic fold. */
PURE __upc_ptr __upc_start(__upc_ptr object)
{
    return __upc_pointer(object.offset, 0, 0);
}

PURE __upc_ptr __upc_on_thread(__upc_ptr start, int thread)
{
    return __upc_pointer(start.offset, (unsigned)thread, 0);
}

PURE __upc_ptr __upc_member(__upc_ptr whole, unsigned long bytes)
{
    return __upc_pointer(whole.offset + bytes, whole.rank, 0);
}

PURE __upc_ptr __upc_reset_phase(__upc_ptr pointer)
{
    return __upc_member(pointer, 0);
}

PURE __upc_ptr __upc_recast(__upc_ptr pointer, unsigned long old_size, unsigned long old_block,
                            unsigned long size, unsigned long block)
{
    return old_size == size && old_block == block ? pointer : __upc_reset_phase(pointer);
}

PURE unsigned long __upc_rank(__upc_ptr pointer)
{
    return pointer.rank;
}

PURE unsigned long __upc_phase(__upc_ptr pointer)
{
    return pointer.phase;
}

PURE int __upc_is_set(__upc_ptr pointer)
{
    return pointer.offset != 0;
}

PURE int __upc_equal(__upc_ptr a, __upc_ptr b)
{
    return a.offset == b.offset && a.rank == b.rank;
}

PURE int __upc_unequal(__upc_ptr a, __upc_ptr b)
{
    return !__upc_equal(a, b);
}

/* Both divisions round down. For n < 0, floor(n / d) = ~(~n / d). */
INLINE long __upc_divide(long n, unsigned long divisor)
{
    long sign = n >> 63;
    if (__builtin_constant_p(divisor) && (divisor & (divisor - 1)) == 0)
        return n >> __builtin_ctzl(divisor);
    return sign ^ (long)((unsigned long)(n ^ sign) / divisor);
}

/* (n + 1/2) / THREADS is at least 1 / (2 THREADS) from any integer, and the reciprocal's error is
 * less than that while |n| < 2^61 / THREADS. */
INLINE long __upc_divide_by_threads(long n)
{
    if (__upc_static_threads != 0)
        return __upc_divide(n, (unsigned long)__upc_threads());
    return (long)((__int128)(long)(2 * (unsigned long)n + 1) * __upc_job.reciprocal >> 64);
}

PURE __upc_ptr __upc_add(__upc_ptr pointer, long count, unsigned long size, unsigned long block)
{
    long old_phase = block == 1 ? 0 : (long)pointer.phase, blocks, phase, rounds;
    if (block == 0)
        return __upc_member(pointer, (unsigned long)count * size);
    blocks = __upc_divide(old_phase + count, block);
    phase = old_phase + count - blocks * (long)block;
    rounds = __upc_divide_by_threads(pointer.rank + blocks);
    return __upc_pointer(
        pointer.offset + (unsigned long)(rounds * (long)block + phase - old_phase) * size,
        (unsigned)(pointer.rank + blocks - rounds * __upc_threads()), (unsigned)phase);
}

/* The same, for a count of 1 and of -1. */
PURE __upc_ptr __upc_next(__upc_ptr pointer, unsigned long size, unsigned long block)
{
    if (block == 0 || (block > 1 && pointer.phase + 1UL < block))
        return __upc_pointer(pointer.offset + size, pointer.rank, block ? pointer.phase + 1 : 0);
    if (pointer.rank + 1 < (unsigned)__upc_threads())
        return __upc_pointer(pointer.offset - (block - 1) * size, pointer.rank + 1, 0);
    return __upc_pointer(pointer.offset + size, 0, 0);
}

PURE __upc_ptr __upc_previous(__upc_ptr pointer, unsigned long size, unsigned long block)
{
    unsigned last = (unsigned)block - 1;
    if (block == 0 || (block > 1 && pointer.phase > 0))
        return __upc_pointer(pointer.offset - size, pointer.rank, block ? pointer.phase - 1 : 0);
    if (pointer.rank > 0)
        return __upc_pointer(pointer.offset + last * size, pointer.rank - 1, last);
    return __upc_pointer(pointer.offset - size, (unsigned)__upc_threads() - 1, last);
}

PURE long __upc_difference(__upc_ptr a, __upc_ptr b, unsigned long size, unsigned long block)
{
    long elements = (long)(a.offset - b.offset) / (long)size;
    long phases = block == 1 ? 0 : (long)a.phase - b.phase;
    if (block == 0)
        return elements;
    return (elements - phases) * __upc_threads() + ((long)a.rank - b.rank) * (long)block + phases;
}

/* Accesses */

/* Beside the orders: a relaxed access to a static object or to an element of one. It is aligned,
 * and its zone is known: the symmetric one if it is dealt out in blocks, and otherwise thread 0's
 * own. */
enum { __upc_relaxed_symmetric = 2, __upc_relaxed_own };

/* upl_impl_translate, for a word whose offset must have none of the bits `misalignment`. The back
 * end's time goes with the instructions and branches that it sees, so on x86-64 it sees one of
 * each. Both jumps leave the carry clear. */
INLINE int __upc_translate(__upc_ptr pointer, unsigned long misalignment, void **address)
{
#ifdef __x86_64__
    unsigned long place;
    void *at;
    _Bool is_found;
    __asm__ __volatile__(
        "{lea -%c[origin](%[offset]), %[place]|lea %[place], [%[offset] - %c[origin]]}\n\t"
        "{lea -%c[origin](%[offset]), %[at]|lea %[at], [%[offset] - %c[origin]]}\n\t"
        "{shr $63, %[at]|shr %[at], 63}\n\t"
        "{lea (%[at], %[rank], 2), %[at]|lea %[at], [%[at] + %[rank] * 2]}\n\t" /* the window */
        "{test %[misalignment], %[offset]|test %[offset], %[misalignment]}\n\t"
        "jnz .Lupc_done%=\n\t"
        "{cmp %[ranks], %[rank]|cmp %[rank], %[ranks]}\n\t"
        "jae .Lupc_done%=\n\t"
        "{cmp (%[ends], %[at], 8), %[place]|cmp %[place], [%[ends] + %[at] * 8]}\n\t"
        "{mov %c[biases](%[ends], %[at], 8), %[at]|mov %[at], [%[ends] + %[at] * 8 + "
        "%c[biases]]}\n\t"
        "{lea (%[at], %[offset]), %[at]|lea %[at], [%[at] + %[offset]]}\n"
        ".Lupc_done%=:"
        : "=@ccc"(is_found), [place] "=&r"(place), [at] "=&r"(at)
        : [offset] "r"(pointer.offset), [rank] "r"((unsigned long)pointer.rank),
          [misalignment] "er"(misalignment), [ends] "r"(__upc_job.ends),
          [origin] "i"(UPL_IMPL_ORIGIN), [ranks] "i"(UPL_IMPL_WINDOW_RANKS),
          [biases] "i"(UPL_IMPL_WINDOWS * sizeof(long)));
    *address = at;
    return is_found;
#else
    return upl_impl_translate(__upc_job.ends, __upc_job.biases, pointer.offset, pointer.rank,
                              misalignment + 1, address);
#endif
}

/* Whether a relaxed access of `size` bytes, a power of two, can be one instruction at `*address`. A
 * static array's rank comes from arithmetic, which can give a bad one only with a bad offset. */
INLINE int __upc_find(__upc_ptr pointer, unsigned long size, int order, void **address)
{
    unsigned long first = UPL_IMPL_ORIGIN + (order == __upc_relaxed_own ? 1UL << 63 : 0), end;
    const unsigned long *window =
        __upc_job.ends + upl_impl_window_of(first, pointer.rank % UPL_IMPL_WINDOW_RANKS);
    if (order == __upc_strict)
        return 0;
    if (order == __upc_relaxed)
        return (int)__builtin_expect(__upc_translate(pointer, size - 1, address), 1);
    *address = (void *)(window[UPL_IMPL_WINDOWS] + pointer.offset);
    LOAD(end, window);
    return (int)__builtin_expect(pointer.offset - UPL_IMPL_ORIGIN < end &&
                                     (order != __upc_relaxed_own || pointer.offset >= first),
                                 1);
}

/* The same for a pointer-to-shared. It also fails if the processor cannot move one whole. */
INLINE int __upc_find_wide(__upc_ptr pointer, int order, void **address)
{
    return UPL_IMPL_IS_X86 && order != __upc_strict &&
           __builtin_expect(
               __upc_translate(pointer, (unsigned long)__upc_job.wide_misalignment, address), 1);
}

/* A checked file's accesses all go to the library. */
#ifdef UPC_CHECKED
#define INLINE_ORDER(order) __upc_strict
#else
#define INLINE_ORDER(order) order
#endif
#define FIND(pointer, size, order, address) __upc_find(pointer, size, INLINE_ORDER(order), address)

INLINE void __upc_get(void *to, __upc_ptr from, unsigned long bytes, int order)
{
    __upc_read(to, from.offset, from.rank, bytes, order == __upc_strict);
}

INLINE void __upc_put(__upc_ptr to, const void *from, unsigned long bytes, int order)
{
    __upc_write(to.offset, to.rank, from, bytes, order == __upc_strict);
}

INLINE void __upc_release_temporary(void *const *variable)
{
    if (*variable)
        __upc_free_temporary(variable);
}

INLINE unsigned long __upc_most(unsigned long a, unsigned long b)
{
    return a > b ? a : b;
}

/* The window is at most `length` bytes from `first`, in an image of `size`. */
INLINE void __upc_clear_window(struct __upc_field *field, void *image, unsigned long size,
                               unsigned long first, unsigned long length)
{
    field->image = image;
    field->first = first;
    field->end = length < size - first ? first + length : size;
    __builtin_memset(field->image + first, 0, field->end - first);
}

#define DEFINE_ACCESS(T, get, put)                                                                 \
    INLINE T get(__upc_ptr from, int order)                                                        \
    {                                                                                              \
        void *word;                                                                                \
        T value, slowly;                                                                           \
        if (!FIND(from, sizeof(T), order, &word))                                                  \
            return __upc_get(&slowly, from, sizeof(T), order), slowly;                             \
        LOAD(value, word);                                                                         \
        return value;                                                                              \
    }                                                                                              \
    INLINE T put(__upc_ptr to, T value, int order)                                                 \
    {                                                                                              \
        void *word;                                                                                \
        T slowly;                                                                                  \
        if (FIND(to, sizeof(T), order, &word))                                                     \
            STORE(word, value);                                                                    \
        else                                                                                       \
            slowly = value, __upc_put(to, &slowly, sizeof(T), order);                              \
        return value;                                                                              \
    }
DEFINE_ACCESS(_Bool, __upc_get_bool, __upc_put_bool)
DEFINE_ACCESS(char, __upc_get_char, __upc_put_char)
DEFINE_ACCESS(signed char, __upc_get_schar, __upc_put_schar)
DEFINE_ACCESS(unsigned char, __upc_get_uchar, __upc_put_uchar)
DEFINE_ACCESS(short, __upc_get_short, __upc_put_short)
DEFINE_ACCESS(unsigned short, __upc_get_ushort, __upc_put_ushort)
DEFINE_ACCESS(int, __upc_get_int, __upc_put_int)
DEFINE_ACCESS(unsigned, __upc_get_uint, __upc_put_uint)
DEFINE_ACCESS(long, __upc_get_long, __upc_put_long)
DEFINE_ACCESS(unsigned long, __upc_get_ulong, __upc_put_ulong)
DEFINE_ACCESS(long long, __upc_get_llong, __upc_put_llong)
DEFINE_ACCESS(unsigned long long, __upc_get_ullong, __upc_put_ullong)
DEFINE_ACCESS(float, __upc_get_float, __upc_put_float)
DEFINE_ACCESS(double, __upc_get_double, __upc_put_double)

/* A bit-field that is the bits `mask` of an aligned word of `size` bytes. See __upc_read_bits. */

INLINE unsigned long __upc_load_word(const void *word, unsigned long size)
{
    return size == 1   ? __atomic_load_n((const unsigned char *)word, __ATOMIC_RELAXED)
           : size == 2 ? __atomic_load_n((const unsigned short *)word, __ATOMIC_RELAXED)
           : size == 4 ? __atomic_load_n((const unsigned *)word, __ATOMIC_RELAXED)
                       : __atomic_load_n((const unsigned long *)word, __ATOMIC_RELAXED);
}

INLINE void __upc_store_word(void *word, unsigned long size, unsigned long value)
{
    if (size == 1)
        __atomic_store_n((unsigned char *)word, (unsigned char)value, __ATOMIC_RELAXED);
    else if (size == 2)
        __atomic_store_n((unsigned short *)word, (unsigned short)value, __ATOMIC_RELAXED);
    else if (size == 4)
        __atomic_store_n((unsigned *)word, (unsigned)value, __ATOMIC_RELAXED);
    else
        __atomic_store_n((unsigned long *)word, value, __ATOMIC_RELAXED);
}

INLINE unsigned long __upc_get_bits(__upc_ptr from, unsigned long size, unsigned long mask,
                                    int order)
{
    void *word;
    return FIND(from, size, order, &word) ? __upc_load_word(word, size)
                                          : __upc_read_bits(from.offset, from.rank, mask, order);
}

/* A byte that the field shares with others is written only if it changes. */
INLINE int __upc_writes_byte(unsigned long place, unsigned long mask, unsigned long changes)
{
    return (mask >> place * 8 & 255) == 255 || (changes >> place * 8 & 255) != 0;
}

INLINE void __upc_put_bits(__upc_ptr to, unsigned long size, unsigned long mask, unsigned long bits,
                           unsigned long old, int has_old, int order)
{
    void *word;
    unsigned long changes, place;
    if (!FIND(to, size, order, &word)) {
        __upc_write_bits(to.offset, to.rank, mask, bits, old, has_old, order);
        return;
    }
    old = __upc_load_word(word, size);
    changes = (old ^ bits) & mask;
    if (__upc_writes_byte(0, mask, changes) && __upc_writes_byte(size - 1, mask, changes)) {
        __upc_store_word(word, size, old ^ changes);
        return;
    }
#pragma GCC unroll 8
    for (place = 0; place < size; place++) {
        if (__upc_writes_byte(place, mask, changes))
            __upc_store_word((char *)word + place, 1, (old ^ changes) >> place * 8);
    }
}

/* The library returns it by value, since gcc is slow to optimise an aligned one in memory. */
INLINE __upc_ptr __upc_get_ptr(__upc_ptr from, int order)
{
#ifdef UPC_CHECKED
    __upc_ptr pointer;
    return __upc_get(&pointer, from, sizeof from, order), pointer;
#else
    void *word;
    upl_impl_value value;
    if (!__upc_find_wide(from, order, &word) || !upl_impl_try_load_wide(word, &value))
        return __upc_read_pointer(from.offset, from.rank, order == __upc_strict);
    return __upc_pointer(value.halves[0], (unsigned)value.halves[1],
                         (unsigned)(value.halves[1] >> 32));
#endif
}

INLINE __upc_ptr __upc_put_ptr(__upc_ptr to, __upc_ptr pointer, int order)
{
    void *word;
    __upc_ptr slowly;
    upl_impl_value value;
    value.halves[0] = pointer.offset;
    value.halves[1] = (unsigned long)pointer.phase << 32 | pointer.rank;
    if (!__upc_find_wide(to, INLINE_ORDER(order), &word) || !upl_impl_try_store_wide(word, &value))
        slowly = pointer, __upc_put(to, &slowly, sizeof to, order);
    return pointer;
}

/* upc_forall */

INLINE int __upc_is_nested(void)
{
    return __upc_in_body;
}

INLINE int __upc_enter_body(void)
{
    int outer = __upc_in_body;
    __upc_in_body = 1;
    return outer;
}

INLINE void __upc_leave_body(const int *outer)
{
    __upc_in_body = *outer;
}

INLINE int __upc_owns_address(__upc_ptr pointer)
{
    return pointer.rank == (unsigned)__upc_me;
}

INLINE int __upc_owns_unsigned(unsigned long affinity)
{
    unsigned long threads = (unsigned long)__upc_threads();
    unsigned long rounds = __builtin_expect(affinity >> 42 == 0, 1)
                               ? (unsigned long)__upc_divide_by_threads((long)affinity)
                               : affinity / threads;
    return affinity - rounds * threads == (unsigned long)__upc_me;
}

/* A negative one is undefined. It is counted round, so that its iteration is not lost. */
INLINE int __upc_owns_signed(long affinity)
{
    if (__builtin_expect(affinity < 0, 0))
        affinity = affinity % __upc_threads() + __upc_threads();
    return __upc_owns_unsigned((unsigned long)affinity);
}
