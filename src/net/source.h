/* Sources: layers that hold operations in buffers of their own, and push them into batches later.
 * The network calls on them so that those operations keep their order, and leave in time. */
#ifndef NET_SOURCE_H
#define NET_SOURCE_H

#include "net/net.h"

/* Each is called without the network's lock, and may be NULL. It must not wait for another rank. */
typedef struct net_source {
    /* The calling thread is about to append a record or begin a transfer: push what precedes it.
     * A source that holds anything must have armed the timer. */
    void (*precede)(void *context);
    /* The calling thread waits: push what it holds. Called on each poll, so it must be quick. */
    void (*flush_own)(void *context);
    /* The timer is due: push what any thread holds. Returns whether it needs the timer again. */
    bool (*flush_all)(void *context);
    void *context;
    struct net_source *next; /* the network's */
} net_source;

/* Before net_start. It must last. */
void net_add_source(network *net, net_source *source);

/* Has every `flush_all` called within about 200 us, by the progress thread, which will see all that
 * the caller did before. Until they need it no more, the rank is not taken to be deadlocked. Only
 * for a network that has started. */
void net_arm_timer(network *net);

/* Calls every `precede`, as net_append does. For a caller of net_push that is no source. */
void net_order(network *net);

/* Where the result of a record goes: `count` pieces of `bytes` each. */
typedef struct net_results {
    void *const *to;
    size_t count, bytes;
} net_results;

/* As net_append, but it calls no source and never waits: out of credit, it overdraws. A thread that
 * goes on making records must therefore call net_pace after a bounded number of them. */
uint64_t *net_push(network *net, int rank, size_t words, net_results results);

/* Holding no lock: sends what is due, handles what has arrived, and waits until no credit is
 * overdrawn. */
void net_pace(network *net);

/* The rest is for this folder.
 *
 * No request for the timer is lost. A source sets `is_asked` and then reads `since`; the progress
 * thread clears `since` and then reads `is_asked`. With all four seq_cst, one of them arms it. */
typedef struct source_list {
    net_source *first;
    _Atomic uint64_t since; /* when the timer was armed, or 0 */
    atomic_bool is_asked;   /* since the latest flush began */
} source_list;

void sources_flush_own(network *net);
void sources_flush_all(network *net);

/* Whether they hold nothing that happened before the call. The order of the reads matters: a flush
 * clears `is_asked` as it begins, and `since` only once nothing is left. */
static inline bool sources_are_idle(const source_list *sources)
{
    return !sources->is_asked && sources->since == 0;
}

#endif
