/* The names by which the network calls launcher.h. */
#ifndef JOB_PMIX_H
#define JOB_PMIX_H

#include "job/launcher.h"

#define pmix_exchange launcher_exchange
#define pmix_look_up launcher_look_up

upl_status pmix_connect(int *rank, int *ranks);
void pmix_disconnect(void);
upl_status pmix_leader(int *rank);

#endif
