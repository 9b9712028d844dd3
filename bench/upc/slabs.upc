/* A sweep of the seven-point stencil and its barrier, on slabs of a long, narrow grid. A thread
 * reads its neighbour's nearest plane in place: many short rows, without their ends. */
#include "works.h"

#include <assert.h>
#include <upc.h>
#include <upc_nb.h>

enum { NZ = 24, NY = SHARE / 65536 + 2, NX = 26 }; /* NZ on each thread */

typedef double plane[NY][NX];

static shared[NZ * NY * NX] double u[NZ * THREADS][NY][NX], v[NZ * THREADS][NY][NX];
static plane *own_u, *own_v;
static int generation;

static inline double relax(double centre, double neighbours)
{
    assert(centre >= 0);
    return 0.25 * centre + 0.125 * neighbours;
}

KERNEL void sweep(void)
{
    upc_forall (int z = 1; z < NZ * THREADS - 1; z++; &v[z][0][0])
        for (int y = 1; y < NY - 1; y++)
            for (int x = 1; x < NX - 1; x++)
                v[z][y][x] =
                    relax(u[z][y][x], u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] +
                                          u[z][y + 1][x] + u[z][y][x - 1] + u[z][y][x + 1]);
    upc_barrier;
}

static void sweep_plane(plane to, plane below, plane from, plane above)
{
    for (int y = 1; y < NY - 1; y++)
        for (int x = 1; x < NX - 1; x++)
            to[y][x] = relax(from[y][x], below[y][x] + above[y][x] + from[y - 1][x] +
                                             from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
}

/* The neighbours' planes come whole, while the inner ones are swept. */
KERNEL void sweep_by_hand(void)
{
    static plane below, above;
    const int first = MYTHREAD * NZ, has_below = MYTHREAD > 0, has_above = MYTHREAD < THREADS - 1;
    if (has_below)
        upc_memget_nbi(below, u[first - 1], sizeof below);
    if (has_above)
        upc_memget_nbi(above, u[first + NZ], sizeof above);
    for (int z = 1; z < NZ - 1; z++)
        sweep_plane(own_v[z], own_u[z - 1], own_u[z], own_u[z + 1]);
    upc_synci();
    if (has_below)
        sweep_plane(own_v[0], below, own_u[0], own_u[1]);
    if (has_above)
        sweep_plane(own_v[NZ - 1], own_u[NZ - 2], own_u[NZ - 1], above);
    upc_barrier;
}

/* z counts from the thread's first plane. */
static double input(int z, int y, int x)
{
    return work_input(generation, ((MYTHREAD * NZ + z) * NY + y) * NX + x);
}

static double output(int z, int y, int x)
{
    if ((MYTHREAD * NZ + z) % (NZ * THREADS - 1) == 0 || y % (NY - 1) == 0 || x % (NX - 1) == 0)
        return 0;
    return relax(input(z, y, x), input(z - 1, y, x) + input(z + 1, y, x) + input(z, y - 1, x) +
                                     input(z, y + 1, x) + input(z, y, x - 1) + input(z, y, x + 1));
}

/* With new values, so that a stale copy of a plane shows. */
static void refill(void)
{
    generation++;
    for (int z = 0; z < NZ; z++)
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++) {
                own_u[z][y][x] = input(z, y, x);
                own_v[z][y][x] = 0;
            }
}

static void check(uint64_t count)
{
    (void)count;
    for (int z = 0; z < NZ; z++)
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++)
                work_expect((size_t)((z * NY + y) * NX + x), own_v[z][y][x], output(z, y, x));
    refill();
}

void work_prepare(void)
{
    own_u = (plane *)&u[MYTHREAD * NZ][0][0];
    own_v = (plane *)&v[MYTHREAD * NZ][0][0];
    refill();
}

const work_form work_forms[] = {
    {"slabs", .pass = sweep, .check = check},
    {"slabs-by-hand", .pass = sweep_by_hand, .check = check},
    {0},
};
