/* Integers and addresses as polynomials in a loop's iteration.
 *
 * Sums and products are exact in a signed type, in any iteration that evaluates them, since an
 * overflow would be undefined. In other types, and through narrowing, they hold in the type's bits;
 * where such a value is widened, there is an obligation that it does not wrap. */
#ifndef UPCC_ANALYSE_AFFINE_H
#define UPCC_ANALYSE_AFFINE_H

#include "optimise/analyse/evolution.h"

/* Atoms are invariant trees, and also:
 *
 *     by iterations   EXPR_ITERATIONs, and induction variables, for their values in iteration 0;
 *     by variables    any variable, for its value in this iteration, and EXPR_BOUNDEDs. */
typedef struct lineariser {
    const evolution *of;
    bool is_by_variables;
    const obligation *obligations; /* so far */
} lineariser;

/* The pointer-to-shared root + index. */
typedef struct linear_address {
    const expr *root;
    const polynomial *index; /* NULL if it has no such form */
    const expr *size, *block;
} linear_address;

/* The thread of an affinity is that of `at`. An integer x is element x of a cyclic array, and x / B
 * of one with blocks of B. */
typedef struct linear_affinity {
    linear_address at;
    bool is_integer, is_unsigned, is_floored;
} linear_affinity;

/* The exact value, or NULL. */
const polynomial *linearise(lineariser *self, const expr *value);

linear_address linearise_address(lineariser *self, const expr *address, const expr *size,
                                 const expr *block);
linear_affinity linearise_affinity(lineariser *self);

const expr *iteration_of(const loop_ir *any);

/* The first EXPR_ITERATION in it, or NULL. */
const expr *find_iteration(const polynomial *any);

/* What is left without its constant and its EXPR_BOUNDEDs, whose sum lies in this range; or NULL.
 */
const polynomial *without_slack(const polynomial *any, int64_t *lowest, int64_t *highest);

/* The first atom that is a variable which the loop writes, or NULL. */
const expr *find_moving(const evolution *self, const polynomial *any);

/* `count`, cut so that the obligations hold in that many iterations. */
const expr *confined(const evolution *self, const expr *count, const obligation *all);

void find_inductions(evolution *self);

#endif
