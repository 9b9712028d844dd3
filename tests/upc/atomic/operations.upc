/* An inline atomic does what the library does, and is atomic with it. */
#include "check.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <upc.h>
#include <upc_atomic.h>

enum {
    INTEGER_OPS = 2 * UPC_MAX - 1,
    REAL_OPS = INTEGER_OPS & ~(UPC_AND | UPC_OR | UPC_XOR),
    VALUES = 5
};

/* Room for a number of any type, and for bytes after it that must not change. */
typedef struct cell {
    _Alignas(8) unsigned char bytes[16];
} cell;

typedef struct request {
    upc_atomicdomain_t *domain;
    upc_op_t op;
    bool is_strict, fetches;
    const void *a, *b;
} request;

typedef void performer(const request *asked, void *fetched, shared void *target);

static void by_library(const request *asked, void *fetched, shared void *target)
{
    (asked->is_strict ? upc_atomic_strict : upc_atomic_relaxed)(asked->domain, fetched, asked->op,
                                                                target, asked->a, asked->b);
}

#define CASE(op)                                                                                   \
    case op:                                                                                       \
        if (asked->is_strict)                                                                      \
            upc_atomic_strict(asked->domain, fetched, op, typed, asked->a, asked->b);              \
        else                                                                                       \
            upc_atomic_relaxed(asked->domain, fetched, op, typed, asked->a, asked->b);             \
        break

#define DEFINE_PERFORMER(name, T)                                                                  \
    static void name(const request *asked, void *fetched, shared void *target)                     \
    {                                                                                              \
        shared T *typed = target;                                                                  \
        switch (asked->op) {                                                                       \
            CASE(UPC_GET);                                                                         \
            CASE(UPC_SET);                                                                         \
            CASE(UPC_CSWAP);                                                                       \
            CASE(UPC_AND);                                                                         \
            CASE(UPC_OR);                                                                          \
            CASE(UPC_XOR);                                                                         \
            CASE(UPC_ADD);                                                                         \
            CASE(UPC_SUB);                                                                         \
            CASE(UPC_MULT);                                                                        \
            CASE(UPC_INC);                                                                         \
            CASE(UPC_DEC);                                                                         \
            CASE(UPC_MIN);                                                                         \
            CASE(UPC_MAX);                                                                         \
        }                                                                                          \
    }
DEFINE_PERFORMER(inline_schar, signed char)
DEFINE_PERFORMER(inline_uchar, unsigned char)
DEFINE_PERFORMER(inline_short, short)
DEFINE_PERFORMER(inline_ushort, unsigned short)
DEFINE_PERFORMER(inline_int, int)
DEFINE_PERFORMER(inline_uint, unsigned)
DEFINE_PERFORMER(inline_long, long)
DEFINE_PERFORMER(inline_ulong, unsigned long)
DEFINE_PERFORMER(inline_float, float)
DEFINE_PERFORMER(inline_double, double)

/* Each thread has one cell of each row to itself. */
static shared cell own[THREADS], lent[THREADS];

typedef struct result {
    cell fetched, target;
} result;

static result perform(performer *how, const request *asked, shared cell *target, cell start)
{
    result made;
    memset(&made.fetched, 0x5a, sizeof made.fetched);
    *target = start;
    how(asked, asked->fetches ? &made.fetched : NULL, target);
    made.target = *target;
    return made;
}

static void compare_forms(performer *how, request asked, cell start)
{
    for (int form = 0; form < (asked.op == UPC_GET ? 2 : 4); form++) {
        asked.is_strict = form % 2;
        asked.fetches = form < 2;
        result expected = perform(by_library, &asked, &own[MYTHREAD], start);
        result near = perform(how, &asked, &own[MYTHREAD], start);
        result far = perform(how, &asked, &lent[NEIGHBOUR], start);
        CHECK(memcmp(&near, &expected, sizeof near) == 0);
        CHECK(memcmp(&far, &expected, sizeof far) == 0);
    }
}

static void compare(performer *how, upc_type_t type, upc_op_t ops, const void *values, size_t size)
{
    upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(type, ops, 0);
    const char *value = values;
    for (upc_op_t op = UPC_GET; op <= UPC_MAX; op *= 2) {
        int choices = op & (UPC_GET | UPC_INC | UPC_DEC) ? 1 : VALUES;
        for (int i = 0; op & ops && i < VALUES * choices; i++) {
            request asked = {.domain = domain, .op = op};
            asked.a = choices > 1 ? value + i / VALUES * size : NULL;
            asked.b = op == UPC_CSWAP ? value + (i + 1) % VALUES * size : NULL;
            cell start;
            memset(&start, 0xa5, sizeof start);
            memcpy(&start, value + i % VALUES * size, size);
            compare_forms(how, asked, start);
        }
    }
    upc_all_atomicdomain_free(domain);
}

#define COMPARE_INTEGERS(how, T, type)                                                             \
    compare(how, type, INTEGER_OPS,                                                                \
            (T[VALUES]){0, 6, (T)-1, (T)(1UL << (8 * sizeof(T) - 1)),                              \
                        (T)(-1UL >> (65 - 8 * sizeof(T)))},                                        \
            sizeof(T))
#define COMPARE_REALS(how, T, type)                                                                \
    compare(how, type, REAL_OPS, (T[VALUES]){0.0, -0.0, 0.1, -7e7, NAN}, sizeof(T))

static void every_type_and_operation_agrees_with_the_library(void)
{
    COMPARE_INTEGERS(inline_schar, signed char, UPC_CHAR);
    COMPARE_INTEGERS(inline_uchar, unsigned char, UPC_UCHAR);
    COMPARE_INTEGERS(inline_short, short, UPC_SHORT);
    COMPARE_INTEGERS(inline_ushort, unsigned short, UPC_USHORT);
    COMPARE_INTEGERS(inline_int, int, UPC_INT);
    COMPARE_INTEGERS(inline_uint, unsigned, UPC_UINT);
    COMPARE_INTEGERS(inline_long, long, UPC_LONG);
    COMPARE_INTEGERS(inline_ulong, unsigned long, UPC_ULONG);
    COMPARE_REALS(inline_float, float, UPC_FLOAT);
    COMPARE_REALS(inline_double, double, UPC_DOUBLE);
}

static void a_wrong_guess_changes_nothing(void)
{
    COMPARE_INTEGERS(inline_schar, long, UPC_LONG);
    COMPARE_INTEGERS(inline_long, short, UPC_SHORT);
    COMPARE_INTEGERS(inline_int, unsigned, UPC_UINT);
    COMPARE_REALS(inline_long, double, UPC_DOUBLE);
}

/* Long enough for a run between hosts to start queueing the updates of its own host too. */
static void no_update_is_lost(void)
{
    enum { ROUNDS = 20000 };
    static shared long counts[THREADS];
    static shared double sums[THREADS];
    upc_atomicdomain_t *longs = upc_all_atomicdomain_alloc(UPC_LONG, UPC_INC, 0);
    upc_atomicdomain_t *doubles = upc_all_atomicdomain_alloc(UPC_DOUBLE, UPC_ADD, 0);
    const double half = 0.5;
    for (int i = 0; i < ROUNDS * THREADS; i++) {
        upc_atomic_relaxed(longs, NULL, UPC_INC, &counts[i % THREADS], NULL, NULL);
        upc_atomic_relaxed(doubles, NULL, UPC_ADD, &sums[i % THREADS], &half, NULL);
        by_library(&(request){.domain = doubles, .op = UPC_ADD, .a = &half}, NULL,
                   &sums[i % THREADS]);
    }
    upc_all_atomicdomain_free(longs);
    upc_all_atomicdomain_free(doubles);
    CHECK(counts[MYTHREAD] == ROUNDS * THREADS && sums[MYTHREAD] == ROUNDS * THREADS);
}

static void a_relaxed_operation_follows_those_queued(void)
{
    static shared long counts[THREADS];
    upc_atomicdomain_t *domain =
        upc_all_atomicdomain_alloc(UPC_LONG, UPC_GET | UPC_INC, UPC_ATOMIC_HINT_THROUGHPUT);
    long seen;
    upc_atomic_relaxed_nbi(domain, NULL, UPC_INC, &counts[MYTHREAD], NULL, NULL);
    upc_atomic_relaxed(domain, &seen, UPC_GET, &counts[MYTHREAD], NULL, NULL);
    CHECK(seen == 1);
    upc_synci();
    upc_all_atomicdomain_free(domain);
}

/* Each thread sets its neighbour's flag and then gets its own. Not all can miss. */
static void a_strict_operation_follows_a_relaxed_one(void)
{
    enum { ROUNDS = 500 };
    static shared int flags[ROUNDS][THREADS], seen[ROUNDS][THREADS];
    upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(UPC_INT, UPC_GET | UPC_SET, 0);
    for (int i = 0; i < ROUNDS; i++) {
        int one = 1, flag;
        upc_atomic_relaxed(domain, NULL, UPC_SET, &flags[i][NEIGHBOUR], &one, NULL);
        upc_atomic_strict(domain, &flag, UPC_GET, &flags[i][MYTHREAD], NULL, NULL);
        seen[i][MYTHREAD] = flag;
        upc_barrier;
        for (int thread = 0; thread < THREADS; thread++)
            flag |= seen[i][thread];
        CHECK(flag);
    }
    upc_all_atomicdomain_free(domain);
}

int main(void)
{
    every_type_and_operation_agrees_with_the_library();
    a_wrong_guess_changes_nothing();
    no_update_is_lost();
    a_relaxed_operation_follows_those_queued();
    a_strict_operation_follows_a_relaxed_one();
}
