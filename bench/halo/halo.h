/* A halo exchange between two ranks, each of which is the other's neighbour on every side. A rank
 * has two grids of doubles, which steps use in turn, as Jacobi's method does. A grid is a cube with
 * one layer of ghost cells around it.
 *
 * A step writes every cell of the faces, exchanges them, and checks every ghost that it has
 * received. All of that is timed, so that no contender leaves its cache misses to the program.
 *
 * A work is such as "xz-16": the axes along which faces are sent, and the cube's edge. Cells that
 * differ in x are adjacent, so each cell of an x face stands alone. */
#ifndef BENCH_HALO_H
#define BENCH_HALO_H

#include <stddef.h>

enum { AXES = 3, MOST_FACES = 2 * AXES, GRIDS = 2, LARGEST_EDGE = 160 };

/* Room for all the grids, in whole huge pages. */
enum { HALO_BYTES = 66 << 20 };

/* In cells, from the start of a grid. The first dimension is the inner one. */
typedef struct halo_face {
    size_t first;
    size_t ghost; /* where the other rank wants it */
    size_t strides[2];
} halo_face;

typedef struct halo_plan {
    size_t edge, grid_cells;
    int face_count;
    halo_face faces[MOST_FACES];
} halo_plan;

typedef struct halo_runtime {
    int rank;
    double *cells;                        /* HALO_BYTES */
    void (*begin)(const halo_plan *plan); /* a barrier, too */
    void (*exchange)(const halo_plan *plan, int grid);
    void (*end)(const halo_plan *plan);
} halo_runtime;

void halo_serve(const halo_runtime *given);

#endif
