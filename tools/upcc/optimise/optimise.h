/* The optimiser, as the lowering sees it. It works a loop at a time, while that is being said. */
#ifndef UPCC_OPTIMISE_H
#define UPCC_OPTIMISE_H

#include "syntax/node.h"

/* A statement of any of the four kinds. */
void say_loop(const node *whole);

/* Within a run, some shared lvalues are plain C. `say_routed` says such a one. */
bool is_routed(const node *lvalue);
bool say_routed(const node *lvalue);

/* Ahead of an iteration, a variable that it will set is said as its value. Returns whether this is
 * one. */
bool say_definition(const node *use);

#endif
