/* The prelude of a checked file, in the place of the base. No access is inline, and the library's
 * functions give way to their twins in src/upc/checked.c. */
#include "inline.h"

#define UPC_CHECKED

#pragma redefine_extname __upc_read __upc_checked_read
#pragma redefine_extname __upc_write __upc_checked_write
#pragma redefine_extname __upc_copy __upc_checked_copy
#pragma redefine_extname upc_memcpy __upc_checked_memcpy
#pragma redefine_extname upc_memget __upc_checked_memget
#pragma redefine_extname upc_memput __upc_checked_memput
#pragma redefine_extname upc_memset __upc_checked_memset

#include "base.h"

#include "../checked_interface.h"

/* As in <upland/impl/checked.h>. */
__attribute__((weak, visibility("default"))) char upl_impl_is_checked;
