/* From a plan to rewrites of the syntax tree. The text calls the functions of
 * src/upc/prelude/loops.h. */
#ifndef UPCC_OPTIMISE_EMIT_H
#define UPCC_OPTIMISE_EMIT_H

#include "optimise/plan/plan.h"
#include "syntax/rewrite.h"

/* Before a file's first nest. */
void emit_start(void);

/* Its inspector goes into `file`. */
void emit_nest(const nest_plan *plan, const node *source, additions *file);

#endif
