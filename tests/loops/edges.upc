/* What the random loops never hold. Results are checked by a call, which is not optimised. */
#include "check.h"

#include <upc.h>

enum { N = 300, ROWS = 4, COLUMNS = 70 };

static shared[N] int from[N * THREADS], to[N * THREADS];
static shared int cube[2 * THREADS][ROWS][COLUMNS];
static shared[ROWS * COLUMNS] int slabs[2 * THREADS][ROWS][COLUMNS];
static shared[N] struct {
    unsigned low : 3;
    int high : 9;
    char whole;
} fields[N * THREADS];

struct pair {
    int a, b;
};

static int get(shared const void *element)
{
    int value;
    upc_memget(&value, element, sizeof value);
    return value;
}

static void check_multiples(int factor)
{
    upc_barrier;
    for (int i = MYTHREAD * N; i < (MYTHREAD + 1) * N; i++)
        CHECK(get(&to[i]) == factor * i);
    upc_barrier;
}

static void under_strict_pragma(int first)
{
    {
#pragma upc strict
        for (int i = first; i < first + N; i++)
            to[i] = 2 * from[i];
    }
    check_multiples(2);
    upc_forall (int i = 0; i < N * THREADS; i++; &to[i]) {
#pragma upc strict
        to[i] += from[i];
    }
    check_multiples(3);
}

/* As in Duff's device, the inner loop may begin outside its bounds. */
static void entering_an_inner_loop_by_a_case(void)
{
    int sum = 0, j;
    for (int i = 0; i < 4; i++) {
        j = 20;
        switch (i % 2) {
        case 0:
            for (j = 0; j < 8; j++) {
            case 1: sum += cube[0][0][j];
            }
        }
    }
    int expected = 2 * get(&cube[0][0][20]);
    for (j = 0; j < 8; j++)
        expected += 2 * get(&cube[0][0][j]);
    CHECK(get(&cube[0][0][20]) != 0 && sum == expected);
}

static void scale(shared[N] int *restrict const out, shared[N] const int *restrict in, int first)
{
    for (int i = first; i < first + N; i++)
        out[i] = 4 * in[i];
}

/* Each iteration reads what another thread wrote in it, and could not have read earlier. */
static void with_barriers(int first)
{
    int wrong = 0;
    for (int i = 0; i < N; i++) {
        to[MYTHREAD * N + i] = 5 * (MYTHREAD * N + i);
        upc_barrier;
        wrong += to[first + i] != 5 * (first + i);
    }
    upc_barrier;
    for (int i = 0; i < N; i++) {
        to[first + i] = -i;
        upc_notify;
        upc_wait;
        wrong += to[MYTHREAD * N + i] != -i;
    }
    CHECK(wrong == 0);
    upc_barrier;
}

static void with_bit_fields(int first)
{
    for (int i = first; i < first + N; i++) {
        fields[i].whole = (char)(i % 100);
        fields[i].low = i;
        fields[i].high = -fields[i].whole;
    }
    upc_barrier;
    int wrong = 0;
    upc_forall (int i = 0; i < N * THREADS; i++; &fields[i]) {
        fields[i].low += 5;
        wrong += fields[i].low != (i + 5) % 8 || fields[i].high != -(i % 100) ||
                 fields[i].whole != i % 100;
    }
    CHECK(wrong == 0);
}

static void in_three_dimensions(void)
{
    upc_forall (int i = 0; i < 2 * THREADS; i++; &slabs[i][0][0])
        for (int j = 0; j < ROWS; j++)
            for (int k = 0; k < COLUMNS; k++)
                slabs[i][j][k] = 10000 * i + 100 * j + k;
    upc_barrier;
    for (int k = 0; k < COLUMNS; k++)
        for (int j = 0; j < ROWS; j++)
            upc_forall (int i = 0; i < 2 * THREADS; i++; &cube[i][j][k])
                cube[i][j][k] = slabs[i][ROWS - 1 - j][k];
    upc_barrier;
    for (int i = 2 * MYTHREAD; i < 2 * MYTHREAD + 2; i++)
        for (int j = 0; j < ROWS; j++)
            for (int k = 0; k < COLUMNS; k++)
                CHECK(get(&cube[i][j][k]) == 10000 * i + 100 * (ROWS - 1 - j) + k);
}

/* Only the C compiler knows which way these choices go. */
static void with_choices(int first)
{
    enum { NONE } none = NONE;
    for (int i = first; i < first + N; i++)
        to[(int)__builtin_choose_expr(sizeof(struct pair) == 2 * sizeof(int), i, 0)] = 9 * i;
    check_multiples(9);
    for (int i = first; i < first + N; i++)
        to[(int)_Generic(none, unsigned : i, default : i)] = 10 * i;
    check_multiples(10);
}

#ifndef __clang__
typedef int wide [[gnu::mode(DI)]];
static shared wide wides[THREADS];
static int shift;

static void move_on(int *unused)
{
    (void)unused;
    shift++;
}

static void with_standard_attributes(int first)
{
    for (int i = 0; i < N / 2; i++) {
        [[gnu::cleanup(move_on)]] int guard = 0;
        to[first + i + shift] = -i;
    }
    for (int i = 0; i < N / 2; i++)
        CHECK(get(&to[first + 2 * i]) == -i);
    wides[MYTHREAD] = 1L << 40;
    CHECK(wides[MYTHREAD] == 1L << 40 && upc_elemsizeof(wides) == 8);
}
#endif

int main(void)
{
    int first = NEIGHBOUR * N;
    upc_forall (int i = 0; i < N * THREADS; i++; &from[i])
        from[i] = i;
    upc_barrier;
    under_strict_pragma(first);
    scale(to, from, first);
    check_multiples(4);
    with_barriers(first);
    with_bit_fields(first);
    in_three_dimensions();
    upc_barrier;
    entering_an_inner_loop_by_a_case();
    with_choices(first);
#ifndef __clang__
    with_standard_attributes(first);
#endif
}
