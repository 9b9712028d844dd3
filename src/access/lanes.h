/* Deferring a loop nest's updates (update.h), where its licence (nest.h) says that nothing else in
 * it touches their targets. The thread then appends each, near or far, to the *lane* of its
 * target's window, so sorting costs no branch and no pass. A full lane is performed or sent as one
 * run. Updates of one location share a lane, and so keep their order.
 *
 * Lanes open once the nest has sent enough updates to other hosts, and close when any nest opens or
 * closes. Unlike a queue's entries, theirs need no order with other threads' operations, and no
 * completing call need find them: the nest holds no synchronisation. Only the network's timer
 * drains another thread's, so that a loop that polls ends. */
#ifndef ACCESS_LANES_H
#define ACCESS_LANES_H

#include "access/update.h"

/* Compiled programs depend on these two layouts. */

typedef struct lane_entry {
    uint32_t index; /* of the target, with its zone seen as an array of its type */
    update_code code;
    uint64_t operand;
} lane_entry;

enum { LANE_SIZES = 4 };

/* A zeroed lane has no room. */
typedef struct update_lane {
    lane_entry *next; /* the owner's; it releases the entries below it to the timer */
    lane_entry *stop; /* entries from here on need the library; the timer may lower it */
    /* For elements of 1 << n bytes: the window's end, shifted right by n, and lowered so that an
     * index fits an entry. It is compared with a place that is rotated likewise. */
    uint64_t ends[LANE_SIZES];
    struct lane_buffer *buffer;
    void *unused; /* so that its size is a power of two */
} update_lane;

#pragma GCC visibility push(default)

/* Generated code reads these. The first has the lanes, by window, while they are open to marked
 * updates. The second is not 0 while they are open to all relaxed atomics that do not fetch. */
extern UPL_IMPL_THREAD_LOCAL update_lane *lanes_for_marked __asm__("__upc_lanes");
extern UPL_IMPL_THREAD_LOCAL unsigned long lanes_take_atomics __asm__("__upc_takes_atomics");

#pragma GCC visibility pop

typedef struct lanes_state {
    struct lane_set *set; /* made when they first open */
    uint32_t sent;        /* updates to other hosts, since they were last closed */
    bool are_open;
} lanes_state;

extern UPL_IMPL_THREAD_LOCAL lanes_state own_lanes;

/* Before the network starts. */
void lanes_start(job_state *job);

/* The rest is for the calling thread's. */

/* Opens them, if the innermost nest allows it and resources do. */
void lanes_try_open(void);

/* So many updates pay for the round trip that a licence may cost. */
enum { LANES_WORTH_OPENING = 512 };

/* Comes after each update that has been sent by other means. */
static inline void lanes_count_sent(void)
{
    if (UPL_IMPL_UNLIKELY(++own_lanes.sent == LANES_WORTH_OPENING))
        lanes_try_open();
}

/* While they are open, appends an update. If it cannot, as for a bad pointer, it closes them and
 * returns false; the caller then goes on as if they had never opened. */
bool lanes_append(update_code code, upl_ptr at, uint64_t operand);

void lanes_drain_and_close(void);

/* Performs what they hold for this host, and hands the rest to the network. */
static inline void lanes_close(void)
{
    if (UPL_IMPL_UNLIKELY(own_lanes.are_open))
        lanes_drain_and_close();
    own_lanes.sent = 0;
}

/* For a thread that is exiting. */
void lanes_retire(void);

#endif
