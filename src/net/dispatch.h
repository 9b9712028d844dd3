/* Checking what arrives, and passing it to its handler. */
#ifndef NET_DISPATCH_H
#define NET_DISPATCH_H

#include "net/net.h"
#include "net/packet.h"

/* With the lock: handles all that has arrived, and says whether anything moved. A failure ends the
 * job. */
bool dispatch_arrivals(network *net);

/* With the lock: takes one arrival, and handles every packet whose turn that brings. It frees or
 * passes on each, even if it fails. */
upl_status dispatch_packet(network *net, packet *arrival);

/* With the lock: the transport's reader, whose context is the network. */
size_t dispatch_in_place(void *context, const packet_header *header, const char *body, size_t size);

/* For the transport's borrower. It leaves other arrivals to the lender. */
void dispatch_pings(network *net);

/* Unless `status` is UPL_OK, adds to its message that the sender is at fault. */
upl_status dispatch_refuse(upl_status status, int source);

#endif
