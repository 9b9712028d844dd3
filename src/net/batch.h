/* The sending side of batches, beyond what net.h has.
 *
 * Each next hop has its own batches. Flow control is by credit, in bytes. A batch takes it for its
 * buffers and its results, and its answer gives it back. A sender that is out of credit sends every
 * open batch and then waits for any answer. One must come: all the credit in use is then in batches
 * that have left, and their handlers never wait for another rank.
 *
 * An empty answer costs as much to send as a small batch. So a batch that has no results, and that
 * no thread waits for, may let its answer be deferred. The peer then counts it on the next batch or
 * results that it sends back. Answers stay in order, so any batch that is not deferred brings all
 * the earlier ones: whoever waits for an answer first makes sure that each peer's newest is such a
 * batch, if need be an empty one. */
#ifndef NET_BATCH_H
#define NET_BATCH_H

#include "net/peer.h"

/* The timer. A record waits BUFFER_NS at most, unless the rank keeps appending, by STREAM_BYTES in
 * each such time. It may then wait STREAM_NS; or with many next hops, whose batches fill slowly,
 * STREAM_NS_FOR_A_HOP for each, up to LONGEST_STREAM_NS. In a relayed job it spends half of that in
 * its batch, and half in the channel. */
enum {
    BUFFER_NS = 200 * 1000,
    STREAM_BYTES = 1024,
    STREAM_NS = 1000 * 1000,
    STREAM_NS_FOR_A_HOP = 250 * 1000,
    LONGEST_STREAM_NS = 10 * 1000 * 1000
};

/* Guarded by the lock. The atomics are also read without it. */
typedef struct batch_state {
    _Atomic uint64_t waiting_since; /* when the timer was set, or 0 if nothing is buffered */
    _Atomic uint64_t appended_at;   /* when `appended` last reached STREAM_BYTES; only a hint */
    size_t appended;                /* bytes, since then */
    uint64_t flush_due;             /* for what the channels hold; or 0 until the timer sees that */
    uint64_t hold_ns; /* in a batch, and in a channel, once the timer has seen it there */
    size_t full_size; /* of a batch */
    peer *listed;     /* those that may have an open batch */
    size_t open_count;
    size_t deferring_count;  /* of the peers that are */
    size_t credit_used;      /* passes `credit` by one batch's growth, and by what is overdrawn */
    peer *_Atomic overdrawn; /* the latest that net_push had no credit for, until net_pace */
    uint64_t credit;
    size_t most_results;  /* that may be due from one peer */
    struct batch *spare;  /* an answered one, for the next; or NULL */
    packet *spare_packet; /* likewise, a sent one's */
    size_t spare_capacity;
    _Atomic uint64_t answers; /* and ends of congestion */
} batch_state;

upl_status batches_start(network *net);

/* Whether a stream of records has lasted until about then. */
bool batches_are_filling(const network *net, uint64_t now);

/* These need the lock. */
void batch_send(network *net, peer *to); /* its open one, if any */
void batches_send_all(network *net);
void batches_send_due(network *net, bool are_filling); /* when the timer is */
void batches_ask_for_answers(network *net);            /* after that, each is sure to come */
void batch_notice_room(network *net);                  /* the relay is no longer congested */

/* Whether the next hop of that rank has no batch, open or unanswered; it needs the lock. The
 * second, without the lock, waits for those that it has now. */
bool batches_are_answered(network *net, int rank);
void batches_await(network *net, int rank);

/* Batches and results both carry the deferred answers. */
void batch_send_results(peer *to, packet *results);
upl_status batch_take_answers(network *net, peer *from, const packet *carrier);
upl_status batch_take_results(network *net, peer *from, const packet *results);

#endif
