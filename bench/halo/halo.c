#include "halo.h"

#include "harness/clock.h"
#include "harness/serve.h"

#include <assert.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST = LARGEST_EDGE + 2 };
static_assert(sizeof(double[GRIDS][WIDEST][WIDEST][WIDEST]) <= HALO_BYTES, "the grids fit");

static halo_runtime runtime;

static halo_plan plan_of(const char *work)
{
    size_t axes = strspn(work, "xyz"), edge = work[axes] ? strtoul(work + axes + 1, NULL, 10) : 0;
    if (axes > AXES || edge < 2 || edge > LARGEST_EDGE)
        errx(1, "unknown work %s", work);
    const size_t width = edge + 2, steps[AXES] = {1, width, width * width};
    halo_plan plan = {edge, width * width * width, .face_count = 0};
    for (size_t i = 0; i < axes; i++) {
        int axis = work[i] - 'x';
        size_t inner = steps[axis == 0], outer = steps[axis == 2 ? 1 : 2], across = steps[axis];
        size_t corner = inner + outer;
        plan.faces[plan.face_count++] =
            (halo_face){corner + across, corner + (edge + 1) * across, {inner, outer}};
        plan.faces[plan.face_count++] = (halo_face){corner + edge * across, corner, {inner, outer}};
    }
    return plan;
}

/* A cell holds its index plus this. */
static double stamp_of(int rank, uint64_t step)
{
    return (double)((2 * step + (uint64_t)rank) << 24);
}

static void write_face(double *grid, const halo_face *face, size_t edge, double stamp)
{
    const int inner = (int)face->strides[0];
    for (size_t j = 0; j < edge; j++) {
        const int row = (int)(face->first + j * face->strides[1]);
        for (int i = 0; i < (int)edge; i++)
            grid[row + i * inner] = stamp + (row + i * inner);
    }
}

static void check_ghosts(const double *grid, const halo_face *face, size_t edge, double stamp)
{
    const int inner = (int)face->strides[0];
    long wrong = 0;
    for (size_t j = 0; j < edge; j++) {
        const int row = (int)(face->first + j * face->strides[1]);
        const double *ghosts = grid + face->ghost + j * face->strides[1];
        for (int i = 0; i < (int)edge; i++)
            wrong += ghosts[i * inner] != stamp + (row + i * inner);
    }
    if (wrong > 0)
        errx(1, "rank %d received %ld wrong cells", runtime.rank, wrong);
}

static void take_step(const halo_plan *plan)
{
    static uint64_t step;
    const int turn = (int)(++step % GRIDS);
    double *grid = runtime.cells + (size_t)turn * plan->grid_cells;
    for (int f = 0; f < plan->face_count; f++)
        write_face(grid, &plan->faces[f], plan->edge, stamp_of(runtime.rank, step));
    runtime.exchange(plan, turn);
    for (int f = 0; f < plan->face_count; f++)
        check_ghosts(grid, &plan->faces[f], plan->edge, stamp_of(1 - runtime.rank, step));
}

static double answer(const char *work, uint64_t steps)
{
    const halo_plan plan = plan_of(work);
    runtime.begin(&plan);
    for (int i = 0; i < GRIDS; i++)
        take_step(&plan);
    uint64_t start = clock_now();
    for (uint64_t i = 0; i < steps; i++)
        take_step(&plan);
    double seconds = clock_seconds_since(start);
    runtime.end(&plan);
    return seconds;
}

void halo_serve(const halo_runtime *given)
{
    runtime = *given;
    serve_pin(runtime.rank);
    memset(runtime.cells, 0, HALO_BYTES);
    serve(runtime.rank, 2, answer);
}
