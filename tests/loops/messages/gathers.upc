/* Independent irregular reads of another host are kept in flight. The tables are so large that few
 * reads share a cache line, and that a copy of one would cost more than the reads. */
#include "measure.h"

enum { PART = 1 << 22, READS = 12000, MEAN = 3, ROWS = READS / MEAN, IN_FLIGHT = READS / 100 };

#define SIZE (PART * THREADS)

static shared int table[SIZE];
static shared[READS] int shared_picks[THREADS][READS], shared_starts[THREADS][READS];
static shared int *allocated;
static int picks[READS], starts[ROWS + 1];

static struct matrix {
    int rows;
    int *starts, *columns;
} private_matrix = {ROWS, starts, picks};

/* Each element is an index too. */
static int value_at(int i)
{
    return (int)((i * 40503u + 7) % (2 * PART));
}

static int pick(int k)
{
    return draw(k, SIZE);
}

#define SUM(name, ...)                                                                             \
    static long name(void)                                                                         \
    {                                                                                              \
        long sum = 0;                                                                              \
        __VA_ARGS__;                                                                               \
        return sum;                                                                                \
    }
#define FOR_ALL for (int k = 0; k < READS; k++)
#define FOR_ROWS for (int i = 0; i < ROWS; i++)

static int look_up(shared const int *in, int index)
{
    assert(index >= 0 && index < SIZE);
    return in[index];
}

static long row_sum(const struct matrix *m, int i, shared const int *x)
{
    long sum = 0;
    for (int k = m->starts[i]; k < m->starts[i + 1]; k++)
        sum += x[m->columns[k]];
    return sum;
}

static unsigned long state;

static int next_pick(void)
{
    return pick(state++);
}

/* clang-format off */
SUM(one_level, FOR_ALL sum += value_at(pick(k)))
SUM(two_levels, FOR_ALL sum += value_at(value_at(pick(k))))
SUM(even_picks, FOR_ALL sum += pick(k) % 4 < 2 ? value_at(pick(k)) : 0)

SUM(by_private_indices, FOR_ALL sum += table[picks[k]])
SUM(by_near_indices, FOR_ALL sum += table[shared_picks[MYTHREAD][k]])
SUM(by_far_indices, FOR_ALL sum += table[shared_picks[FAR][k]])
SUM(by_pointer, FOR_ALL sum += allocated[picks[k]])
SUM(by_hash, FOR_ALL sum += table[pick(k)])
SUM(by_generator, state = 0; FOR_ALL sum += table[next_pick()])
SUM(by_getter, FOR_ALL sum += look_up(table, picks[k]))
SUM(by_while, int *next = picks, n = READS; while (n--) sum += table[*next++])
SUM(with_assert, FOR_ALL { int v = table[picks[k]]; assert(v >= 0); sum += v; })
SUM(with_break, FOR_ALL { int v = table[picks[k]]; if (v < 0) break; sum += v; })
SUM(with_condition, FOR_ALL if (picks[k] % 4 < 2) sum += table[picks[k]])
SUM(into_private_array, static int found[READS]; FOR_ALL found[k] = table[picks[k]]; FOR_ALL sum += found[k])
SUM(through_two_tables, FOR_ALL sum += allocated[table[picks[k]]])
SUM(twice_by_getter, FOR_ALL sum += look_up(table, look_up(allocated, picks[k])))
SUM(short_rows, FOR_ROWS for (int k = starts[i]; k < starts[i + 1]; k++) sum += table[picks[k]])
SUM(short_rows_in_a_helper, FOR_ROWS sum += row_sum(&private_matrix, i, allocated))
SUM(short_rows_of_two_levels,
    FOR_ROWS for (int k = starts[i]; k < starts[i + 1]; k++) sum += table[table[picks[k]]])
SUM(far_short_rows,
    FOR_ROWS for (int k = shared_starts[FAR][i]; k < shared_starts[FAR][i + 1]; k++)
        sum += table[shared_picks[FAR][k]])
/* clang-format on */

static long sparse_product(void)
{
    static shared[ROWS] long y[ROWS * THREADS];
    upc_forall (int i = 0; i < ROWS * THREADS; i++; &y[i]) {
        long sum = 0;
        for (int k = shared_starts[MYTHREAD][i % ROWS]; k < shared_starts[MYTHREAD][i % ROWS + 1];
             k++)
            sum += table[shared_picks[MYTHREAD][k]];
        y[i] = sum;
    }
    long total = 0;
    for (int i = 0; i < ROWS; i++)
        total += y[i];
    return total;
}

/* As in permuting a matrix's rows: a few elements from each place that a far table gives. */
/* clang-format off */
SUM(scattered_rows, FOR_ROWS { int first = table[picks[i]] / 2; for (int j = 0; j < 5; j++) sum += table[first + j]; })
SUM(plain_scattered_rows, FOR_ROWS for (int j = 0; j < 5; j++) sum += value_at(value_at(pick(i)) / 2 + j))
/* clang-format on */

/* As in counting triangles: a merge of a private list with each of many far ones. */
#define INTERSECTIONS(name, ELEMENT)                                                               \
    static long name(void)                                                                         \
    {                                                                                              \
        long count = 0;                                                                            \
        for (int i = 0; i < ROWS; i++) {                                                           \
            int a = 0, b = ELEMENT(picks[i]) / 2, end = b + 1 + ELEMENT(picks[i]) % 8;             \
            while (a < 6 && b < end) {                                                             \
                int x = picks[a] % 4, y = ELEMENT(b) % 4;                                          \
                count += x == y;                                                                   \
                a += x <= y;                                                                       \
                b += x >= y;                                                                       \
            }                                                                                      \
        }                                                                                          \
        return count;                                                                              \
    }
#define IN_TABLE(i) table[i]

INTERSECTIONS(intersections, IN_TABLE)
INTERSECTIONS(plain_intersections, value_at)

/* No plan fits a chase, but it stays within a few cache lines. */
/* clang-format off */
SUM(chase, int at = 0; FOR_ALL { at = table[at] % 1021; sum += at; })
SUM(plain_chase, int at = 0; FOR_ALL { at = value_at(at) % 1021; sum += at; })
/* clang-format on */

int main(int argc, char **argv)
{
    static const loop loops[] = {LOOP(by_private_indices, one_level, IN_FLIGHT),
                                 LOOP(by_near_indices, one_level, IN_FLIGHT),
                                 LOOP(by_far_indices, one_level, IN_FLIGHT),
                                 LOOP(by_pointer, one_level, IN_FLIGHT),
                                 LOOP(by_hash, one_level, IN_FLIGHT),
                                 LOOP(by_generator, one_level, IN_FLIGHT),
                                 LOOP(by_getter, one_level, IN_FLIGHT),
                                 LOOP(by_while, one_level, IN_FLIGHT),
                                 LOOP(with_assert, one_level, IN_FLIGHT),
                                 LOOP(with_break, one_level, IN_FLIGHT),
                                 LOOP(with_condition, even_picks, IN_FLIGHT),
                                 LOOP(into_private_array, one_level, IN_FLIGHT),
                                 LOOP(through_two_tables, two_levels, 2 * IN_FLIGHT),
                                 LOOP(twice_by_getter, two_levels, 2 * IN_FLIGHT),
                                 LOOP(short_rows, one_level, IN_FLIGHT),
                                 LOOP(short_rows_in_a_helper, one_level, IN_FLIGHT),
                                 LOOP(short_rows_of_two_levels, two_levels, 2 * IN_FLIGHT),
                                 LOOP(far_short_rows, one_level, 2 * IN_FLIGHT),
                                 LOOP(sparse_product, one_level, IN_FLIGHT),
                                 LOOP(scattered_rows, plain_scattered_rows, 2 * IN_FLIGHT),
                                 LOOP(intersections, plain_intersections, 2 * IN_FLIGHT),
                                 LOOP(chase, plain_chase, IN_FLIGHT)};
    allocated = upc_all_alloc(SIZE, sizeof(int));
    int *part = (int *)&table[MYTHREAD], *allocated_part = (int *)&allocated[MYTHREAD];
    for (int i = 0; i < PART; i++)
        part[i] = allocated_part[i] = value_at(i * THREADS + MYTHREAD);
    for (int k = 0; k < READS; k++)
        shared_picks[MYTHREAD][k] = picks[k] = pick(k);
    for (int i = 0; i <= ROWS; i++) /* some are empty */
        shared_starts[MYTHREAD][i] = starts[i] =
            MEAN * i + (i % 2 ? draw(i, 2 * MEAN + 1) - MEAN : 0);
    return measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
}
