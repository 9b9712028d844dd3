/* Loops over ranges of another host move them in bulk, however they are written. */
#include "measure.h"

#include <math.h>

/* A loop that may end at any time reads ahead by degrees. */
enum { N = 20000, BULK = 5, GROWING = 40 };

static shared[N] int rows[THREADS][N], others[THREADS][N], out[THREADS][2 * N];
static shared int cyclic[N * THREADS], lengths[THREADS];
static shared[7] int sevens[N * THREADS];
static shared[] int *shared directory[THREADS];
static int *copy;

static struct vector {
    int length;
    shared[] int *data;
} far_vector, *vector = &far_vector;

static int value_at(int i)
{
    return 4 * i + draw(i, 4);
}

static long plain_sum(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += value_at(i);
    return sum;
}

static long twice_the_sum(void)
{
    return 2 * plain_sum();
}

static long sum_of_copy(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += copy[i];
    memset(copy, 0, N * sizeof *copy);
    return sum;
}

#define SUM(name, ...)                                                                             \
    static long name(void)                                                                         \
    {                                                                                              \
        __attribute__((unused)) shared[] int *p = directory[FAR];                                  \
        long sum = 0;                                                                              \
        __VA_ARGS__;                                                                               \
        return sum;                                                                                \
    }
#define FOR_ALL for (int i = 0; i < N; i++)

static int element(int thread, int i)
{
    assert(i >= 0 && i < N);
    return rows[thread][i];
}

static int clamped(int value)
{
    if (value < 0)
        return 0;
    for (; value > 8 * N; value /= 2) {}
    return value;
}

static void add_to(long *sum, shared[] const int *from)
{
    *sum += *from;
}

static void fail(const char *why)
{
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static int defined_later(int value);
static int recursive(int value, int depth)
{
    return depth ? recursive(value, depth - 1) : value;
}

__attribute__((weak, const)) int declared_const(int value)
{
    return value;
}

__attribute__((weak, pure)) int declared_pure(int value)
{
    return value;
}

static long sum_of_tile(shared[] const int *tile, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += tile[i];
    return sum;
}

/* clang-format off */
SUM(by_name, FOR_ALL sum += rows[FAR][i])
SUM(by_pointer, FOR_ALL sum += p[i])
SUM(backwards, for (int i = N - 1; i >= 0; i--) sum += p[i])
SUM(by_directory, FOR_ALL sum += directory[FAR][i])
SUM(by_member, for (int i = 0; i < vector->length; i++) sum += vector->data[i])
SUM(with_assert, FOR_ALL { int v = rows[FAR][i]; assert(v >= 0); sum += v; })
SUM(with_failing_helper, FOR_ALL { if (p[i] < 0) fail("negative"); sum += p[i]; })
SUM(with_max, FOR_ALL sum += max(p[i], 0))
SUM(with_getter, FOR_ALL sum += element(FAR, i))
SUM(with_branching_helper, FOR_ALL sum += clamped(p[i]))
SUM(with_out_parameter, FOR_ALL add_to(&sum, &p[i]))
SUM(with_later_helper, FOR_ALL sum += defined_later(p[i]))
SUM(with_recursive_helper, FOR_ALL sum += recursive(p[i], i % 3))
SUM(with_attributes, FOR_ALL sum += declared_const(declared_pure(p[i])))
SUM(with_math, FOR_ALL sum += lround(sqrt(pow(abs(p[i]), 2))))
SUM(with_statement_expression, FOR_ALL sum += ({ int v = p[i]; v > 0 ? v : 0; }))
SUM(up_to_min, for (int i = 0; i < min(N, vector->length); i++) sum += p[i])
SUM(by_tiles, for (int t = 0; t < N; t += 24) for (int i = t; i < min(t + 24, N); i++) sum += p[i])
SUM(by_tiles_in_a_helper, for (int t = 0; t < N; t += 24) sum += sum_of_tile(p + t, min(24, N - t)))
SUM(up_to_far_bound, for (int i = 0; i < lengths[FAR]; i++) copy[i] = p[i]; sum = sum_of_copy())
SUM(by_while, int i = 0; while (i < N) { copy[i] = rows[FAR][i]; i++; } sum = sum_of_copy())
SUM(by_do, int i = 0; do sum += p[i]; while (++i < N))
SUM(counting_down, int n = N, *to = copy; while (n--) *to++ = *p++; sum = sum_of_copy())
SUM(up_to_end_pointer, for (shared[] int *end = p + N; p != end; p++) sum += *p)
SUM(with_break, FOR_ALL { if (p[i] < 0) break; sum += p[i]; })
SUM(with_return, FOR_ALL { if (p[i] < 0) return -1; sum += p[i]; })
SUM(with_goto, FOR_ALL { if (p[i] < 0) goto done; sum += p[i]; } done:)
SUM(with_continue, FOR_ALL { if (p[i] < 0) continue; sum += p[i]; })
SUM(up_to_sentinel, for (int last = value_at(N - 1), v = -1; v != last; sum += v) v = *p++)
SUM(cyclic_range, FOR_ALL sum += cyclic[i])
SUM(block_cyclic_range, FOR_ALL sum += sevens[i])
SUM(mixed_layouts, for (int i = 0; i < min(N, vector->length); i++) sum += max(cyclic[i], 0) + sevens[i])
/* clang-format on */

static int defined_later(int value)
{
    return value;
}

static long update_cyclic_range(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        cyclic[i] = max(cyclic[i], 0) + sevens[i];
    for (int i = 0; i < N; i++) {
        sum += cyclic[i];
        cyclic[i] /= 2;
    }
    return sum;
}

static long merge(void)
{
    int i = 0, j = 0, k = 0;
    while (i < N && j < N) {
        if (rows[FAR][i] <= others[FAR][j])
            out[FAR][k++] = rows[FAR][i++];
        else
            out[FAR][k++] = others[FAR][j++];
    }
    while (j < N)
        out[FAR][k++] = others[FAR][j++];
    long sum = 0;
    for (k = 0; k < 2 * N; k++)
        sum += out[FAR][k];
    return sum;
}

static long prefix_sums(void)
{
    out[FAR][0] = rows[FAR][0];
    for (int i = 1; i < N; i++)
        out[FAR][i] = out[FAR][i - 1] + rows[FAR][i];
    return out[FAR][N - 1];
}

/* A row of a knapsack, of which thread 0's part looks into the last thread's. */
static shared[N] int best[2][N * THREADS];

static long knapsack_row(void)
{
    int weight = FAR * N, profit = 1;
    upc_forall (int c = 0; c < N * THREADS - weight; c++; &best[1][c])
        best[1][c] = max(best[0][c], best[0][c + weight] + profit);
    long sum = 0;
    for (int c = 0; c < N; c++)
        sum += best[1][c] - profit;
    return sum;
}

int main(int argc, char **argv)
{
    static const loop loops[] = {LOOP(by_name, plain_sum, BULK),
                                 LOOP(by_pointer, plain_sum, BULK),
                                 LOOP(backwards, plain_sum, BULK),
                                 LOOP(by_directory, plain_sum, GROWING),
                                 LOOP(by_member, plain_sum, BULK),
                                 LOOP(with_assert, plain_sum, GROWING),
                                 LOOP(with_failing_helper, plain_sum, GROWING),
                                 LOOP(with_max, plain_sum, BULK),
                                 LOOP(with_getter, plain_sum, GROWING),
                                 LOOP(with_branching_helper, plain_sum, BULK),
                                 LOOP(with_out_parameter, plain_sum, GROWING),
                                 LOOP(with_later_helper, plain_sum, BULK),
                                 LOOP(with_recursive_helper, plain_sum, BULK),
                                 LOOP(with_attributes, plain_sum, GROWING),
                                 LOOP(with_math, plain_sum, BULK),
                                 LOOP(with_statement_expression, plain_sum, BULK),
                                 LOOP(up_to_min, plain_sum, BULK),
                                 LOOP(by_tiles, plain_sum, GROWING),
                                 LOOP(by_tiles_in_a_helper, plain_sum, GROWING),
                                 LOOP(up_to_far_bound, plain_sum, GROWING),
                                 LOOP(by_while, plain_sum, BULK),
                                 LOOP(by_do, plain_sum, GROWING),
                                 LOOP(counting_down, plain_sum, GROWING),
                                 LOOP(up_to_end_pointer, plain_sum, GROWING),
                                 LOOP(with_break, plain_sum, GROWING),
                                 LOOP(with_return, plain_sum, GROWING),
                                 LOOP(with_goto, plain_sum, GROWING),
                                 LOOP(with_continue, plain_sum, BULK),
                                 LOOP(up_to_sentinel, plain_sum, GROWING),
                                 LOOP(cyclic_range, plain_sum, BULK),
                                 LOOP(block_cyclic_range, plain_sum, BULK),
                                 LOOP(mixed_layouts, twice_the_sum, GROWING),
                                 LOOP(update_cyclic_range, twice_the_sum, 2 * GROWING),
                                 LOOP(merge, twice_the_sum, 4 * GROWING),
                                 LOOP(prefix_sums, plain_sum, GROWING),
                                 LOOP(knapsack_row, plain_sum, BULK)};
    for (int i = 0; i < N; i++)
        rows[MYTHREAD][i] = others[MYTHREAD][i] = best[0][MYTHREAD * N + i] = value_at(i);
    upc_forall (int i = 0; i < N; i++; i)
        cyclic[i] = sevens[i] = value_at(i);
    directory[MYTHREAD] = (shared[] int *)rows[MYTHREAD];
    lengths[MYTHREAD] = N;
    far_vector = (struct vector){N, (shared[] int *)rows[FAR]};
    static int room[N];
    copy = room;
    return measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
}
