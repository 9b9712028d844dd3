/* Which calls are inline. The linker leads the calls of the library through here, to be counted. */
#include "check.h"

#include <string.h>
#include <upc.h>
#include <upc_atomic.h>
#include <upc_castable.h>

#pragma GCC diagnostic ignored "-Wlong-long"

typedef void checked(upc_atomicdomain_t *, void *, upc_op_t, shared void *, const void *,
                     const void *);
typedef unsigned long word;
typedef word shortcut(word, word, word, unsigned, word, word);
checked __real_upc_atomic_relaxed, __wrap_upc_atomic_relaxed;
checked __real_upc_atomic_strict, __wrap_upc_atomic_strict;
shortcut __real___upc_atomic_anywhere, __wrap___upc_atomic_anywhere;

enum { INSTRUCTION = 0, SHORTCUT = 1, LIBRARY = 16 };
static int taken;

void __wrap_upc_atomic_relaxed(upc_atomicdomain_t *domain, void *fetched, upc_op_t op,
                               shared void *target, const void *a, const void *b)
{
    taken += LIBRARY;
    __real_upc_atomic_relaxed(domain, fetched, op, target, a, b);
}

void __wrap_upc_atomic_strict(upc_atomicdomain_t *domain, void *fetched, upc_op_t op,
                              shared void *target, const void *a, const void *b)
{
    taken += LIBRARY;
    __real_upc_atomic_strict(domain, fetched, op, target, a, b);
}

word __wrap___upc_atomic_anywhere(word key, word asked, word offset, unsigned rank, word a, word b)
{
    taken += SHORTCUT;
    return __real___upc_atomic_anywhere(key, asked, offset, rank, a, b);
}

#ifdef __OPTIMIZE__
#define TAKES(path, call) (taken = 0, call, CHECK(taken == (path)))
#else
#define TAKES(path, call) (taken = 0, call, CHECK(taken == LIBRARY))
#endif

static shared long cells[THREADS];

#define CHECK_INLINE(T, type)                                                                      \
    do {                                                                                           \
        static shared T numbers[THREADS];                                                          \
        upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(type, UPC_ADD, 0);                 \
        T old, two = 2;                                                                            \
        numbers[MYTHREAD] = 3;                                                                     \
        TAKES(INSTRUCTION,                                                                         \
              upc_atomic_relaxed(domain, &old, UPC_ADD, &numbers[MYTHREAD], &two, 0));             \
        CHECK(old == 3 && numbers[MYTHREAD] == 5);                                                 \
        upc_all_atomicdomain_free(domain);                                                         \
    } while (0)

static void every_number_is_inline(void)
{
    CHECK_INLINE(char, UPC_CHAR);
    CHECK_INLINE(signed char, UPC_INT8);
    CHECK_INLINE(unsigned char, UPC_UCHAR);
    CHECK_INLINE(short, UPC_SHORT);
    CHECK_INLINE(unsigned short, UPC_USHORT);
    CHECK_INLINE(int, UPC_INT);
    CHECK_INLINE(unsigned, UPC_UINT);
    CHECK_INLINE(long, UPC_LONG);
    CHECK_INLINE(unsigned long, UPC_ULONG);
    CHECK_INLINE(long long, UPC_LLONG);
    CHECK_INLINE(unsigned long long, UPC_ULLONG);
    CHECK_INLINE(float, UPC_FLOAT);
    CHECK_INLINE(double, UPC_DOUBLE);
}

#define CHECK_OPERATION(op, a, b)                                                                  \
    TAKES(INSTRUCTION, upc_atomic_relaxed(domain, &old, op, &cells[MYTHREAD], a, b));              \
    TAKES(INSTRUCTION, upc_atomic_strict(domain, &old, op, &cells[MYTHREAD], a, b))

static void every_operation_is_inline(upc_atomicdomain_t *domain)
{
    long old, one = 1;
    CHECK_OPERATION(UPC_GET, 0, 0);
    CHECK_OPERATION(UPC_SET, &one, 0);
    CHECK_OPERATION(UPC_CSWAP, &one, &one);
    CHECK_OPERATION(UPC_AND, &one, 0);
    CHECK_OPERATION(UPC_OR, &one, 0);
    CHECK_OPERATION(UPC_XOR, &one, 0);
    CHECK_OPERATION(UPC_ADD, &one, 0);
    CHECK_OPERATION(UPC_SUB, &one, 0);
    CHECK_OPERATION(UPC_MULT, &one, 0);
    CHECK_OPERATION(UPC_INC, 0, 0);
    CHECK_OPERATION(UPC_DEC, 0, 0);
    CHECK_OPERATION(UPC_MIN, &one, 0);
    CHECK_OPERATION(UPC_MAX, &one, 0);
}

static void any_pointer_may_give_the_type(upc_atomicdomain_t *domain)
{
    shared void *untyped = &cells[MYTHREAD];
    shared char *bytes = untyped;
    long old, pair[2] = {1, 2};
    TAKES(INSTRUCTION, upc_atomic_relaxed(domain, &old, UPC_GET, untyped, NULL, NULL));
    TAKES(INSTRUCTION, upc_atomic_relaxed(domain, NULL, UPC_SET, bytes, pair, NULL));
    TAKES(INSTRUCTION, (upc_atomic_relaxed)(domain, 0, UPC_CSWAP, untyped, (void *)pair, pair + 1));
    TAKES(LIBRARY, upc_atomic_relaxed(domain, NULL, UPC_INC, untyped, NULL, NULL));
    CHECK(cells[MYTHREAD] == 3);
}

static void a_wrong_guess_reaches_the_library(upc_atomicdomain_t *domain)
{
    shared void *untyped = &cells[MYTHREAD];
    unsigned long old, from = 7, to = -1UL;
    char wide[sizeof(long)];
    cells[MYTHREAD] = 7;
    TAKES(SHORTCUT, upc_atomic_relaxed(domain, &old, UPC_CSWAP, untyped, &from, &to));
    TAKES(LIBRARY, upc_atomic_relaxed(domain, wide, UPC_GET, untyped, NULL, NULL));
    CHECK(old == 7 && memcmp(wide, &to, sizeof wide) == 0);
}

static void a_narrower_domain_takes_the_low_bytes(void)
{
    upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(UPC_UCHAR, UPC_ADD, 0);
    long old = 0, step = 0x102;
    cells[MYTHREAD] = 0x7ff;
    TAKES(SHORTCUT, upc_atomic_relaxed(domain, &old, UPC_ADD, &cells[MYTHREAD], &step, NULL));
    CHECK(old == 0xff && cells[MYTHREAD] == 0x701);
    upc_all_atomicdomain_free(domain);
}

#define COUNT(path) TAKES(path, upc_atomic_relaxed(domain, NULL, UPC_INC, &cells[MYTHREAD], 0, 0))
#define FOUR(statement)                                                                            \
    do {                                                                                           \
        statement;                                                                                 \
        statement;                                                                                 \
        statement;                                                                                 \
        statement;                                                                                 \
    } while (0)

static void among_many_only_those_in_the_deepest_loops_are_inline(upc_atomicdomain_t *domain)
{
    int i, j;
    cells[MYTHREAD] = 0;
    COUNT(LIBRARY);
    for (i = 0; i < 2; i++) {
        FOUR(FOUR(COUNT(LIBRARY)));
        FOUR(FOUR(COUNT(LIBRARY)));
        for (j = 0; j < 2; j++)
            COUNT(INSTRUCTION);
    }
    CHECK(cells[MYTHREAD] == 1 + 2 * (32 + 2));
}

static void a_variable_operation_reaches_the_library(upc_atomicdomain_t *domain, upc_op_t op)
{
    TAKES(LIBRARY, upc_atomic_relaxed(domain, NULL, op, &cells[MYTHREAD], NULL, NULL));
}

static void another_host_is_reached_by_the_shortcut(upc_atomicdomain_t *domain)
{
    int expected = upc_cast(&cells[NEIGHBOUR]) ? INSTRUCTION : SHORTCUT;
    upc_barrier;
    TAKES(expected, upc_atomic_relaxed(domain, NULL, UPC_INC, &cells[NEIGHBOUR], NULL, NULL));
    /* A strict one on this host must first complete that. */
    TAKES(expected, upc_atomic_strict(domain, NULL, UPC_INC, &cells[MYTHREAD], NULL, NULL));
    upc_barrier;
    (void)expected;
}

static void each_argument_is_evaluated_once(upc_atomicdomain_t *domain)
{
    long values[2] = {4, 9}, *old = values, *a = values, *b = values + 1;
    shared long *target = &cells[MYTHREAD];
    upc_atomicdomain_t **domains = &domain;
    *target = 4;
    TAKES(INSTRUCTION, upc_atomic_relaxed(*domains++, old++, UPC_CSWAP, target++, a++, b++));
    CHECK(domains == &domain + 1 && old == values + 1 && a == values + 1 && b == values + 2);
    CHECK(target == &cells[MYTHREAD] + 1 && cells[MYTHREAD] == 9 && values[0] == 4);
}

int main(void)
{
    upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(UPC_LONG, 2 * UPC_MAX - 1, 0);
    every_number_is_inline();
    every_operation_is_inline(domain);
    any_pointer_may_give_the_type(domain);
    a_wrong_guess_reaches_the_library(domain);
    a_narrower_domain_takes_the_low_bytes();
    among_many_only_those_in_the_deepest_loops_are_inline(domain);
    a_variable_operation_reaches_the_library(domain, UPC_INC);
    another_host_is_reached_by_the_shortcut(domain);
    each_argument_is_evaluated_once(domain);
    return 0;
}
