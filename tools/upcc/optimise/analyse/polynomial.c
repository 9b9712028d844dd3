#include "optimise/analyse/polynomial.h"

#include "source/arena.h"
#include "syntax/unit.h"

#include <string.h>

/* A polynomial that is being summed. */
typedef struct sum {
    int count;
    bool is_too_large;
    monomial terms[MOST_TERMS];
} sum;

static int compare_factors(const monomial *a, const monomial *b)
{
    for (int i = 0; i < MOST_FACTORS; i++) {
        unsigned x = a->factors[i] ? a->factors[i]->serial : 0;
        unsigned y = b->factors[i] ? b->factors[i]->serial : 0;
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

static void add_term(sum *self, monomial term)
{
    int at = 0;
    while (at < self->count && compare_factors(&self->terms[at], &term) < 0)
        at++;
    monomial *place = &self->terms[at];
    if (at < self->count && compare_factors(place, &term) == 0) {
        if ((place->coefficient += term.coefficient) == 0)
            memmove(place, place + 1, (size_t)(--self->count - at) * sizeof term);
    } else if (self->count == MOST_TERMS) {
        self->is_too_large = true;
    } else if (term.coefficient != 0) {
        memmove(place + 1, place, (size_t)(self->count++ - at) * sizeof term);
        *place = term;
    }
}

static const polynomial *finished(const sum *self)
{
    if (self->is_too_large)
        return NULL;
    size_t bytes = (size_t)self->count * sizeof(monomial);
    polynomial *made = arena_take(sizeof *made + bytes);
    made->count = self->count;
    memcpy(made->terms, self->terms, bytes);
    return made;
}

static const polynomial *of_term(monomial term)
{
    sum one = {0};
    add_term(&one, term);
    return finished(&one);
}

const polynomial *poly_number(uint64_t number)
{
    return of_term((monomial){.coefficient = number});
}

const polynomial *poly_atom(const expr *atom)
{
    return atom->kind == EXPR_CONSTANT ? poly_number(atom->number) : of_term((monomial){1, {atom}});
}

static const polynomial *combined(const polynomial *a, const polynomial *b, uint64_t times)
{
    sum all = {.is_too_large = !a || !b};
    for (int i = 0; a && i < a->count; i++)
        add_term(&all, a->terms[i]);
    for (int i = 0; b && i < b->count; i++) {
        monomial term = b->terms[i];
        term.coefficient *= times;
        add_term(&all, term);
    }
    return finished(&all);
}

const polynomial *poly_add(const polynomial *a, const polynomial *b)
{
    return combined(a, b, 1);
}

const polynomial *poly_subtract(const polynomial *a, const polynomial *b)
{
    return combined(a, b, UINT64_MAX);
}

static void add_product(sum *self, monomial a, const monomial *b)
{
    a.coefficient *= b->coefficient;
    for (int i = 0; i < MOST_FACTORS && b->factors[i]; i++) {
        int at = MOST_FACTORS - 1;
        self->is_too_large |= a.factors[at] != NULL;
        for (; at > 0 && (!a.factors[at - 1] || a.factors[at - 1]->serial > b->factors[i]->serial);
             at--)
            a.factors[at] = a.factors[at - 1];
        a.factors[at] = b->factors[i];
    }
    add_term(self, a);
}

const polynomial *poly_multiply(const polynomial *a, const polynomial *b)
{
    sum all = {.is_too_large = !a || !b};
    for (int i = 0; a && b && i < a->count; i++) {
        for (int j = 0; j < b->count; j++)
            add_product(&all, a->terms[i], &b->terms[j]);
    }
    return finished(&all);
}

bool poly_equal(const polynomial *a, const polynomial *b)
{
    return a && b && a->count == b->count &&
           memcmp(a->terms, b->terms, (size_t)a->count * sizeof(monomial)) == 0;
}

bool poly_is_number(const polynomial *any, int64_t *number)
{
    if (!any || any->count > 1 || (any->count == 1 && any->terms[0].factors[0]))
        return false;
    *number = any->count == 1 ? (int64_t)any->terms[0].coefficient : 0;
    return true;
}

bool poly_is(const polynomial *any, int64_t number)
{
    int64_t found;
    return poly_is_number(any, &found) && found == number;
}

/* Takes all the atom's factors out, and returns how many there were. */
static int divide(monomial *term, const expr *atom)
{
    int kept = 0;
    for (int i = 0; i < MOST_FACTORS; i++) {
        if (term->factors[i] != atom)
            term->factors[kept++] = term->factors[i];
    }
    for (int i = kept; i < MOST_FACTORS; i++)
        term->factors[i] = NULL;
    return MOST_FACTORS - kept;
}

static const polynomial *terms_of_degree(const polynomial *any, const expr *atom, int wanted)
{
    sum some = {.is_too_large = !any};
    for (int i = 0; any && i < any->count; i++) {
        monomial term = any->terms[i];
        int degree = divide(&term, atom);
        some.is_too_large |= degree > 1 && wanted == 1;
        if (degree == wanted)
            add_term(&some, term);
    }
    return finished(&some);
}

const polynomial *poly_coefficient(const polynomial *any, const expr *atom)
{
    return terms_of_degree(any, atom, 1);
}

const polynomial *poly_without(const polynomial *any, const expr *atom)
{
    return terms_of_degree(any, atom, 0);
}

const expr *poly_find(const polynomial *any, expr_test *test, const void *context)
{
    for (int i = 0; any && i < any->count; i++) {
        const expr *const *factors = any->terms[i].factors;
        for (int j = 0; j < MOST_FACTORS && factors[j]; j++) {
            if (test(factors[j], context))
                return factors[j];
        }
    }
    return NULL;
}

const polynomial *poly_rounds(const polynomial *any, uint64_t block)
{
    if (!unit.threads)
        any = poly_is(poly_without(any, expr_threads()), 0) ? poly_coefficient(any, expr_threads())
                                                            : NULL;
    int64_t threads = unit.threads ? unit.threads : 1;
    sum quotient = {.is_too_large = !any || block == 0};
    for (int i = 0; !quotient.is_too_large && i < any->count; i++) {
        monomial term = any->terms[i];
        quotient.is_too_large = (int64_t)term.coefficient % ((int64_t)block * threads) != 0;
        term.coefficient = (uint64_t)((int64_t)term.coefficient / threads);
        add_term(&quotient, term);
    }
    return finished(&quotient);
}

const expr *poly_expr(const polynomial *any)
{
    const expr *total = any ? expr_word(0) : expr_unknown(SCALAR_U64);
    for (int i = any ? any->count : 0; i-- > 0;) {
        const monomial *term = &any->terms[i];
        bool subtracts = (int64_t)term->coefficient < 0 && !expr_is(total, 0);
        const expr *product = expr_word(subtracts ? -term->coefficient : term->coefficient);
        for (int j = 0; j < MOST_FACTORS && term->factors[j]; j++)
            product =
                expr_binary(EXPR_MULTIPLY, product, expr_convert(SCALAR_U64, term->factors[j]));
        total = expr_binary(subtracts ? EXPR_SUBTRACT : EXPR_ADD, total, product);
    }
    return total;
}
