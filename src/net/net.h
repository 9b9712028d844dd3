/* Messages between ranks of different hosts. This layer does not know what they mean.
 *
 * A rank appends records to a batch for their destination, which performs its batches in order and
 * answers each with the records' results. Whatever thread waits drives the network; when none does,
 * a progress thread does. One lock guards it all. Services run under that lock, on any thread: they
 * may send notes, but must not append, transfer or wait for another rank. */
#ifndef NET_NET_H
#define NET_NET_H

#include <upland/status.h>

/* A failure ends the job with its message. */
typedef struct net_services {
    /* Performs `count` words of records, whose results must fill exactly `result_bytes`. */
    upl_status (*serve)(int source, const uint64_t *words, size_t count, char *results,
                        size_t result_bytes);
    /* Finds the range of a bulk transfer. */
    upl_status (*locate)(int source, uint64_t offset, uint64_t bytes, void **address);
    /* `note` is aligned for any type. */
    upl_status (*hear)(int source, const void *note, size_t bytes);
} net_services;

/* Collective. */
upl_status net_start(const net_services *services);

/* For a start-up that has failed, however far it came. Only the wire stays, to bid farewell. */
void net_abandon(void);

/* After the final barrier. From the first, a broken link is no fault, but silence still is; call
 * the second once every rank has called the first. */
void net_expect_partings(void);
void net_stop(void);

/* The lock may be taken again by its holder. */
void net_lock(void);
void net_unlock(void);

/* Records */

enum { NET_LARGEST_RECORD = 17 * 1024 }; /* bytes, and also of its result */

typedef enum net_urgency {
    NET_BUFFER, /* it leaves when its batch is full, when a thread waits, or within about 200 us */
    NET_SEND,   /* it leaves now */
    NET_AWAIT   /* and is complete on return */
} net_urgency;

/* Names the records and non-blocking transfers that were begun up to some moment, to any rank. */
typedef uint64_t net_ticket;

/* Returns room for a record, holding the lock, which net_commit gives up. It waits if too much is
 * unanswered. The record's result, if `result_bytes` is not 0, goes to `result` on completion. */
uint64_t *net_append(int rank, size_t words, void *result, size_t result_bytes);
net_ticket net_commit(int rank, net_urgency urgency);

/* Covers all that any thread has committed or started. */
net_ticket net_latest(void);
void net_complete(net_ticket ticket);
bool net_test(net_ticket ticket);

/* Bulk transfers. They follow the records already committed to that rank, and are complete on
 * return. */
void net_put(int rank, uint64_t offset, const void *from, size_t bytes);
void net_get(void *to, int rank, uint64_t offset, size_t bytes);

/* The same, but complete with their ticket; later operations may overtake them. They wait only if
 * too many are incomplete. `bytes` is not 0. A relay goes from one other rank to another. */
net_ticket net_start_put(int rank, uint64_t offset, const void *from, size_t bytes);
net_ticket net_start_get(void *to, int rank, uint64_t offset, size_t bytes);
net_ticket net_start_relay(int to_rank, uint64_t to_offset, int from_rank, uint64_t from_offset,
                           size_t bytes);

/* Sends at once, and never waits. Nothing limits notes, so their protocols must. */
void net_note(int rank, const void *note, size_t bytes);

/* A note that can end no wait, and so is not counted below. */
void net_aside(int rank, const void *note, size_t bytes);

typedef struct net_traffic {
    uint64_t sent, heard; /* notes */
    bool is_settled;      /* all of this rank's records and transfers are complete */
} net_traffic;

net_traffic net_traffic_so_far(void);

/* Ends the job if this rank ever falls silent, and not only while it owes an answer. */
void net_watch(int rank);

#endif
