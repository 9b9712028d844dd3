/* The copying that is left once a member's offer is posted and it has the others' (offer.h). */
#ifndef COLLECTIVE_MOVE_PUMP_H
#define COLLECTIVE_MOVE_PUMP_H

#include "collective/move/offer.h"

typedef struct pump {
    communicator *comm;
    const movement *what;
    cma_process process; /* its token is 0 until it is started */
    outgoing out;
    incoming *in; /* the blocks that have not all been read, in no order */
    int pending;
    bool goes_backwards; /* through the blocks that it copies whole */
} pump;

/* Writes as much of the caller's FIFO as needs no waiting. */
void pump_prime(pump *self);

/* Copies the block now, or keeps it for pump_run. `in` must have room for it. */
void pump_take(pump *self, const incoming *block);

/* Returns when all that was taken is read, and the caller's FIFO is written. */
void pump_run(pump *self);

#endif
