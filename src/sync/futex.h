/* Sleeping on a word of global memory, on any host, as on a futex.
 *
 * A waiter of the word's host sleeps on its doorbell. One of another host has the word's rank
 * enter it in that host's table of waiters, unless the word is already as it wants. Whoever changes
 * the word then looks in that table, and sends each of its waiters an active message.
 *
 * No wake-up is lost. The handler counts a waiter and then reads the word; a waker writes the word
 * and then reads the count. With all four seq_cst, one sees the other. And the waiting thread lists
 * itself with its own rank before it asks, so a message that overtakes the answer finds it. */
#ifndef SYNC_FUTEX_H
#define SYNC_FUTEX_H

#include "base/ticket.h"
#include "job/job.h"

#include <upland/pointer.h>

typedef enum futex_kind {
    FUTEX_TICKET, /* until a 32-bit word is the value */
    FUTEX_CHANGE  /* while a 64-bit word is the value */
} futex_kind;

enum {
    FUTEX_WAITERS = 8192, /* in a host's table; further ones poll */
    FUTEX_BUCKETS = 1024
};

/* A waiter's index plus one, or 0 for none. */
typedef uint16_t futex_link;

typedef struct futex_waiter {
    upl_ptr word;
    uint64_t value;
    int rank;
    uint8_t kind;    /* a futex_kind */
    futex_link next; /* in a table: in its bucket, or among the vacant */
} futex_waiter;

/* A host's control words: a hash table, in which the waiters that one wake-up ends share a bucket.
 * Zeroed is empty. */
typedef struct futex_table {
    ticket_lock lock;       /* guards the links and waiters; only ever taken under the network's */
    _Atomic uint32_t count; /* written under that lock */
    futex_link vacant;      /* if there is none, the first `count` waiters are those in use */
    futex_link buckets[FUTEX_BUCKETS];
    futex_waiter waiters[FUTEX_WAITERS];
} futex_table;

typedef struct futex_state futex_state;

/* Sets `job->futexes`, before the network starts. */
upl_status futexes_start(job_state *job, futex_table *table);

/* A number for a word, the same on every rank. */
static inline uint64_t futex_key(upl_ptr word)
{
    return word.offset + ((uint64_t)word.rank << 40);
}

/* Returns whether the 64-bit word ceased to be `value` before the deadline. */
bool global_futex_wait(futex_state *self, upl_ptr word, uint64_t value, uint64_t deadline);

/* Call after changing the word with a seq_cst write, or any read-modify-write. For another host's
 * word it follows the caller's earlier records, and is complete when they would be. */
void global_futex_wake(futex_state *self, upl_ptr word);

/* For the 32-bit word of a ticket lock: the first on another host, the second on the word's. The
 * wait may end early if the word's memory was freed and reused. */
void global_futex_wait_for_ticket(futex_state *self, upl_ptr word, uint32_t ticket);
void global_futex_wake_ticket(futex_state *self, upl_ptr word, uint32_t ticket);

#endif
