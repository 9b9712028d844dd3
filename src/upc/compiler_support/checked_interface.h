/* What checked code needs from the library, beyond interface.h. It too can include nothing. */
#ifndef UPC_CHECKED_INTERFACE_H
#define UPC_CHECKED_INTERFACE_H

#include "atomic_interface.h"
#include "interface.h"

/* Beside the types of atomic_interface.h. */
enum { __upc_type_unknown, __upc_type_pointer = __upc_type_double + 1 };

#pragma GCC visibility push(default)

/* Only checks. */
void __upc_check_atomic(unsigned long key, int type, __upc_ptr target, const void *fetched,
                        const void *a, const void *b);

/* After that, upc_atomic_relaxed_nb or upc_atomic_relaxed_nbi, with its result withheld. */
unsigned long __upc_checked_fetch(__upc_ptr domain, void *fetched, int op, __upc_ptr target,
                                  const void *a, const void *b, int has_handle);

/* A cast to a local pointer. */
void *__upc_checked_cast(__upc_ptr pointer);

#pragma GCC visibility pop

#endif
