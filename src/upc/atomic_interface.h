/* What inline atomics need from the library. As with interface.h, compiled programs depend on every
 * value here, and it can include nothing. */
#ifndef UPC_ATOMIC_INTERFACE_H
#define UPC_ATOMIC_INTERFACE_H

/* As in upl_type. */
enum {
    __upc_type_i8 = 1,
    __upc_type_u8,
    __upc_type_i16,
    __upc_type_u16,
    __upc_type_i32,
    __upc_type_u32,
    __upc_type_i64,
    __upc_type_u64,
    __upc_type_float,
    __upc_type_double
};

/* As in upl_op. */
enum {
    __upc_op_get = 1 << 0,
    __upc_op_set = 1 << 1,
    __upc_op_cswap = 1 << 2,
    __upc_op_and = 1 << 3,
    __upc_op_or = 1 << 4,
    __upc_op_xor = 1 << 5,
    __upc_op_add = 1 << 6,
    __upc_op_sub = 1 << 7,
    __upc_op_mult = 1 << 8,
    __upc_op_inc = 1 << 9,
    __upc_op_dec = 1 << 10,
    __upc_op_min = 1 << 11,
    __upc_op_max = 1 << 12
};

/* The fields of a domain's key, as in <upland/domain.h>. */
enum { __upc_key_ops_at = 16, __upc_key_type_at = 32, __upc_key_type_mask = 15 };

/* What was asked, in one register. */
struct __upc_request {
    unsigned op;
    unsigned char type;
    _Bool is_strict;
    unsigned short fetches;
};

#pragma GCC visibility push(default)

/* The C API's own, under names that do not clash with its headers. */
extern unsigned long *const __upc_domain_keys __asm__("upl_impl_domain_keys");
extern unsigned long __upc_incomplete __asm__("upl_impl_pending");
extern __thread unsigned long __upc_queued __asm__("upl_impl_queued")
    __attribute__((tls_model("initial-exec")));

/* Performs a request that the domain allows, on any target; a bad one ends the job. Numbers travel
 * as in <upland/impl/apply.h>. Returns the old value if the request fetches. */
unsigned long __upc_atomic_anywhere(unsigned long key, struct __upc_request asked,
                                    unsigned long offset, unsigned rank, unsigned long a,
                                    unsigned long b);

#pragma GCC visibility pop

#endif
