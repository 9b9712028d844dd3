/* Who makes progress: waiting threads, or else the progress thread.
 *
 * While the program's threads drive, the progress thread only naps, and sends what has been
 * buffered too long. A thread that streams operations does that too, in net_pace. When they stop,
 * it drives: it spins briefly after each arrival that may have a waiting sender, then sleeps on the
 * transport.
 *
 * No buffered record is forgotten. The thread writes `resting` and then reads the batches' timer; a
 * sender sets that timer and then reads `resting`. With all four seq_cst, the thread's deadline
 * covers the record, or the sender rings its doorbell. No arrival is forgotten either: the thread
 * sleeps for long only on the armed transport, or while others keep driving. */
#ifndef NET_PROGRESS_H
#define NET_PROGRESS_H

#include "base/wait.h"
#include "net/net.h"

#include <upland/thread.h>

/* Napping and dozing are timed, and deaf to the transport. Drivers prolong a doze. */
typedef enum progress_rest { REST_AWAKE, REST_NAPPING, REST_DOZING, REST_SLEEPING } progress_rest;

typedef struct progress_state {
    /* Written as it starts. The doorbells are eventfds, and the alarm a timerfd. */
    upl_thread *thread;
    wait_driver driver;
    int transport_descriptor, doorbell, sleepers_doorbell, alarm;
    int relay_descriptor; /* or -1 */

    _Atomic progress_rest resting;
    atomic_bool was_driven;    /* since the thread last looked; only a hint, so it needs no order */
    atomic_bool is_driven;     /* now, within progress_drive; a hint too */
    _Atomic uint64_t paced_at; /* when net_pace last drove, or 0; a hint too */
    _Atomic uint64_t alarm_due; /* while it dozes, or 0; a hint too */
    atomic_bool is_stopping;
    unsigned polls;    /* by drivers; guarded by the lock */
    bool is_unhurried; /* spinning is of no use after the latest arrival; guarded by the lock */
    struct {
        uint64_t count, since;
    } stolen; /* arrivals that drivers took while it slept; guarded by the lock */

    atomic_bool has_sleeper;   /* a try-lock, for progress_sleep_until */
    bool sleeper_needs_waking; /* guarded by the lock */
} progress_state;

upl_status progress_start(network *net, int transport_descriptor);
void progress_stop(network *net);

/* Undoes progress_start, if that succeeded. */
void progress_abandon(network *net);

/* With the lock, and not from a handler: handles what has arrived, and says whether anything moved.
 */
bool progress_drive(network *net);

/* An operation has begun to wait in a batch or in a source. */
void progress_set_timer(progress_state *self);

/* Has the progress thread take over at once, since the caller will not be driving. */
void progress_hand_over(progress_state *self);

/* Without the lock: drives until the condition holds, sleeping on the transport where a wait would
 * yield. That saves being woken through the progress thread. It is for one thread at a time, and
 * for short waits, so it may give up and return false. */
bool progress_sleep_until(network *net, wait_condition *holds, void *context);

/* With the lock: that condition may have come to hold. */
void progress_wake_sleeper(progress_state *self);

#endif
