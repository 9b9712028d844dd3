/* An access by an index list (<upland/indexed.h>): what it is, and whether it is legal. */
#ifndef ACCESS_INDEX_LIST_H
#define ACCESS_INDEX_LIST_H

#include <upland/indexed.h>

/* The type of an access that only copies bytes: its operation is UPL_GET or UPL_SET. */
#define INDEXED_BYTES ((upl_type)0)

typedef struct indexed_access {
    const char *call; /* for messages */
    upl_index_list list;
    upl_type type;
    upl_op op;   /* one that the type allows */
    size_t size; /* of the access: the type's, and not 0. It may be less than an element's. */

    /* As in a run (kernel.h), by position in the list. `stride` is `size` or 0. */
    const char *a, *b;
    size_t stride;
    char *results; /* not NULL for UPL_GET; otherwise NULL for bytes, and optional */
} indexed_access;

/* For a list that is not empty: ends the job unless its whole array is in the heap, and maps the
 * part that is on this host. */
void index_list_require_array(const indexed_access *access);

/* Ends the job, because the index at that position is out of range. */
UPL_IMPL_COLD _Noreturn void index_list_refuse(const indexed_access *access, size_t position);

/* The element at that position, or else that refusal. */
upl_ptr index_list_element(const indexed_access *access, size_t position);

#endif
