/* The folder that holds a launcher's temporary files, so that none outlives the job. */
#ifndef UPCRUN_SCRATCH_H
#define UPCRUN_SCRATCH_H

#include <limits.h>

void scratch_create(char folder[PATH_MAX]);

/* With all that is in it. Does nothing unless it exists and is this user's. */
void scratch_remove(const char *folder);

#endif
