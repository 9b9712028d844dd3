/* Operations that have been started but are not complete. On one host those are the non-blocking
 * atomics of throughput domains: each thread gathers a batch, prefetches all its targets, and then
 * does them in the order in which they came. */
#ifndef GLOBAL_QUEUE_H
#define GLOBAL_QUEUE_H

#include "base/pending.h"

#include <upland/impl/dispatch.h>

/* Completes the operations that any of this rank's threads started before this call. */
void queue_complete_rank(void);

#endif
