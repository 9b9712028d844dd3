/* Polynomials modulo 2^64, in a canonical form. Their *atoms* are integer trees, each extended to
 * 64 bits as its type is. NULL stands for one that is too large, or no polynomial; it propagates.
 */
#ifndef UPCC_ANALYSE_POLYNOMIAL_H
#define UPCC_ANALYSE_POLYNOMIAL_H

#include "optimise/analyse/expr.h"

enum { MOST_FACTORS = 5, MOST_TERMS = 16 };

typedef struct monomial {
    uint64_t coefficient;              /* not 0 */
    const expr *factors[MOST_FACTORS]; /* by serial, and NULL after the last */
} monomial;

typedef struct polynomial {
    int count;
    monomial terms[]; /* by their factors */
} polynomial;

const polynomial *poly_number(uint64_t number);
const polynomial *poly_atom(const expr *atom);

const polynomial *poly_add(const polynomial *a, const polynomial *b);
const polynomial *poly_subtract(const polynomial *a, const polynomial *b);
const polynomial *poly_multiply(const polynomial *a, const polynomial *b);

/* These are false for NULL. */
bool poly_equal(const polynomial *a, const polynomial *b);
bool poly_is(const polynomial *any, int64_t number);
bool poly_is_number(const polynomial *any, int64_t *number);

/* any = poly_coefficient(any, atom) * atom + poly_without(any, atom). The first is NULL unless that
 * is linear in the atom. */
const polynomial *poly_coefficient(const polynomial *any, const expr *atom);
const polynomial *poly_without(const polynomial *any, const expr *atom);

/* The first atom that passes the test, or NULL. */
const expr *poly_find(const polynomial *any, expr_test *test, const void *context);

/* any / THREADS, if it is known to be a multiple of `block` * THREADS; or NULL. */
const polynomial *poly_rounds(const polynomial *any, uint64_t block);

/* As a SCALAR_U64. */
const expr *poly_expr(const polynomial *any);

#endif
