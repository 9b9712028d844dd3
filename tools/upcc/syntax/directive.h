/* OpenMP's directives. One is a run of tokens like any other, between two of these kinds. */
#ifndef UPCC_SYNTAX_DIRECTIVE_H
#define UPCC_SYNTAX_DIRECTIVE_H

#include "syntax/node.h"

/* They are white space, which no punctuator is. The first is spelt `#pragma omp`. */
enum { TOKEN_DIRECTIVE = '\r', TOKEN_DIRECTIVE_END = '\n' };

/* Such a statement's children are those expressions of its clauses that involve UPC, and then
 * `right`: the statement that follows, if there is one. */
static inline bool node_is_directive(const node *any)
{
    return any->kind == NODE_STATEMENT && any->first->kind == TOKEN_DIRECTIVE;
}

/* Whether a directive, or the #pragma before a loop, needs the loops within to stay as they are. */
bool node_fixes_nest(const node *statement);

/* Blanks any #pragma that only advises on unrolling or vectorising a loop with UPC. That would keep
 * the loop from the optimiser, which gains far more. */
void drop_loop_hints(const node *code);

#endif
