/* The stencil with a hand-written halo exchange, which also keeps the ranks in step. */
#include "grid.h"

#include <err.h>
#include <mpi.h>
#include <sys/mman.h>

static grid_part own;
static double halo[COLUMNS];

static void stencil(void)
{
    int other = !own.rank;
    MPI_Sendrecv(own.from[own.above ? 0 : ROWS - 1], COLUMNS, MPI_DOUBLE, other, 0, halo, COLUMNS,
                 MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    grid_sweep(&own);
}

static void check(uint64_t count)
{
    (void)count;
    grid_check(&own);
}

/* The grids lie end to end on huge pages, as Upland's do. */
void work_prepare(void)
{
    enum { HUGE_PAGE = 2 << 20 };
    own.from =
        mmap(NULL, SHARE + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (own.from == MAP_FAILED)
        err(1, "cannot allocate the grids");
    if (madvise(own.from, SHARE + HUGE_PAGE, MADV_HUGEPAGE) != 0)
        warn("no huge pages for rank %d's rows", own.rank);
    own.from = (void *)((char *)own.from + -(uintptr_t)own.from % HUGE_PAGE);
    own.to = own.from + ROWS;
    own.above = own.rank == 0 ? NULL : halo;
    own.below = own.rank == 0 ? halo : NULL;
    grid_fill(&own);
}

const work_form work_forms[] = {{"stencil", .pass = stencil, .check = check}, {0}};

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    int ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &own.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    works_serve(own.rank, ranks, barrier);
    return MPI_Finalize();
}
