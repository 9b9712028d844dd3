/* The names in a function's body that has been inlined: __upc_KIND12_x for the x of copy 12. */
#ifndef UPCC_SYNTAX_INLINED_H
#define UPCC_SYNTAX_INLINED_H

#include "syntax/node.h"

/* A copy is a statement expression that begins by declaring its INLINED_DONE. */
typedef enum inlined_kind {
    INLINED_PARAMETER = 'p',
    INLINED_LOCAL = 'l',
    INLINED_RESULT = 'r',
    INLINED_DONE = 'd'
} inlined_kind;

const char *inlined_name(inlined_kind kind, int copy, const char *original);

bool name_is_inlined(const name *any, inlined_kind kind);
bool node_is_inlined_body(const node *any);

/* As the user wrote it. */
const char *name_as_written(const name *any);

#endif
