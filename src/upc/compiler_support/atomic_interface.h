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

/* As in access/lanes.h. */
extern __thread unsigned long __upc_takes_atomics __attribute__((tls_model("initial-exec")));

/* Performs a request on any target, with the domain's type; misuse ends the job. Numbers travel as
 * in <upland/impl/core.h>. Returns the old value if the request fetches. */
unsigned long __upc_atomic_anywhere(unsigned long key, struct __upc_request asked,
                                    unsigned long offset, unsigned rank, unsigned long a,
                                    unsigned long b);

#pragma GCC visibility pop

#endif
