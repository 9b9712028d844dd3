/* The calls of <upland/indexed.h> in two steps, so that a checker can come between. */
#ifndef ACCESS_INDEXED_CALLS_H
#define ACCESS_INDEXED_CALLS_H

#include "access/indexed.h"

typedef struct indexed_call {
    indexed_access access;
    upl_completion completion;
    upl_domain domain; /* null for a gather or a scatter */
} indexed_call;

/* These check all but the list. `type` is 0 for the general form. */
indexed_call indexed_get(void *to, upl_index_list from, upl_completion completion);
indexed_call indexed_put(upl_index_list to, const void *from, upl_completion completion);
indexed_call indexed_atomic(upl_domain domain, upl_type type, upl_op op, upl_index_list list,
                            const void *a, const void *b, void *fetched, bool is_uniform,
                            upl_completion completion);

upl_handle indexed_perform(indexed_call call);

#endif
