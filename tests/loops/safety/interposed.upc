/* The body of a function that the linker may replace is not trusted. Those here do nothing of note;
 * their replacements read what a loop has written, synchronise, and change its bound. */
#include "check.h"
#include "interposed.h"

#include <upc.h>

shared[N] int data[THREADS][N];
int bound, effect;

__attribute__((weak)) int weak_definition(int i)
{
    return i;
}

int weak_declaration(int i) __attribute__((weak));
int weak_declaration(int i)
{
    return i;
}

#pragma weak weak_by_pragma
int weak_by_pragma(int i)
{
    return i;
}

static int aliased(int i)
{
    return i;
}
int weak_alias(int i) __attribute__((weak, alias("aliased")));

/* The file is compiled with -fPIC. */
int exported(int i)
{
    return i;
}

static inline int through_a_helper(int i)
{
    return exported(i);
}

/* It has only the name of a function of <math.h>. */
static int cbrt(int i)
{
    return replacement(i);
}

#define LOOPS(function)                                                                            \
    static void call_##function(void)                                                              \
    {                                                                                              \
        int other = NEIGHBOUR, i, wrong = 0;                                                       \
        begin(REVERSES);                                                                           \
        for (i = 0; i < N; i++)                                                                    \
            data[other][function(i)] = i;                                                          \
        CHECK(data[other][0] == N - 1);                                                            \
        begin(READS);                                                                              \
        for (i = 0; i < N; i++) {                                                                  \
            data[other][i] = -i;                                                                   \
            wrong += function(i) != -i;                                                            \
        }                                                                                          \
        begin(WRITES_AND_WAITS);                                                                   \
        for (i = 0; i < N; i++) {                                                                  \
            function(i);                                                                           \
            wrong += data[other][i] != 3 * i;                                                      \
        }                                                                                          \
        begin(SHORTENS);                                                                           \
        for (i = 0; i < bound; i++)                                                                \
            data[other][i] = function(i) + 1;                                                      \
        CHECK(wrong == 0 && i == N / 2 && data[other][i] == 3 * i);                                \
    }

static void begin(int chosen)
{
    upc_barrier;
    effect = chosen;
    bound = N;
}

LOOPS(weak_definition)
LOOPS(weak_declaration)
LOOPS(weak_by_pragma)
LOOPS(weak_alias)
LOOPS(exported)
LOOPS(through_a_helper)
LOOPS(cbrt)

int main(void)
{
    call_weak_definition();
    call_weak_declaration();
    call_weak_by_pragma();
    call_weak_alias();
    call_exported();
    call_through_a_helper();
    call_cbrt();
}
