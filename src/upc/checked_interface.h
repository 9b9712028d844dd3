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

/* Reads a whole record for the sake of a bit-field, which is no use of its other members. Only its
 * first byte need be in bounds, since a program may leave out the padding at its end. */
void __upc_checked_get_bits(void *to, __upc_ptr from, unsigned long bytes, int order);

/* A cast to a local pointer. */
void *__upc_checked_cast(__upc_ptr pointer);

#pragma GCC visibility pop

#endif
