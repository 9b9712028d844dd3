/* What a rank says, and waits for, as it crashes or ends the job with an error.
 *
 * The first thread of a host to do either takes the report lock. The others keep quiet and alive
 * until its process has gone, so that nothing cuts its report short, and the launcher sees its end
 * first. */
#ifndef OBSERVE_CRASH_H
#define OBSERVE_CRASH_H

#include <upland/status.h>

#include <sys/types.h>

/* Handles those of SIGSEGV, SIGBUS, SIGFPE, SIGILL and SIGABRT that nothing else does. */
upl_status crash_start(int rank);

/* Undoes that, on the same thread. */
void crash_stop(void);

/* The report lock is a word, at first 0, that the host's ranks share. With NULL it is this one's
 * own. */
void crash_share_lock(_Atomic pid_t *word);

/* A network's library may abort when a peer dies, as UCX before 1.14 does if their connection is
 * half made. So a thread that aborts while `is_in_network` first gives that peer's failure time to
 * end the job. A signal's handler calls it. */
void crash_watch_network(bool (*is_in_network)(void));

/* For the job's status_handler. The first returns the message to give, which may have gained the
 * program's line. */
const char *crash_before_end(int exit_status, const char *message, bool is_callers_fault);
void crash_before_exit(void);

/* The handler calls `step` just before it lets the process die, and perhaps dump its core. */
void crash_set_last_step(void (*step)(void));

/* Loads the unwinder for good, which the handler could not do on a corrupt heap. */
void crash_prepare(void);

#endif
