/* What the optimiser must leave alone. These give a phrase such as "has a label", or NULL. */
#ifndef UPCC_ANALYSE_OBSTACLE_H
#define UPCC_ANALYSE_OBSTACLE_H

#include "syntax/node.h"

/* What has effects that the tree does not show. */
const char *obstacle_to_analysis(const node *code);

/* That, or what would mean something else in a second copy. */
const char *obstacle_to_copying(const node *code);

/* Whether a jump from elsewhere could land in it. */
bool has_label(const node *code);

/* The same, for the jumps that this function has. */
bool may_be_jumped_into(const node *code, const node *function);

/* Whether it is a statement after `case` or `default`. */
bool is_case(const node *source);

#endif
