/* Both sides of bulk transfers, beyond what net.h has. */
#ifndef NET_BULK_H
#define NET_BULK_H

#include "net/net.h"
#include "net/peer.h"

/* With the lock: handles a packet of one of the four bulk kinds. On success it has taken the
 * packet. */
upl_status bulk_handle(const net_services *services, peer *from, packet *arrival);

#endif
