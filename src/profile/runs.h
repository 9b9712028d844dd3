/* Runs of queued atomics: what a thread starts on a throughput domain from one sync to the next.
 *
 * Through closed windows they take half as long again. Through open ones they still reach the
 * library's queue, where they are counted almost for nothing, and a thread with a queue makes no
 * other atomic inline. But single reads and writes would go unseen. So windows are opened for a run
 * only if the rank has never been seen to mix those into one, nor to use a second thread; and some
 * runs stay closed, to keep looking. */
#ifndef PROFILE_RUNS_H
#define PROFILE_RUNS_H

#include <stdint.h>

/* For each atomic that comes through closed windows while its thread has a queue. */
void runs_lengthen(void);

/* For those that the calling thread finds in a queue, from the inline path. */
void runs_add_unwatched(uint64_t count);

/* The calling thread has emptied its queue. */
void runs_end(void);

/* No later run is opened. */
void runs_distrust(void);

#endif
