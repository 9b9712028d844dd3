/* A short row of an array with small blocks has only a few elements for each owner. Between hosts,
 * a buffer for it costs more than its general accesses do, unless it saves them round trips. */
#ifndef UPC_STRIP_SHORT_ROW_H
#define UPC_STRIP_SHORT_ROW_H

#include "upc/compiler_support/strip/run.h"

/* Whether the loop is such a row, whose far reads the cache seems to have. Its writes never wait.
 */
bool short_row_is_at_hand(const loop_call *call, unsigned version, const iteration_run *run);

#endif
