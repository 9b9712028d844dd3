/* Inlining, in the source, the small functions through which loops use shared memory. Their
 * accesses and loops are then the nest's own, and can be rewritten like any other. A call becomes
 *
 *     __builtin_choose_expr(0, THE CALL, ({ PARAMETERS = ARGUMENTS; BODY; result; }))
 *
 * so the C compiler still checks it as it was written. */
#ifndef UPCC_OPTIMISE_INLINE_H
#define UPCC_OPTIMISE_INLINE_H

#include "syntax/node.h"

/* For a file that has been parsed; `source` is its text, before the lexer changed that. Returns the
 * new text, to be freed, or NULL if there is nothing to inline. */
char *inline_helpers(const char *source, size_t *length);

/* For the new text, once it is parsed: a copy gets no warnings, since its function has had them. */
void silence_inlined(const node *code);

#endif
