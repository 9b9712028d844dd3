/* Accesses by an index list, as <upland/indexed.h> describes them, for the layers above. */
#ifndef ACCESS_INDEXED_H
#define ACCESS_INDEXED_H

#include <upland/indexed.h>

/* The type of an access that only copies bytes: its operation is UPL_GET or UPL_SET. */
#define INDEXED_BYTES ((upl_type)0)

typedef struct indexed_access {
    const char *call; /* for messages */
    upl_index_list list;
    upl_type type;
    upl_op op;   /* one that the type allows */
    size_t size; /* of the access: the type's, and not 0. It may be less than an element. */

    /* As in a run (kernel.h), by position in the list. `stride` is `size` or 0. */
    const char *a, *b;
    size_t stride;
    char *results; /* not NULL for UPL_GET; otherwise NULL for bytes, and optional */
} indexed_access;

/* Performs the accesses on this host, and leaves the others buffered. A bad array or index ends the
 * job. The handle covers them all. */
upl_handle indexed_start(const indexed_access *access);

/* The two halves of those checks, for a list that is not empty. */
void indexed_require_array(const indexed_access *access);
upl_ptr indexed_element(const indexed_access *access, size_t position);

#endif
