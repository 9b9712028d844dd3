/* Jobs on several hosts, which the site's launcher starts. */
#ifndef UPCRUN_HANDOVER_H
#define UPCRUN_HANDOVER_H

#include <stdbool.h>

typedef struct handover {
    int ranks; /* 0 for one on each host */
    int hosts;
    char *names; /* with commas between; NULL for the launcher to choose */
    bool bind;
    char **command;
} handover;

/* Returns the job's exit status. */
int handover_run(handover job);

#endif
