/* Watching the ranks, and ending all of them when one fails. */
#ifndef UPCRUN_SUPERVISE_H
#define UPCRUN_SUPERVISE_H

#include "job/launch.h"

#include <sys/types.h>

typedef struct supervisor supervisor;

typedef struct verdict {
    int exit_status;
    char message[sizeof(notice){0}.message]; /* empty if the job ran to its end */
} verdict;

/* Blocks the signals that it handles, so call it before starting any rank or thread. */
supervisor *supervisor_create(int ranks, int lifeline);

void supervisor_add(supervisor *self, int rank, pid_t process);

/* Returns when every rank has ended, and destroys the supervisor. */
verdict supervisor_run(supervisor *self);

#endif
