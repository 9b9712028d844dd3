/* Nothing is fetched for the iterations that a comparison keeps from an element, and all is for the
 * others. Thread 0's row follows the last thread's first. */
#include "measure.h"

enum { N = 3000, BULK = 4 };

static shared[N] int rows[2][N * THREADS];
static volatile int shift = 700;

static int value_at(int i)
{
    return draw((unsigned long)i + N, 1000);
}

/* `i` counts from the start of thread 0's second row. */
static long sum_of(int begin, int end)
{
    long sum = 0;
    for (int i = begin; i < end; i++)
        sum += value_at(i);
    return sum;
}

static long in_other_arm(void)
{
    const int w = shift;
    long sum = 0;
    for (int i = 0; i < N; i++) {
        if (i < w)
            sum += 0;
        else
            sum += rows[1][i - w];
    }
    return sum;
}

static long falling(void)
{
    const int w = shift;
    long sum = 0;
    for (int i = N - 1; i >= 0; i--)
        sum += i - w >= 0 ? rows[1][i - w] : 0;
    return sum;
}

static long in_forall(void)
{
    const int w = shift;
    long sum = 0;
    upc_forall (int i = 0; i < N; i++; &rows[1][i]) {
        if (2 * i + 1 > 2 * w)
            sum += rows[1][i - w];
    }
    return sum;
}

static long own_part(void)
{
    return sum_of(0, N - shift);
}

static long one_beyond(void)
{
    const int w = shift;
    shared[N] const int *row = rows[1];
    long sum = 0;
    for (int i = 0; i < N; i++) {
        if (w <= i + 1)
            sum += row[i - w];
    }
    return sum;
}

static long own_part_and_one(void)
{
    return sum_of(-1, N - shift);
}

static long in_both_arms(void)
{
    const int w = shift;
    shared[N] const int *row = rows[1];
    long sum = 0;
    for (int i = 0; i < N; i++) {
        if (i < w)
            sum += row[i - w];
        else
            sum -= -row[i - w];
    }
    return sum;
}

static long wrapping_round(void)
{
    const int w = shift;
    shared[N] const int *row = rows[1];
    long sum = 0;
    for (int i = 0; i < N; i++) {
        if ((unsigned)i - (unsigned)w - N > N)
            sum += row[i - w];
    }
    return sum;
}

static long both_parts(void)
{
    return sum_of(-shift, N - shift);
}

int main(int argc, char **argv)
{
    static const loop loops[] = {
        LOOP(in_other_arm, own_part, 0),      LOOP(falling, own_part, 0),
        LOOP(in_forall, own_part, 0),         LOOP(one_beyond, own_part_and_one, BULK),
        LOOP(in_both_arms, both_parts, BULK), LOOP(wrapping_round, both_parts, BULK)};
    for (int i = 0; i < N; i++) {
        if (MYTHREAD == 0)
            rows[1][i] = value_at(i);
        if (MYTHREAD == FAR)
            rows[0][FAR * N + i] = value_at(i - N);
    }
    return measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
}
