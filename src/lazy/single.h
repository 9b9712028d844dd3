/* Cells that belong to no table. */
#ifndef LAZY_SINGLE_H
#define LAZY_SINGLE_H

#include "lazy/await.h"
#include "lazy/unwind.h"

/* Ends the frame, in any case. */
UPL_IMPL_COLD upl_status single_conclude(const frame *top, upl_status status);

/* Calls the function of a cell that the caller has claimed, and publishes its outcome. A failure is
 * passed to evaluator_fail. It keeps nothing in registers across the call. */
UPL_IMPL_HELPER upl_status single_evaluate(evaluator *self, upl_cell *cell,
                                           upl_cell_function *function, void *context, void *result)
{
    frame own;
    frame_push(self, &own, NULL, cell, FRAME_CLAIMED);
    upl_status status = unwind_call_single(context, result, function);
    self = evaluator_of_thread;
    if (UPL_IMPL_UNLIKELY(
            (status | own.failure | upl_impl_is_incomplete() | frame_leftovers(self, &own)) != 0) ||
        SANITIZER_NEEDS_TELLING)
        return single_conclude(&own, status);
    frame_pop(self, &own);
    cell_make_final(own.cell, CELL_DONE);
    return UPL_OK;
}

#endif
