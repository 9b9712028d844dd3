/* One operation on one mapped word. Every scalar access and every atomic ends here, inline or in
 * the library, so all of them are atomic with one another. */
#ifndef UPLAND_IMPL_EXECUTE_H
#define UPLAND_IMPL_EXECUTE_H

#include <upland/impl/apply.h>
#include <upland/impl/machine.h>
#include <upland/impl/pending.h>

/* The operations that need no compare-and-swap loop of ours. */
UPL_IMPL_HELPER upl_ops upl_impl_native_ops(upl_impl_kind kind)
{
    if (kind == UPL_IMPL_FLOATING || kind == UPL_IMPL_POINTER)
        return UPL_GET | UPL_SET;
    return UPL_GET | UPL_SET | UPL_CSWAP | UPL_AND | UPL_OR | UPL_XOR | UPL_ADD | UPL_SUB |
           UPL_INC | UPL_DEC;
}

/* The machine has one family of instructions per width. Here a cswap compares bits, and a set that
 * is not `exchanging` is a plain store that returns 0. */
#define UPL_IMPL_DEFINE_NATIVE(name, T)                                                            \
    UPL_IMPL_HELPER T name(upl_op op, bool exchanging, void *address, T a, T b)                    \
    {                                                                                              \
        typedef __typeof__(T) __attribute__((may_alias)) word_type;                                \
        word_type *word = (word_type *)address;                                                    \
        if (op == UPL_GET)                                                                         \
            return __atomic_load_n(word, __ATOMIC_RELAXED);                                        \
        if (op == UPL_SET && !exchanging)                                                          \
            return __atomic_store_n(word, a, __ATOMIC_RELAXED), (T)0;                              \
        if (op == UPL_SET)                                                                         \
            return __atomic_exchange_n(word, a, UPL_IMPL_UPDATE_ORDER);                            \
        if (op == UPL_CSWAP)                                                                       \
            return __atomic_compare_exchange_n(word, &a, b, 0, __ATOMIC_RELAXED,                   \
                                               __ATOMIC_RELAXED),                                  \
                   a;                                                                              \
        if (op == UPL_AND)                                                                         \
            return __atomic_fetch_and(word, a, UPL_IMPL_UPDATE_ORDER);                             \
        if (op == UPL_OR)                                                                          \
            return __atomic_fetch_or(word, a, UPL_IMPL_UPDATE_ORDER);                              \
        if (op == UPL_XOR)                                                                         \
            return __atomic_fetch_xor(word, a, UPL_IMPL_UPDATE_ORDER);                             \
        if (op == UPL_ADD || op == UPL_INC)                                                        \
            return __atomic_fetch_add(word, op == UPL_INC ? (T)1 : a, UPL_IMPL_UPDATE_ORDER);      \
        return __atomic_fetch_sub(word, op == UPL_DEC ? (T)1 : a, UPL_IMPL_UPDATE_ORDER);          \
    }
UPL_IMPL_DEFINE_NATIVE(upl_impl_native_8, uint8_t)
UPL_IMPL_DEFINE_NATIVE(upl_impl_native_16, uint16_t)
UPL_IMPL_DEFINE_NATIVE(upl_impl_native_32, uint32_t)
UPL_IMPL_DEFINE_NATIVE(upl_impl_native_64, uint64_t)
#undef UPL_IMPL_DEFINE_NATIVE

UPL_IMPL_HELPER uint64_t upl_impl_native(size_t size, upl_op op, bool exchanging, void *word,
                                         uint64_t a, uint64_t b)
{
    switch (size) {
    case 1: return upl_impl_native_8(op, exchanging, word, (uint8_t)a, (uint8_t)b);
    case 2: return upl_impl_native_16(op, exchanging, word, (uint16_t)a, (uint16_t)b);
    case 4: return upl_impl_native_32(op, exchanging, word, (uint32_t)a, (uint32_t)b);
    default: return upl_impl_native_64(op, exchanging, word, a, b);
    }
}

UPL_IMPL_HELPER uint64_t upl_impl_on_number(upl_impl_kind kind, size_t size, upl_op op,
                                            bool exchanging, void *word, uint64_t a, uint64_t b)
{
    if ((upl_ops)op & upl_impl_native_ops(kind))
        return upl_impl_native(size, op, exchanging, word, a, b);

    uint64_t old = upl_impl_native(size, UPL_GET, false, word, 0, 0);
    for (;;) {
        uint64_t next = upl_impl_apply(kind, size, op, old, a, b);
        if ((op & (UPL_CSWAP | UPL_MIN | UPL_MAX)) && next == old)
            return old; /* took effect at the load, and leaves the cache line to its readers */
        uint64_t seen = upl_impl_native(size, UPL_CSWAP, true, word, old, next);
        if (UPL_IMPL_LIKELY(seen == old))
            return old;
        old = seen;
    }
}

UPL_IMPL_HELPER upl_ptr upl_impl_on_pointer(upl_op op, bool exchanging, upl_ptr *word, upl_ptr a,
                                            upl_ptr b)
{
    if (op == UPL_GET)
        return upl_impl_load_wide(word);
    if (op == UPL_SET && exchanging)
        return upl_impl_exchange_wide(word, a);
    if (op == UPL_SET)
        return upl_impl_store_wide(word, a), UPL_NULL;

    /* A failure that differs in phase alone is a match: try again with the stored phase. */
    upl_ptr old = a;
    while (!upl_impl_cas_wide(word, &old, b) && upl_ptr_equal(old, a)) {}
    return old;
}

/* An operand of any type. */
typedef union upl_impl_value {
    uint64_t bits; /* a number, as in apply.h */
    upl_ptr pointer;
} upl_impl_value;

UPL_IMPL_HELPER upl_impl_value upl_impl_value_of(const void *element, size_t size)
{
    upl_impl_value value;
    if (size == sizeof value.pointer)
        __builtin_memcpy(&value.pointer, element, size);
    else
        value.bits = upl_impl_bits(element, size);
    return value;
}

/* Performs `op`, which `kind` must allow. The old value goes to `fetched` unless that is null.
 *
 * A strict operation is a relaxed one between two full fences. On x86-64 a locked instruction is
 * both fences, so only an operation that may be a mere load needs one, to keep the thread's earlier
 * stores ahead of that load. */
UPL_IMPL_HELPER void upl_impl_execute(upl_impl_kind kind, size_t size, upl_op op, upl_order order,
                                      void *word, const upl_impl_value *a, const upl_impl_value *b,
                                      void *fetched)
{
#ifdef UPLAND_CHECK /* it is never reached, and without optimisation would fill every caller */
    (void)kind, (void)size, (void)op, (void)order, (void)word, (void)a, (void)b, (void)fetched;
    __builtin_trap();
#else
    bool fenced = order != UPL_RELAXED;
    bool exchanging = fenced || fetched != NULL;
    bool may_only_load =
        (op & (UPL_GET | UPL_MIN | UPL_MAX)) || (op == UPL_CSWAP && kind == UPL_IMPL_FLOATING);
    if (fenced && may_only_load)
        upl_impl_fence();
    else if (fenced)
        upl_impl_fence_unless_x86();

    if (kind == UPL_IMPL_POINTER) {
        upl_ptr old = upl_impl_on_pointer(op, exchanging, (upl_ptr *)word, a->pointer, b->pointer);
        if (fetched)
            __builtin_memcpy(fetched, &old, size);
    } else {
        uint64_t old = upl_impl_on_number(kind, size, op, exchanging, word, a->bits, b->bits);
        if (fetched)
            __builtin_memcpy(fetched, &old, size);
    }

    if (fenced)
        upl_impl_fence_unless_x86();
#endif
}

#endif
