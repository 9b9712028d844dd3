/* Counts a graph's triangles. Row i lists the neighbours of i below it, in order, so each triangle
 * is found once: by its highest vertex, as a neighbour in common with its middle one. */
#include "pattern.h"

static pattern graph;
static long own_triangles;

static int common_neighbours(const pattern *g, int u, int v)
{
    int count = 0, i = row_begin(g, u), j = row_begin(g, v);
    while (i < row_end(g, u) && j < row_end(g, v)) {
        const int x = g->column[entry(u, i)], y = g->column[entry(v, j)];
        if (x < y) {
            i++;
        } else if (y < x) {
            j++;
        } else {
            count++;
            i++;
            j++;
        }
    }
    return count;
}

KERNEL long count_triangles(const pattern *g)
{
    long count = 0;
    upc_forall (int u = 0; u < N; u++; u)
        for (int k = row_begin(g, u); k < row_end(g, u); k++) {
            const int v = g->column[entry(u, k)];
            assert(v < u);
            count += common_neighbours(g, u, v);
        }
    return count;
}

static int common_by_hand(const int *a, const int *a_end, const int *b, const int *b_end)
{
    int count = 0;
    while (a < a_end && b < b_end) {
        if (*a < *b) {
            a++;
        } else if (*b < *a) {
            b++;
        } else {
            count++;
            a++;
            b++;
        }
    }
    return count;
}

/* Nearly every row of the other thread is needed, most several times, so all come at once. */
KERNEL long count_triangles_by_hand(const pattern *g)
{
    pattern_part parts[PAIR];
    pattern_fetch_parts(g, parts);
    const pattern_part own = parts[MYTHREAD];
    long count = 0;
    for (int i = 0; i < ROWS; i++)
        for (int k = own.start[i]; k < own.start[i + 1]; k++) {
            const unsigned later = (unsigned)own.column[k + 2 * AHEAD];
            const unsigned soon = (unsigned)own.column[k + AHEAD], v = (unsigned)own.column[k];
            __builtin_prefetch(&parts[later % PAIR].start[later / PAIR]);
            __builtin_prefetch(&parts[soon % PAIR].column[parts[soon % PAIR].start[soon / PAIR]]);

            assert((int)v < i * PAIR + MYTHREAD);
            const pattern_part part = parts[v % PAIR];
            count += common_by_hand(&own.column[own.start[i]], &own.column[own.start[i + 1]],
                                    &part.column[part.start[v / PAIR]],
                                    &part.column[part.start[v / PAIR + 1]]);
        }
    return count;
}

static void plainly(void)
{
    work_expect(0, (double)count_triangles(&graph), (double)own_triangles);
    upc_barrier;
}

static void by_hand(void)
{
    work_expect(0, (double)count_triangles_by_hand(&graph), (double)own_triangles);
    upc_barrier;
}

/* A small world: half of a vertex's edges go anywhere, and half to vertices just below it. Each of
 * those two ranges is cut in equal parts, which get one edge each. */
static int draw_neighbours(int u, int neighbours[LONGEST])
{
    enum { NEAR = 24 };
    if (u < 2 * NEAR)
        return 0;
    const int length = 1 + work_draw(LONGEST, u, LONGEST), far = length / 2, near = length - far;
    for (int k = 0; k < far; k++)
        neighbours[k] = (u - NEAR) / far * k + work_draw(k, u, (u - NEAR) / far);
    for (int k = 0; k < near; k++)
        neighbours[far + k] = u - NEAR + NEAR / near * k + work_draw(far + k, u, NEAR / near);
    return length;
}

/* By another method: it marks u's neighbours, and looks for theirs. */
static long triangles_at(int u, const pattern_part parts[PAIR])
{
    static int marked_by[N];
    int neighbours[LONGEST];
    const int length = draw_neighbours(u, neighbours);
    long count = 0;
    for (int k = 0; k < length; k++) {
        const int v = neighbours[k];
        const pattern_part part = parts[v % PAIR];
        for (int j = part.start[v / PAIR]; j < part.start[v / PAIR + 1]; j++)
            count += marked_by[part.column[j]] == u;
        marked_by[v] = u;
    }
    return count;
}

void work_prepare(void)
{
    graph = pattern_draw(draw_neighbours);
    pattern_part parts[PAIR];
    pattern_fetch_parts(&graph, parts);
    for (int u = MYTHREAD; u < N; u += THREADS)
        own_triangles += triangles_at(u, parts);
    assert(own_triangles > ROWS / 2);
}

const work_form work_forms[] = {
    {"triangles", .pass = plainly},
    {"triangles-by-hand", .pass = by_hand},
    {0},
};
