/* What a rank says, and waits for, as it crashes or ends the job with an error.
 *
 * The first thread of a host to do either has the floor. The others keep quiet and alive until its
 * process has gone, so that nothing cuts its report short, and the launcher sees its end first. */
#ifndef OBSERVE_CRASH_H
#define OBSERVE_CRASH_H

#include <upland/status.h>

#include <sys/types.h>

/* Handles those of SIGSEGV, SIGBUS, SIGFPE, SIGILL and SIGABRT that nothing else does. */
upl_status crash_start(int rank);

/* Undoes that, on the same thread. */
void crash_stop(void);

/* The floor is a word, at first 0, that the host's ranks share. With NULL it is this one's own. */
void crash_share_floor(_Atomic pid_t *word);

/* Loads the unwinder for good, which the handler could not do on a corrupt heap. */
void crash_prepare(void);

#endif
