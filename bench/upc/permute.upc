/* Permutes a sparse matrix's rows at random: row i of the result is row order[i]. */
#include "pattern.h"

static pattern original, permuted;
static shared int order[(ROWS + 2 * AHEAD) * THREADS];

static inline int row_length(const pattern *a, int i)
{
    return row_end(a, i) - row_begin(a, i);
}

KERNEL void permute(const pattern *a, shared const int *source, pattern *b)
{
    int total = 0;
    upc_forall (int i = 0; i < N; i++; i)
        b->start[i + THREADS] = total += row_length(a, source[i]);
    assert(total <= ROOM);

    upc_forall (int i = 0; i < N; i++; i) {
        const int from = source[i];
        int place = row_begin(b, i);
        for (int k = row_begin(a, from); k < row_end(a, from); k++)
            b->column[entry(i, place++)] = a->column[entry(from, k)];
    }
    upc_barrier;
}

KERNEL void permute_by_hand(const pattern *a, const int *source, pattern_part b)
{
    pattern_part parts[PAIR];
    pattern_fetch_parts(a, parts);
    for (int i = 0, place = 0; i < ROWS; i++) {
        const unsigned later = (unsigned)source[i + 2 * AHEAD], soon = (unsigned)source[i + AHEAD];
        __builtin_prefetch(&parts[later % PAIR].start[later / PAIR]);
        __builtin_prefetch(&parts[soon % PAIR].column[parts[soon % PAIR].start[soon / PAIR]]);

        const unsigned from = (unsigned)source[i];
        assert(from < N);
        const pattern_part part = parts[from % PAIR];
        for (int k = part.start[from / PAIR], end = part.start[from / PAIR + 1]; k < end; k++)
            b.column[place++] = part.column[k];
        b.start[i + 1] = place;
    }
    assert(b.start[ROWS] <= ROOM);
    upc_barrier;
}

static void plainly(void)
{
    permute(&original, order, &permuted);
}

static void by_hand(void)
{
    permute_by_hand(&original, (int *)&order[MYTHREAD], pattern_own_part(&permuted));
}

static int source_of(int i)
{
    return (int)work_shuffle((uint32_t)i, N);
}

static void check(uint64_t count)
{
    (void)count;
    const pattern_part b = pattern_own_part(&permuted);
    for (int i = 0, columns[LONGEST]; i < ROWS; i++) {
        const int length = pattern_random_row(source_of(i * PAIR + MYTHREAD), columns);
        work_expect((size_t)i, b.start[i + 1] - b.start[i], length);
        for (int k = 0; k < length; k++)
            work_expect((size_t)i, b.column[b.start[i] + k], columns[k]);
    }
    pattern_clear_own_part(&permuted);
}

void work_prepare(void)
{
    original = pattern_draw(pattern_random_row);
    permuted = pattern_create();
    upc_forall (int i = 0; i < N; i++; i)
        order[i] = source_of(i);
}

const work_form work_forms[] = {
    {"permute", .pass = plainly, .check = check},
    {"permute-by-hand", .pass = by_hand, .check = check},
    {0},
};
