/* The exchange by derived types and persistent requests, with the receives started first. */
#include "halo.h"
#include "harness/pages.h"

#include <malloc.h>
#include <mpi.h>

static halo_runtime runtime;
static MPI_Datatype types[MOST_FACES];
static MPI_Request requests[GRIDS][2 * MOST_FACES];

static MPI_Datatype type_of(const halo_face *face, int edge)
{
    MPI_Datatype row, whole;
    if (face->strides[0] == 1) {
        MPI_Type_vector(edge, edge, (int)face->strides[1], MPI_DOUBLE, &whole);
    } else {
        MPI_Type_vector(edge, 1, (int)face->strides[0], MPI_DOUBLE, &row);
        MPI_Type_create_hvector(edge, 1, (MPI_Aint)(face->strides[1] * sizeof(double)), row,
                                &whole);
        MPI_Type_free(&row);
    }
    MPI_Type_commit(&whole);
    return whole;
}

static void begin(const halo_plan *plan)
{
    const int other = 1 - runtime.rank;
    for (int f = 0; f < plan->face_count; f++) {
        const halo_face *face = &plan->faces[f];
        types[f] = type_of(face, (int)plan->edge);
        for (size_t g = 0; g < GRIDS; g++) {
            double *grid = runtime.cells + g * plan->grid_cells;
            MPI_Recv_init(grid + face->ghost, 1, types[f], other, f, MPI_COMM_WORLD,
                          &requests[g][f]);
            MPI_Send_init(grid + face->first, 1, types[f], other, f, MPI_COMM_WORLD,
                          &requests[g][plan->face_count + f]);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void exchange(const halo_plan *plan, int grid)
{
    MPI_Status statuses[2 * MOST_FACES];
    MPI_Startall(2 * plan->face_count, requests[grid]);
    MPI_Waitall(2 * plan->face_count, requests[grid], statuses);
}

static void end(const halo_plan *plan)
{
    for (int g = 0; g < GRIDS; g++)
        for (int i = 0; i < 2 * plan->face_count; i++)
            MPI_Request_free(&requests[g][i]);
    for (int f = 0; f < plan->face_count; f++)
        MPI_Type_free(&types[f]);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    /* Otherwise every message would take page faults in its temporary buffers. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    MPI_Init(NULL, NULL);
    runtime = (halo_runtime){0, huge_pages_allocate(HALO_BYTES), begin, exchange, end};
    MPI_Comm_rank(MPI_COMM_WORLD, &runtime.rank);
    halo_serve(&runtime);
    return MPI_Finalize();
}
