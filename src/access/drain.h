/* Turning a queue's entries into runs. Those for this host are performed, and the others are pushed
 * into the network's batches. Entries for any one rank keep their order. */
#ifndef ACCESS_DRAIN_H
#define ACCESS_DRAIN_H

#include "access/queue.h"

enum {
    NEAR_SLOTS_AT = 0,
    FAR_SLOTS_AT = QUEUE_CAPACITY,
    BUCKET_SLOTS_AT = 2 * QUEUE_CAPACITY,
    DRAIN_SLOTS = 4 * QUEUE_CAPACITY
};

/* Scratch memory, too large for a stack. It needs no initialising, and only long runs touch it. */
typedef struct drain_space {
    /* Slots, for sorting. */
    void *targets[DRAIN_SLOTS];
    uint16_t origins[DRAIN_SLOTS]; /* each one's place in its stretch */

    /* One run. */
    uint32_t indices[QUEUE_CAPACITY];
    uint64_t a[QUEUE_CAPACITY], b[QUEUE_CAPACITY], results[QUEUE_CAPACITY];
    void *fetched[QUEUE_CAPACITY];
} drain_space;

/* Drains `count` entries, not 0, from index `first`. Those for other hosts are left for a
 * completing call. It does not wait for another rank. */
void drain_entries(drain_space *space, const upl_impl_queue *ring, size_t first, size_t count);

/* For one that is in no queue. Returns a ticket that covers it, or 0 if it is complete. */
net_ticket drain_one(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched);

#endif
