/* Which accesses may overlap. They cannot if they are to different named objects; if one is to an
 * object that no pointer leads to; if one is to a private variable and the other is shared; if a
 * restrict pointer says so; or if C forbids an object to be accessed as both are (6.5p7). */
#ifndef UPCC_ANALYSE_ALIAS_H
#define UPCC_ANALYSE_ALIAS_H

#include "optimise/analyse/nest.h"

bool may_alias(const access *a, const access *b);

/* The same, with at least one of them writing. */
bool may_conflict(const access *a, const access *b);

/* The first access in the loop that may write what this one uses, or NULL. */
const access *writer_in(const loop_ir *within, const access *any);

/* Whether the cell is in a union that the loop also uses as another type. The back end must then
 * see the union, so no private pointer can stand for the cell. */
bool is_punned(const loop_ir *within, const access *any, const cell *part);

/* The pointer that an address was worked out from. Arithmetic cannot leave its object. */
const expr *origin_of(const expr *address);

#endif
