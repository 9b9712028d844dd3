/* Escape analysis: which automatic objects a pointer from memory could lead to. */
#ifndef UPCC_ANALYSE_ESCAPE_H
#define UPCC_ANALYSE_ESCAPE_H

#include "syntax/node.h"

/* False if its address is only ever followed at once, or given to functions that do no more than
 * that. Any access to it is then known to be one. */
bool may_escape(const symbol *object);

#endif
