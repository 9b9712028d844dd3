/* The exchange by strided puts, each with its own signal, as if each had its own neighbour. */
#include "halo.h"

#include <upland/upland.h>

static const double *own_cells;
static upl_ptr other_cells, own_arrivals, other_arrivals;

static void exchange(const halo_plan *plan, int grid)
{
    static uint64_t expected;
    const size_t start = (size_t)grid * plan->grid_cells;
    for (const halo_face *face = plan->faces; face < plan->faces + plan->face_count; face++) {
        const ptrdiff_t inner = (ptrdiff_t)(face->strides[0] * sizeof(double));
        const ptrdiff_t outer = (ptrdiff_t)(face->strides[1] * sizeof(double));
        const upl_dimension shape[] = {{plan->edge, inner, inner}, {plan->edge, outer, outer}};
        upl_put_strided_signal(
            upl_ptr_add_bytes(other_cells, (ptrdiff_t)((start + face->ghost) * sizeof(double))),
            own_cells + start + face->first, sizeof(double), shape, 2, other_arrivals, UPL_ADD, 1);
    }
    upl_wait_u64(own_arrivals, UPL_GE, expected += (uint64_t)plan->face_count);
}

static void meet(const halo_plan *plan)
{
    (void)plan;
    upl_barrier();
}

int main(void)
{
    upl_ptr cells, arrivals;
    upl_check(upl_init());
    upl_check(upl_alloc_all(2, (upl_layout){HALO_BYTES, 1}, &cells));
    upl_check(upl_alloc_all(2, (upl_layout){sizeof(uint64_t), 1}, &arrivals));
    const int rank = upl_rank();
    double *own = upl_local(upl_ptr_part(cells, rank));
    own_cells = own;
    other_cells = upl_ptr_part(cells, 1 - rank);
    own_arrivals = upl_ptr_part(arrivals, rank);
    other_arrivals = upl_ptr_part(arrivals, 1 - rank);
    halo_serve(&(halo_runtime){rank, own, meet, exchange, meet});
    return 0;
}
