/* upcrun's side of a job whose ranks run beneath shepherds. */
#ifndef UPCRUN_OVERSEE_H
#define UPCRUN_OVERSEE_H

#include "muster.h"

/* Takes over a muster that succeeded. Returns the job's exit status. */
int oversee_run(muster *called, job_request job, int signals);

#endif
