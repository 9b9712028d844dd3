/* Starting a shepherd for each rank, and waiting until all have called upcrun. No rank's program
 * runs until then, so a muster that fails leaves nothing half done. */
#ifndef UPCRUN_MUSTER_H
#define UPCRUN_MUSTER_H

#include "keeper.h"
#include "launcher.h"
#include "link.h"

/* One rank's connections, by role; -1 for those that it does not have. */
typedef struct station {
    int links[ROLE_ASKER];
    char host[sizeof(greeting){0}.host];
} station;

typedef struct muster {
    switchboard board;
    keeper launcher;
    int chatter; /* what the launcher itself prints */
    station *stations;
} muster;

/* Gives the shepherds their assignments. Returns false, having cleaned up, if some host has none
 * that can reach upcrun. Exits on any other failure, or on a signal at `signals`. */
bool muster_call(muster *self, site_launcher chosen, job_request job, int signals);

#endif
