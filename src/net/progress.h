/* Who drives the network: waiting threads, or else the progress thread. */
#ifndef NET_PROGRESS_H
#define NET_PROGRESS_H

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

#endif
