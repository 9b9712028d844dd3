/* One rank's rows of the stencil's two grids, in plain C. */
#ifndef BENCH_UPC_GRID_H
#define BENCH_UPC_GRID_H

#include "works.h"

enum { COLUMNS = SHARE < 1 << 20 ? 200 : 4000, ROWS = SHARE / 2 / sizeof(double) / COLUMNS };

typedef struct grid_part {
    int rank;
    double (*from)[COLUMNS], (*to)[COLUMNS];
    double *above, *below; /* the neighbours' nearest rows of `from`; null at the grid's edges */
} grid_part;

/* Gives `from` values that it has not had before, so that a stale copy of a row shows. */
void grid_fill(const grid_part *part);

void grid_sweep(const grid_part *part);

/* Checks and clears `to`, then fills `from` again. */
void grid_check(const grid_part *part);

#endif
