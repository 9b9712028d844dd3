/* Handling what arrives. Everything here needs the lock. */
#ifndef NET_INBOX_H
#define NET_INBOX_H

#include "net/net.h"
#include "net/packet.h"

/* Without asides. */
extern uint64_t inbox_notes_heard;

void inbox_start(const net_services *given);

/* Takes an arrival from the wire, and handles every packet whose turn that brings. It frees or
 * passes on each, even if it fails. */
upl_status inbox_take(packet *arrival);

/* For one that has borrowed the wire, and has no lock. It leaves other arrivals to the lender. */
void inbox_answer_pings(void);

/* The next arrival, for inbox_take, or NULL. */
packet *inbox_next(void);

#endif
