/* A job on several hosts, which the site's launcher starts. */
#ifndef UPCRUN_HANDOVER_H
#define UPCRUN_HANDOVER_H

#include "request.h"

/* Returns the job's exit status. */
int handover_run(job_request job);

#endif
