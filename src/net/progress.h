/* Who drives the network: waiting threads, or else the progress thread. */
#ifndef NET_PROGRESS_H
#define NET_PROGRESS_H

#include "base/wait.h"

#include <upland/status.h>

upl_status progress_start(int wire_descriptor);
void progress_stop(void);

/* With the lock, and not from a service: handles what has arrived, and says whether anything moved.
 */
bool progress_drive(void);

/* With the lock: a record has begun to wait in a buffer. */
void progress_set_timer(void);

/* Has the progress thread take over at once, since the caller will not be driving. */
void progress_hand_over(void);

/* Without the lock: drives until the condition holds, sleeping on the wire where a wait would
 * yield. That saves being woken through the progress thread. It is for one thread at a time, and
 * for short waits, so it may give up and return false. */
bool progress_sleep_until(wait_condition *holds, void *context);

/* With the lock: that condition may have come to hold. */
void progress_wake_sleeper(void);

#endif
