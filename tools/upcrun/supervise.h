/* A job on this host alone. */
#ifndef UPCRUN_SUPERVISE_H
#define UPCRUN_SUPERVISE_H

#include "request.h"

/* Returns the job's exit status. */
int supervise_run(job_request job);

#endif
