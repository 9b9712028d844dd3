/* One rank's ending of the job, in which the ranks run their exit handlers: upl_impl_exit.
 *
 * The caller leaves its status in the segment, whence it spreads by way of rank 0 to the other
 * hosts' leaders, and calls exit. On another rank, handlers must not take apart what a thread is
 * using. So only the thread that called upl_impl_end_late runs them, and only from within a wait
 * for other ranks, as if that call had called exit. A rank whose thread reaches none soon goes
 * without. Either way the rank is then *ready*; once all are, rank 0 ends the job as status_end
 * does. A watchdog ends it if that takes too long.
 *
 * Meanwhile the ranks serve each other, but do not meet. A handler that begins a collective call,
 * or sleeps for another rank, is abandoned for the next: glibc lets exit be called again. */
#ifndef COLLECTIVE_GLOBAL_EXIT_H
#define COLLECTIVE_GLOBAL_EXIT_H

#include "base/wait.h"
#include "job/job.h"

/* In the host's control words. */
typedef struct global_exit_control {
    wait_event event;         /* for changes to the rest */
    _Atomic uint32_t request; /* 0, or the first status to arrive, plus 256 */
    _Atomic int ready_ranks;
} global_exit_control;

/* Sets `job->global_exit`, before the network starts. */
upl_status global_exit_start(job_state *job, global_exit_control *control);

/* After the final barrier. */
void global_exit_stop(job_state *job);

/* These are for a rank whose `exit.is_global` is set. The first runs the handlers and destructors
 * that are left, and the second does without them. */
_Noreturn void global_exit_continue(job_state *job);
_Noreturn void global_exit_await_end(job_state *job);

#endif
