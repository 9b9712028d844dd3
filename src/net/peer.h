/* The ranks that this one has exchanged packets with. Everything here needs the lock. */
#ifndef NET_PEER_H
#define NET_PEER_H

#include "net/wire.h"

#include <stdatomic.h>

/* batch.c's part of a peer. */
typedef struct outbox {
    struct batch *open; /* being filled, or NULL */
    struct batch *oldest,
        *newest;     /* sent and unanswered; `newest` means nothing without `oldest` */
    uint64_t opened; /* batches so far */
    _Atomic uint64_t answered;
    size_t held;       /* bytes, for its batches and their results */
    size_t usual_size; /* for the next batch to start with */
    bool is_listed;    /* among those that may have an open batch */
    struct peer *next_listed;
} outbox;

typedef struct peer {
    struct peer *next;
    int rank;
    wire_link *link;
    wire_link *side_link;    /* for heartbeats that would wait behind the data; or NULL */
    uint64_t sent, received; /* packets */
    packet *early;           /* arrived before their turn; in order */
    outbox outbox;
    unsigned transfers; /* pieces of bulk ones that this rank awaits */
    bool is_watched;
    unsigned silence; /* heartbeats since it was last heard */
} peer;

extern peer **peers_by_rank;
extern peer *peers;

/* Collective. */
upl_status peers_start(const void *address, size_t address_size);

peer *peer_connect(int rank);

static inline peer *peer_of(int rank)
{
    return UPL_IMPL_LIKELY(peers_by_rank[rank]) ? peers_by_rank[rank] : peer_connect(rank);
}

/* As wire_send and wire_offer, but the peer handles packets in the order of these calls. */
void peer_send(peer *to, packet *sent);
void peer_offer(peer *to, packet *sent, const void *data, size_t bytes);

/* Sends a ping or a pong. The side link is made when first needed; if it cannot be, this is lost.
 */
void peer_send_heartbeat(peer *to, packet_kind kind, bool on_side_link);

/* Keeps an arrival until its turn. Fails if its number is impossible. */
upl_status peer_take(peer *from, packet *arrival);

/* The next packet whose turn has come, or NULL. */
packet *peer_next(peer *from);

#endif
