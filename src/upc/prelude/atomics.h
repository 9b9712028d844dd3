/* The prelude of a file with inline atomics. `type`, `op` and `order` are constants at every call,
 * and inlining leaves only their case. */
#include "inline.h"

#include "../compiler_support/atomic_interface.h"

INLINE upl_impl_kind __upc_kind_of(int type)
{
    return type >= __upc_type_float ? UPL_IMPL_FLOATING
           : type % 2               ? UPL_IMPL_SIGNED
                                    : UPL_IMPL_UNSIGNED;
}

INLINE unsigned long __upc_size_of(int type)
{
    return type >= __upc_type_float ? 4UL << (type - __upc_type_float) : 1UL << (type - 1) / 2;
}

INLINE int __upc_type_of(__upc_ptr domain)
{
    return (int)((domain.offset & UPL_IMPL_KEY_TYPE) >> UPL_IMPL_KEY_TYPE_AT);
}

INLINE unsigned long __upc_bits(const void *number, unsigned long size)
{
    return number ? upl_impl_bits(number, size) : 0;
}

/* Whether the call has exactly the arguments that `op` takes. */
INLINE int __upc_is_well_formed(int op, const void *fetched, const void *a, const void *b)
{
    return (fetched || op != UPL_IMPL_GET) &&
           !a == !!(op & (UPL_IMPL_GET | UPL_IMPL_INC | UPL_IMPL_DEC)) &&
           !b == (op != UPL_IMPL_CSWAP);
}

#define LIKELY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.999)

typedef void __upc_atomic_function(__upc_ptr, void *, int, __upc_ptr, const void *, const void *);

/* Whether the compiler can see that `pointer` leads to `size` bytes and no more. */
INLINE int __upc_is_whole(const void *pointer, unsigned long size)
{
    return __builtin_object_size(pointer, 0) == size && __builtin_object_size(pointer, 2) == size &&
           pointer;
}

/* For misuse, and for a domain of another type than was guessed. A variable whose address reached
 * the library could not live in a register, so it gets a copy. Anything else is passed as it is,
 * since the domain's type may be the wider. If it is the narrower, the rest of a fetching variable
 * becomes zero: to keep it would be to read a variable that is seldom initialised. */
INLINE void __upc_pass_on(__upc_ptr domain, void *fetched, int op, __upc_ptr target, const void *a,
                          const void *b, __upc_atomic_function *library, unsigned long size)
{
    unsigned long old = 0, x, y;
    if (__upc_is_whole(a, size))
        x = __upc_bits(a, size), a = &x;
    if (__upc_is_whole(b, size))
        y = __upc_bits(b, size), b = &y;
    library(domain, __upc_is_whole(fetched, size) ? &old : fetched, op, target, a, b);
    if (__upc_is_whole(fetched, size))
        __builtin_memcpy(fetched, &old, size);
}

/* Performs a well-formed call whose arguments lead to numbers of `type`'s size. */
INLINE void __upc_atomic_on_numbers(unsigned long key, void *fetched, int op, __upc_ptr target,
                                    const void *a, const void *b, int order, int type, int lookup)
{
    unsigned long size = __upc_size_of(type), x = __upc_bits(a, size), y = __upc_bits(b, size), old;
    int is_strict = order != __upc_relaxed;
    /* A strict operation follows the rank's earlier ones; a relaxed one, its thread's queue. The
     * target is tested last, since while a nest takes atomics its host is hard to predict. */
    unsigned long must_wait = is_strict ? __atomic_load_n(&__upc_incomplete, __ATOMIC_ACQUIRE)
                                        : __upc_queued | (fetched ? 0 : __upc_takes_atomics);
    void *word;
    if (LIKELY((upl_impl_key_mismatch(__upc_domain_keys, key, type, (unsigned)op) | must_wait) ==
               0) &&
        LIKELY(__upc_find(target, size, lookup, &word))) {
        old = upl_impl_execute_number(__upc_kind_of(type), size, op, is_strict, fetched != 0, word,
                                      x, y);
    } else {
        struct __upc_request request = {op, type, is_strict, fetched != 0};
        old = __upc_atomic_anywhere(key, request, target.offset, target.rank, x, y);
    }
    if (fetched)
        __builtin_memcpy(fetched, &old, size);
}

/* Does what `library` would do with the first six arguments. `type` is only a guess.
 * `lookup` is __upc_relaxed, or what stands for it with a static target.
 *
 * If it `has_variables`, each of the three pointers is null or leads to a whole variable of that
 * type. The domain's can then be no wider, so the values will do even if the guess is wrong, and
 * one call of the library serves for all that is not inline. */
INLINE void __upc_atomic(__upc_ptr domain, void *fetched, int op, __upc_ptr target, const void *a,
                         const void *b, __upc_atomic_function *library, int order, int type,
                         int lookup, int has_variables)
{
    if (LIKELY(__upc_is_well_formed(op, fetched, a, b) &&
               (has_variables || __upc_type_of(domain) == type)))
        __upc_atomic_on_numbers(domain.offset, fetched, op, target, a, b, order, type, lookup);
    else
        __upc_pass_on(domain, fetched, op, target, a, b, library, __upc_size_of(type));
}

/* gcc copies all of a function into each caller, and only then removes the cases that do not apply.
 * Through these it does that once for each type. */
#define DEFINE_ATOMIC(name, type)                                                                  \
    INLINE void name(__upc_ptr domain, void *fetched, int op, __upc_ptr target, const void *a,     \
                     const void *b, __upc_atomic_function *library, int order, int lookup,         \
                     int has_variables)                                                            \
    {                                                                                              \
        __upc_atomic(domain, fetched, op, target, a, b, library, order, type, lookup,              \
                     has_variables);                                                               \
    }
DEFINE_ATOMIC(__upc_atomic_i8, __upc_type_i8)
DEFINE_ATOMIC(__upc_atomic_u8, __upc_type_u8)
DEFINE_ATOMIC(__upc_atomic_i16, __upc_type_i16)
DEFINE_ATOMIC(__upc_atomic_u16, __upc_type_u16)
DEFINE_ATOMIC(__upc_atomic_i32, __upc_type_i32)
DEFINE_ATOMIC(__upc_atomic_u32, __upc_type_u32)
DEFINE_ATOMIC(__upc_atomic_i64, __upc_type_i64)
DEFINE_ATOMIC(__upc_atomic_u64, __upc_type_u64)
DEFINE_ATOMIC(__upc_atomic_float, __upc_type_float)
DEFINE_ATOMIC(__upc_atomic_double, __upc_type_double)
