/* Both sides of bulk transfers, beyond what net.h has. */
#ifndef NET_BULK_H
#define NET_BULK_H

#include "net/peer.h"

/* The transfers that this rank has begun. Guarded by the lock. */
typedef struct bulk_state {
    struct transfer *transfers; /* oldest first */
    uint64_t latest_id;
    _Atomic unsigned started; /* those with tickets; waiters read it without the lock */
} bulk_state;

/* With the lock: handles a packet of one of the four bulk kinds. On success it has taken the
 * packet. */
upl_status bulk_handle(network *net, peer *from, packet *arrival);

/* With the lock: that peer has answered a batch, which may have held a put's trailer. */
void bulk_notice_results(network *net, const peer *from);

#endif
