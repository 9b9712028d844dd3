/* The sending side of batches, beyond what net.h has. */
#ifndef NET_BATCH_H
#define NET_BATCH_H

#include "net/peer.h"

/* When the oldest buffered record was committed, or 0 if there is none. It needs no lock. */
extern _Atomic uint64_t batches_waiting_since;

/* Unless they are NULL, these are told, under the lock, how full each batch is as it leaves, and of
 * each time that a sender must wait for room. Set them before net_start. */
extern void (*batch_sent)(size_t used, size_t capacity);
extern void (*batch_held_back)(void);

upl_status batches_start(void);

/* These need the lock. */
void batch_send(peer *to); /* its open one, if any */
void batches_send_all(void);
upl_status batch_take_results(peer *from, const packet *results);

#endif
