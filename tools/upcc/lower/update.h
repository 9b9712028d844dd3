/* Updates of a shared number that its owner can perform, and assignments that are marked. */
#ifndef UPCC_LOWER_UPDATE_H
#define UPCC_LOWER_UPDATE_H

#include "syntax/node.h"

/* Emits an update of a shared lvalue, if it is one of these. */
bool emit_owners_update(const node *update);

/* Whether a marked update or atomic is to use the thread's lanes. If so, the file gets the prelude
 * that it needs. */
bool uses_lanes(const node *update);

#endif
