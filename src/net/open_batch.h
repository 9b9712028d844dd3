/* A batch, as batch.c and append.c share it. All of this needs the lock. */
#ifndef NET_OPEN_BATCH_H
#define NET_OPEN_BATCH_H

#include "net/network.h"

/* One peer may take enough credit to keep a fast link busy. */
enum { MOST_FOR_A_PEER = 2048 * 1024 };

/* Where one result goes. */
typedef struct fetch {
    void *to;
    uint32_t bytes;
    bool is_receiver; /* `to` is a net_receiver */
} fetch;

typedef struct batch {
    operation operation;
    struct batch *next; /* among its peer's that were sent */
    packet *packet;     /* until it is sent; its `size` is the part in use */
    size_t capacity;
    uint64_t due;   /* in a stream; or 0 until the timer sees it */
    fetch *fetches; /* `few_fetches`, until they outgrow that; then from malloc */
    size_t fetch_count, fetch_capacity;
    size_t result_bytes;
    size_t credit_used;
    fetch few_fetches[2];
} batch;

typedef enum departure {
    LEAVES_IN_STREAM, /* it may wait in a channel, and its answer may be deferred */
    LEAVES_AT_ONCE,   /* its answer may be deferred */
    LEAVES_AWAITED
} departure;

/* The peer has no open batch; and has one. */
void batch_open(network *net, peer *to);
void batch_depart(network *net, peer *to, departure how);

static inline void batch_charge(network *net, send_queue *queue, batch *user, size_t bytes)
{
    user->credit_used += bytes;
    queue->credit_used += bytes;
    net->batch.credit_used += bytes;
}

/* Ends the job if an allocation has failed. */
void *batch_require(void *memory);

#endif
