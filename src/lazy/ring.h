/* Sparks of tables. Each thread has a bounded ring of them, from which workers take the oldest. */
#ifndef LAZY_RING_H
#define LAZY_RING_H

#include "lazy/evaluator.h"

void ring_add(evaluator *self, table_spark spark);

static inline bool ring_has_sparks(const evaluator *owner)
{
    return atomic_load(&owner->ring.taken) != atomic_load(&owner->ring.made);
}

/* Runs one of `victim`'s sparks, if it can, and says whether it did. */
bool ring_run_one(evaluator *self, evaluator *victim);

/* Discards every thread's sparks of this table, which has been cancelled. */
void ring_purge(evaluator *self, upl_memo *table);

#endif
