/* The ranks that this one has exchanged packets with.
 *
 * A packet goes by the peer's connection, or by the relays (relay.h). In a relayed job a rank is
 * connected to the far ends of its own channels, and may invite a few more peers to connect, for
 * their large transfers or many round trips. It accepts as few, so a rank that all others use is
 * not swamped. Whoever receives a packet directly answers in the same way.
 *
 * Either way may reorder packets. So a sender numbers those to each peer, and the receiver holds
 * back each until all lower numbers have been handled. */
#ifndef NET_PEER_H
#define NET_PEER_H

#include "net/connection.h"

#include <stdatomic.h>

/* batch.c's part of a peer. Guarded by the lock. */
typedef struct send_queue {
    struct batch *open;            /* being filled, or NULL */
    struct batch *oldest, *newest; /* sent and unanswered; `newest` needs an `oldest` */
    uint64_t opened;               /* batches so far */
    _Atomic uint64_t answered;     /* waiters read it without the lock */
    size_t credit_used;            /* bytes, for its batches and their results */
    size_t results_due;            /* bytes, of those that have been sent */
    size_t usual_size;             /* for the next batch to start with */
    bool is_listed;                /* among those that may have an open batch */
    struct peer *next_listed;
    bool is_deferring;      /* the answer to `newest` may be deferred */
    size_t credit_deferred; /* of the latest run of such batches, as of the last one sent */
    uint64_t deferred;      /* such batches since it was last asked for answers */
    unsigned prompt_left;   /* batches that are not to be such */
    uint64_t answers_owed;  /* to its own batches, and deferred here */
} send_queue;

/* Guarded by the lock. */
typedef struct reorder_buffer {
    uint64_t due;  /* the next number */
    packet *early; /* arrived before their turn; in order */
} reorder_buffer;

typedef struct peer {
    struct peer *next;
    network *net;
    int rank;
    int channel; /* in a relayed job */

    /* These go with the transport, which the lock guards and may lend. */
    connection connection;
    unsigned silence; /* keepalive periods since its last packet */

    /* Guarded by the lock. */
    uint64_t sent, bundles_sent;
    reorder_buffer packets, bundles;
    bool is_direct; /* its connection may be used */
    bool is_invited;
    unsigned round_trips; /* while it was not */
    packet *offers;       /* pull.c's */
    send_queue batches;
    unsigned pieces; /* of bulk transfers, that this rank awaits */
    bool is_kept_alive;
    bool is_watched; /* in this period, for the writers of a channel */
} peer;

/* It goes with the transport too. Peers are never removed. */
typedef struct peer_table {
    peer **by_rank;
    peer **next_hops; /* by final rank; NULL until peer_towards has been asked */
    peer *first;
    network *net;
    uint64_t may_invite, may_accept; /* so many more */
} peer_table;

upl_status peers_start(network *net);

peer *peer_add(peer_table *peers, int rank);

static inline peer *peer_of(peer_table *peers, int rank)
{
    peer *known = peers->by_rank[rank];
    return UPL_IMPL_LIKELY(known) ? known : peer_add(peers, rank);
}

peer *peer_find_next_hop(peer_table *peers, int rank);

/* The next hop of records and bulk transfers for that final rank. */
static inline peer *peer_towards(peer_table *peers, int rank)
{
    peer *known = peers->next_hops[rank];
    return UPL_IMPL_LIKELY(known) ? known : peer_find_next_hop(peers, rank);
}

/* Asks it to connect, once, if this rank may. It is direct when that has happened. */
void peer_invite(peer *to);
upl_status peer_take_invitation(peer *from, const packet *arrival);

/* As the transport's, but the peer handles packets in the order of these calls. The first frees the
 * packet, where the second may return it. One that is not urgent may wait for relay_flush. */
void peer_send(peer *to, packet *sent);
packet *peer_send_and_reclaim(peer *to, packet *sent, bool is_urgent);
void peer_send_rendezvous(peer *to, packet *sent, const void *data, size_t bytes);
void peer_receive(network *net, packet *rendezvous, void *into);

void peer_send_bundle(peer *relay, packet *bundle);

/* Sends a ping or a pong. */
void peer_send_keepalive(peer *to, packet_kind kind, bool on_spare);

/* If it is an arrival's turn, and nothing is kept, the turn passes to the next. */
static inline bool reorder_passes(reorder_buffer *buffer, const packet *arrival)
{
    const bool passes = !buffer->early && arrival->header.number == buffer->due;
    buffer->due += passes;
    return passes;
}

/* Keeps an arrival until its turn. Fails if its number is impossible. */
upl_status reorder_take(reorder_buffer *buffer, packet *arrival);

/* The next packet whose turn has come, or NULL. */
packet *reorder_next(reorder_buffer *buffer);

#endif
