/* Emitting the optimiser's text. */
#ifndef UPCC_LOWER_REWRITE_H
#define UPCC_LOWER_REWRITE_H

#include "syntax/rewrite.h"

void emit_fragments(fragment_list text);

/* Emits what stands for the node in the present version, if anything does. */
bool emit_rewrite(const node *any);

/* Whether a shared lvalue is a private one in the present version. */
bool is_private_here(const node *lvalue);

/* Whether an update, or a call of upc_atomic_relaxed, is marked there. */
bool is_deferred(const node *update);

#endif
