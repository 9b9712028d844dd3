/* The prelude of a checked file, in the place of the base. No plain access is inline, and the
 * library's functions give way to their twins in compiler_support/checked.c. */
#include "inline.h"

#define UPC_CHECKED

#pragma redefine_extname __upc_read __upc_checked_read
#pragma redefine_extname __upc_write __upc_checked_write
#pragma redefine_extname __upc_copy __upc_checked_copy
#pragma redefine_extname __upc_read_field __upc_checked_read_field
#pragma redefine_extname __upc_write_field __upc_checked_write_field
#pragma redefine_extname __upc_viewed __upc_checked_view
#pragma redefine_extname upc_memcpy __upc_checked_memcpy
#pragma redefine_extname upc_memget __upc_checked_memget
#pragma redefine_extname upc_memput __upc_checked_memput
#pragma redefine_extname upc_memset __upc_checked_memset
#pragma redefine_extname upc_lock __upc_checked_lock
#pragma redefine_extname upc_lock_attempt __upc_checked_lock_attempt
#pragma redefine_extname upc_unlock __upc_checked_unlock

#include "base.h"

#include "../compiler_support/checked_interface.h"
#include "atomics.h"

__upc_atomic_function __upc_library_strict __asm__("upc_atomic_strict");
__upc_atomic_function __upc_library_relaxed __asm__("upc_atomic_relaxed");

/* Which of the functions of <upc_atomic.h> was called. */
enum { __upc_form_strict, __upc_form_relaxed, __upc_form_relaxed_nb, __upc_form_relaxed_nbi };

/* `type` is the one that the target was declared with. Returns a upc_handle_t. */
INLINE unsigned long __upc_checked_atomic(__upc_ptr domain, void *fetched, int op, __upc_ptr target,
                                          const void *a, const void *b, int form, int type)
{
    int is_strict = form == __upc_form_strict;
    __upc_atomic_function *library = is_strict ? __upc_library_strict : __upc_library_relaxed;
    __upc_check_atomic(domain.offset, type, target, fetched, a, b);
    if (form == __upc_form_relaxed_nb || form == __upc_form_relaxed_nbi)
        return __upc_checked_fetch(domain, fetched, op, target, a, b,
                                   form == __upc_form_relaxed_nb);
    if (__builtin_constant_p(op) && type != __upc_type_unknown && type != __upc_type_pointer)
        __upc_atomic(domain, fetched, op, target, a, b, library, is_strict, type, __upc_relaxed, 0);
    else
        library(domain, fetched, op, target, a, b);
    return 0;
}

/* As in <upland/impl/checked.h>. */
__attribute__((weak, visibility("default"))) char upl_impl_is_checked;
