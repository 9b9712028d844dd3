#include "pattern.h"

#include <string.h>
#include <upc.h>

int pattern_random_row(int i, int columns[LONGEST])
{
    const int length = 1 + work_draw(LONGEST, i, LONGEST);
    for (int k = 0; k < length; k++)
        columns[k] = work_draw(k, i, N);
    return length;
}

/* Loops that prefetch read a little beyond the last entry. */
enum { START_BYTES = sizeof(int[ROWS + 1]), COLUMN_BYTES = sizeof(int[ROOM + 2 * AHEAD]) };

pattern pattern_create(void)
{
    pattern a;
    a.start = upc_all_alloc(PAIR, START_BYTES);
    a.column = upc_all_alloc(PAIR, COLUMN_BYTES);
    return a;
}

pattern pattern_draw(row_source *source)
{
    const pattern a = pattern_create();
    const pattern_part own = pattern_own_part(&a);
    for (int i = 0, k = 0; i < ROWS; i++) {
        assert(k + LONGEST <= ROOM);
        own.start[i + 1] = k += source(i * THREADS + MYTHREAD, &own.column[k]);
    }
    upc_barrier;
    return a;
}

pattern_part pattern_own_part(const pattern *a)
{
    return (pattern_part){(int *)&a->start[MYTHREAD], (int *)&a->column[MYTHREAD]};
}

void pattern_clear_own_part(const pattern *a)
{
    const pattern_part own = pattern_own_part(a);
    memset(own.start, 0, START_BYTES);
    memset(own.column, 0, COLUMN_BYTES);
}

void pattern_fetch_parts(const pattern *a, pattern_part parts[PAIR])
{
    static pattern_part copy;
    if (!copy.start)
        copy = (pattern_part){work_own_array(START_BYTES), work_own_array(COLUMN_BYTES)};
    const int other = !MYTHREAD;
    upc_memget(copy.start, &a->start[other], START_BYTES);
    upc_memget(copy.column, &a->column[other], (size_t)copy.start[ROWS] * sizeof(int));
    parts[other] = copy;
    parts[MYTHREAD] = pattern_own_part(a);
}
