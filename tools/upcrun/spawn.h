/* Starting ranks, with what launch.h says that they inherit. */
#ifndef UPCRUN_SPAWN_H
#define UPCRUN_SPAWN_H

#include "placement.h"
#include "relay.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct spawner spawner;

/* Notes the signal mask and limits, which ranks get as they are now. */
spawner *spawner_create(char **command, const placement *places, bool bind);
void spawner_destroy(spawner *starter);

/* upcrun's end of the lifeline, which the caller must close. */
int spawner_lifeline(const spawner *starter);

/* Starts a rank that writes to `streams`, and closes them here. Call it from the main thread, while
 * there is no other. If the program cannot be run, the rank says so up the lifeline. */
pid_t spawner_start(const spawner *starter, int rank, rank_streams streams);

#endif
