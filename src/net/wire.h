/* The transport: reliable, but in any order. One thread at a time may call it, and it never calls
 * back. src/net/ucx implements it. */
#ifndef NET_WIRE_H
#define NET_WIRE_H

#include "net/packet.h"

typedef struct wire_link wire_link;

/* Collective. `*address` is what others connect to. `*descriptor` is for wire_arm. */
upl_status wire_start(const void **address, size_t *address_size, int *descriptor);
void wire_stop(void);

upl_status wire_connect(int rank, const void *address, wire_link **link);

/* Both free the packet, and a failure arrives as PACKET_BROKEN. The second sends its header, and
 * offers `bytes` at `data` in place of a body; those must stay until the receiver has them. */
void wire_send(wire_link *link, packet *sent);
void wire_offer(wire_link *link, packet *sent, const void *data, size_t bytes);

/* Receives an offer's bytes. The packet then arrives again, as PACKET_LANDED. */
void wire_accept(packet *offered, void *into);

/* Makes progress, and says whether there was any to make. */
bool wire_poll(void);

/* The next arrival, which the caller frees, or NULL. */
packet *wire_next(void);

/* Whether the caller may sleep until the descriptor is readable. If not, it must poll again. */
bool wire_arm(void);

#endif
