/* Scalar evolution: what one iteration of a loop computes, in terms of the variables' values at the
 * top of its body. An iteration is the affinity, the body, the step and then the tests. */
#ifndef UPCC_ANALYSE_EVOLUTION_H
#define UPCC_ANALYSE_EVOLUTION_H

#include "optimise/analyse/nest.h"
#include "optimise/analyse/polynomial.h"

/* One for all the loop's reads of one address and type. */
typedef struct load {
    const access *access; /* the first of them */
    const expr *address;
    scalar type;
    const access *writer; /* one in the loop that may change it, or NULL */
    bool is_certain;      /* the first iteration makes it, or the test before that has */
    const loop_ir
        *fixed_for;     /* its loop, if that is an inner one and the whole nest leaves it alone */
    const node *source; /* an lvalue that has its value at the top of the body, or NULL */
    struct load *next;
} load;

/* A variable that every iteration moves by the same amount. */
typedef struct induction {
    const variable *variable;
    const polynomial *step;   /* in bytes for a private pointer, and elements for a global one */
    const expr *size, *block; /* of those elements */
    bool is_exact;            /* it does not wrap */
    bool is_in_header;        /* and nowhere else */
    struct induction *next;
} induction;

typedef struct loop_test {
    const expr *value;
    struct loop_test *next;
} loop_test;

/* That `value` stays from `lowest` to `highest`. */
typedef struct obligation {
    const polynomial *value;
    int64_t lowest, highest;
    const struct obligation *next;
} obligation;

/* A loop is *counted* if its header only moves induction variables, and compares values that are
 * linear in them. */
typedef struct trip_count {
    const expr *at_least; /* from this iteration on, unless it is left; NULL if it is not counted */
    bool is_exact;
    const obligation *obligations; /* that holds only while these do */
    reason why_not;
} trip_count;

typedef struct evolution {
    const nest *nest;
    const loop_ir *loop;

    /* By a cell's number. */
    const expr **addresses, **roots, **indices;
    /* By an access's: whether some iteration may not make it, though no inner loop is empty. */
    bool *is_conditional;
    /* By an access's: the innermost comparison by size that holds whenever it is made, or NULL. */
    const expr **predicates;
    /* By a variable's: its value in the next iteration, or NULL if that is the same. */
    const expr **next_values;
    /* By an inner loop's, if that is rectangular by itself: its tests. */
    const loop_test **inner_tests;
    /* By a loop's, if it is directly within: the variables' values on entry, as in next_values. */
    const expr ***entry_values;

    const expr *affinity;
    const loop_test *tests;
    bool may_exit_in_header; /* other than by a check that has been passed, and cannot change */
    load *loads;
    induction *inductions;
    trip_count trips;
} evolution;

/* Gives each of its loops one. */
void evolve_loops(nest *self);

const induction *induction_of(const evolution *self, const variable *any);

/* The first part of the tree that may differ between iterations, or NULL. Real arithmetic counts as
 * such, since a second copy of it might be rounded otherwise. */
const expr *find_variant(const evolution *self, const expr *tree);

static inline bool is_invariant(const evolution *self, const expr *tree)
{
    return !find_variant(self, tree);
}

/* The private object that a load is within, if it is named and its size is known; or NULL. */
const symbol *bounding_object(const expr *loaded);

/* An expr_test. */
bool is_shared_load(const expr *part, const void *unused);

/* Whether an inner loop's invariant is one of this loop's too, for as long as that may run. */
bool is_fixed_in(const loop_ir *outer, const expr *tree);

/* Whether it may be left, or is not counted. */
bool has_real_exit(const loop_ir *any);

/* The same, or it may end in code that never returns, other than a failed assertion. */
bool may_spin(const loop_ir *any);

/* Why the tree may change, other than by induction variables; or NULL if that cannot be put simply.
 */
const char *explain_variant(const evolution *self, const expr *tree);

/* Whether the loop runs exactly its count of iterations, and its header does nothing else. */
bool is_regular(const loop_ir *any);

/* Whether its tests assign to a variable of the user's. */
bool has_active_tests(const evolution *self);

#endif
