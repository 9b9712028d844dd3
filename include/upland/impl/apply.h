/* The arithmetic of the operations, as pure functions. A number of any type travels as its bytes in
 * the low end of a uint64_t; the bytes above are zero in arguments and unspecified in results. */
#ifndef UPLAND_IMPL_APPLY_H
#define UPLAND_IMPL_APPLY_H

#include <upland/types.h>

UPL_IMPL_HELPER uint64_t upl_impl_bits(const void *number, size_t size)
{
    uint64_t bits = 0;
    __builtin_memcpy(&bits, number, size);
    return bits;
}

/* Exact, for a float too. */
UPL_IMPL_HELPER double upl_impl_to_real(size_t size, uint64_t bits)
{
    float narrow;
    double wide;
    __builtin_memcpy(&narrow, &bits, sizeof narrow);
    __builtin_memcpy(&wide, &bits, sizeof wide);
    return size == sizeof narrow ? (double)narrow : wide;
}

/* A double has over twice a float's digits, so rounding the double sum or product of two floats
 * gives the float sum or product. */
UPL_IMPL_HELPER uint64_t upl_impl_from_real(size_t size, double wide)
{
    float narrow = (float)wide;
    return size == sizeof narrow ? upl_impl_bits(&narrow, sizeof narrow)
                                 : upl_impl_bits(&wide, sizeof wide);
}

UPL_IMPL_HELPER bool upl_impl_less(upl_impl_kind kind, size_t size, uint64_t x, uint64_t y)
{
    size_t spare = 64 - 8 * size;
    if (kind == UPL_IMPL_FLOATING)
        return upl_impl_to_real(size, x) < upl_impl_to_real(size, y);
    return kind == UPL_IMPL_SIGNED ? (int64_t)(x << spare) < (int64_t)(y << spare) : x < y;
}

UPL_IMPL_HELPER bool upl_impl_equal(upl_impl_kind kind, size_t size, uint64_t x, uint64_t y)
{
    double p = upl_impl_to_real(size, x);
    double q = upl_impl_to_real(size, y);
    return kind == UPL_IMPL_FLOATING ? p <= q && p >= q : x == y; /* ==, without -Wfloat-equal */
}

/* What `op` leaves in a target that held `x`. */
UPL_IMPL_HELPER uint64_t upl_impl_apply(upl_impl_kind kind, size_t size, upl_op op, uint64_t x,
                                        uint64_t a, uint64_t b)
{
    bool real = kind == UPL_IMPL_FLOATING;
    double p = upl_impl_to_real(size, x);
    double q = upl_impl_to_real(size, a);
    switch (op) {
    case UPL_SET: return a;
    case UPL_CSWAP: return upl_impl_equal(kind, size, x, a) ? b : x;
    case UPL_AND: return x & a;
    case UPL_OR: return x | a;
    case UPL_XOR: return x ^ a;
    case UPL_ADD: return real ? upl_impl_from_real(size, p + q) : x + a;
    case UPL_SUB: return real ? upl_impl_from_real(size, p - q) : x - a;
    case UPL_MULT: return real ? upl_impl_from_real(size, p * q) : x * a;
    case UPL_INC: return real ? upl_impl_from_real(size, p + 1) : x + 1;
    case UPL_DEC: return real ? upl_impl_from_real(size, p - 1) : x - 1;
    case UPL_MIN: return upl_impl_less(kind, size, x, a) ? x : a;
    case UPL_MAX: return upl_impl_less(kind, size, a, x) ? x : a;
    case UPL_GET:
    default: return x;
    }
}

#endif
