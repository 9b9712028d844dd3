/* Which calls can be inlined in the source. */
#ifndef UPCC_INLINE_CANDIDATE_H
#define UPCC_INLINE_CANDIDATE_H

#include "syntax/node.h"

/* The callee's definition, if it uses shared memory, never synchronises, is small, and would mean
 * the same within `host`, the function whose text the call ends up in; or NULL. */
const node *inlinable_callee(const node *call, const node *host);

/* The declaration of a definition's parameter after this one; after NULL, its first. */
const node *next_parameter(const node *definition, const node *previous);

/* The name that such a declaration declares. */
const token *parameter_name(const node *declaration);

/* Whether a token of the definition before its name is a part of its result's type. */
bool is_in_result_type(const node *definition, const token *word);

#endif
