#include "optimise/term.h"

#include "source/arena.h"
#include "syntax/unit.h"

#include <inttypes.h>
#include <string.h>

term term_number(int64_t value)
{
    return (term){.factor = value};
}

term term_named(const char *text)
{
    return (term){1, .rest = text};
}

term term_threads(void)
{
    return unit.threads ? term_number(unit.threads) : (term){1, .has_threads = true};
}

static bool differ_only_in_factor(term a, term b)
{
    return a.has_threads == b.has_threads &&
           (a.rest && b.rest ? strcmp(a.rest, b.rest) == 0 : a.rest == b.rest);
}

static term with_factor(term a, uint64_t factor)
{
    a.factor = (int64_t)factor;
    return factor == 0 ? term_number(0) : a;
}

term term_add(term a, term b)
{
    if (a.factor == 0 || b.factor == 0)
        return a.factor == 0 ? b : a;
    if (differ_only_in_factor(a, b))
        return with_factor(a, (uint64_t)a.factor + (uint64_t)b.factor);
    term sum = {1, .has_threads = a.has_threads && b.has_threads};
    a.has_threads &= !sum.has_threads;
    b.has_threads &= !sum.has_threads;
    sum.rest = arena_printf("(%s + %s)", term_text(a), term_text(b));
    return sum;
}

static const char *product(const char *a, const char *b)
{
    return a && b ? arena_printf("(%s * %s)", a, b) : a ? a : b;
}

term term_multiply(term a, term b)
{
    term made = {.has_threads = a.has_threads || b.has_threads, .rest = product(a.rest, b.rest)};
    if (a.has_threads && b.has_threads)
        made.rest = product(made.rest, term_text(term_threads()));
    return with_factor(made, (uint64_t)a.factor * (uint64_t)b.factor);
}

term term_negate(term a)
{
    return with_factor(a, -(uint64_t)a.factor);
}

bool term_is_number(term a)
{
    return !a.has_threads && !a.rest;
}

bool term_is(term a, int64_t value)
{
    return term_is_number(a) && a.factor == value;
}

bool term_equal(term a, term b)
{
    return a.factor == b.factor && differ_only_in_factor(a, b);
}

bool term_is_rounds(term a, int64_t block, term *quotient)
{
    int64_t threads = unit.threads ? unit.threads : 1;
    if (block <= 0 || (!unit.threads && !a.has_threads) || a.factor % (block * threads) != 0)
        return false;
    *quotient = (term){a.factor / threads, .rest = a.rest};
    return true;
}

const char *term_text(term a)
{
    const char *rest = product(a.has_threads ? "__upc_width()" : NULL, a.rest);
    if (rest && a.factor == 1)
        return rest;
    return product(a.factor < 0 ? arena_printf("(-%" PRIu64 "UL)", -(uint64_t)a.factor)
                                : arena_printf("%" PRId64 "UL", a.factor),
                   rest);
}
