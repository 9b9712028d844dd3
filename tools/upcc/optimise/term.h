/* Integers of the generated code that stay the same throughout a run of a loop. They are computed
 * modulo 2^64, so no overflow is undefined. The translator keeps apart what it can reason about:
 *
 *     value = factor * (has_threads ? THREADS : 1) * (rest ? rest : 1) */
#ifndef UPCC_TERM_H
#define UPCC_TERM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct term {
    int64_t factor;
    bool has_threads; /* a dynamic THREADS; a static one is in the factor */
    const char *rest; /* a primary expression of type unsigned long */
} term;

term term_number(int64_t value);
term term_named(const char *text);
term term_threads(void);

term term_add(term a, term b);
term term_multiply(term a, term b);
term term_negate(term a);

bool term_is_number(term a);
bool term_is(term a, int64_t value);

/* If false, they may still be equal. */
bool term_equal(term a, term b);

/* Whether it is known to be a multiple of `block` * THREADS. If so, `*quotient` is a / THREADS. */
bool term_is_rounds(term a, int64_t block, term *quotient);

/* A primary expression of type unsigned long. */
const char *term_text(term a);

#endif
