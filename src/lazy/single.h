/* Cells that belong to no table. */
#ifndef LAZY_SINGLE_H
#define LAZY_SINGLE_H

#include "lazy/evaluator.h"

/* Calls the function of a cell that the caller has claimed, and publishes its outcome. A failure is
 * passed to evaluator_fail. */
upl_status single_evaluate(upl_cell *cell, upl_cell_function *function, void *context,
                           void *result);

#endif
