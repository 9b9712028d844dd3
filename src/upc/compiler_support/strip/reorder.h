/* Dealing a range of a cyclic array thread by thread.
 *
 * In their own order, the iterations of such a loop change owner too often to use anything in
 * place. So it is cut into *pieces*, and each piece is run as if by a upc_forall for every thread
 * in *turn*, with one stream, the *pilot*, for the affinity. The owner of a piece's last iteration
 * has the last turn, so the loop's last iteration stays last.
 *
 * That is legal if no iteration touches what another writes. The translator has shown that for all
 * but the streams, which are compared here. */
#ifndef UPC_STRIP_REORDER_H
#define UPC_STRIP_REORDER_H

#include "upc/compiler_support/strip/run.h"

/* For a loop that is dealt whole, in order. Begins a piece at `next` if that is legal, and pays. */
bool reorder_begin(const loop_call *call);

/* Goes on to the next turn, or after the last to the rest of the loop. */
static inline void reorder_end_turn(loop_progress *progress)
{
    progress->owner = progress->owner + 1 < (uint32_t)upl_impl_job.ranks ? progress->owner + 1 : 0;
    if (--progress->turns > 0) {
        progress->next = progress->piece_first;
    } else {
        progress->next = progress->end;
        progress->end = progress->total;
    }
}

#endif
