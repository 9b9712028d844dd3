/* A rank's end of the lifeline to upcrun (launch.h). */
#ifndef JOB_LIFELINE_H
#define JOB_LIFELINE_H

#include "job/launch.h"

#include <upland/status.h>

/* Whether upcrun got the notice. `message` may be NULL. */
bool lifeline_send(int lifeline, notice_kind kind, int rank, int exit_status, const char *message);

/* Whether this process holds the lifeline of a job of several ranks. */
bool lifeline_is_inherited(void);

/* Leaves upcrun a copy of this process's connection to a PMIx server, if it has one. Slurm kills a
 * whole step when one closes unannounced, before the job's output and status have reached upcrun.
 */
void lifeline_deposit_pmix(int lifeline);

/* Starts a thread that calls `alarm` when the descriptor hangs up or is readable. Unlike a signal
 * handler that may flush stdio, and unlike PR_SET_PDEATHSIG it works beneath a wrapper script. */
upl_status lifeline_watch(int descriptor, void (*alarm)(void));

void lifeline_stop_watching(void);

#endif
