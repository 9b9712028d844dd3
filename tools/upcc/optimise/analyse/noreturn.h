/* Code that never returns: a failed assertion, a message and then exit, a longjmp. It may do
 * anything, so a nest is not analysed any further there, but abandoned. */
#ifndef UPCC_ANALYSE_NORETURN_H
#define UPCC_ANALYSE_NORETURN_H

#include "optimise/analyse/nest.h"

/* Of an expression or a statement. */
bool never_returns(const node *code);

/* The first of these statements, other than a declaration or a loop, from which control can only go
 * on to one that never returns; or NULL. */
const node *find_dead_end(const node *statements);

/* Of such code. A statement counts with those after it if `goes_on`. */
exit_kind kind_of_exit(const node *code, bool goes_on);

#endif
