/* A sweep of the five-point stencil and its barrier, on blocks of rows. */
#include "grid.h"

#include <upc_castable.h>

static shared[ROWS * COLUMNS] double u[ROWS * THREADS][COLUMNS], v[ROWS * THREADS][COLUMNS];
static grid_part own;

KERNEL void stencil(void)
{
    upc_forall (int i = 1; i < ROWS * THREADS - 1; i++; &v[i][0])
        for (int j = 1; j < COLUMNS - 1; j++)
            v[i][j] =
                0.5 * u[i][j] + 0.125 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    upc_barrier;
}

/* On one host only, where it reads the neighbour's row in place. */
static void in_c(void)
{
    grid_sweep(&own);
    upc_barrier;
}

static void check(uint64_t count)
{
    (void)count;
    grid_check(&own);
}

void work_prepare(void)
{
    int first = MYTHREAD * ROWS;
    own = (grid_part){
        .rank = MYTHREAD,
        .from = upc_cast(&u[first][0]),
        .to = upc_cast(&v[first][0]),
        .above = MYTHREAD > 0 ? upc_cast(&u[first - 1][0]) : NULL,
        .below = MYTHREAD < THREADS - 1 ? upc_cast(&u[first + ROWS][0]) : NULL,
    };
    grid_fill(&own);
}

const work_form work_forms[] = {
    {"stencil", .pass = stencil, .check = check},
    {"stencil-plain", .pass = in_c, .check = check},
    {0},
};
