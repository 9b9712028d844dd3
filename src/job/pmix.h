/* What Upland needs of a PMIx launcher, such as mpirun, prterun or srun. */
#ifndef JOB_PMIX_H
#define JOB_PMIX_H

#include <upland/status.h>

/* Loads PMIx and connects to the launcher. This process ends if that connection does. */
upl_status pmix_connect(int *rank, int *ranks);
void pmix_disconnect(void);

/* The lowest rank on the caller's host. */
upl_status pmix_leader(int *rank);

/* Collective: publishes a value from each rank. */
upl_status pmix_exchange(const char *key, const void *value, size_t bytes);

/* The caller frees `*value`. */
upl_status pmix_look_up(int rank, const char *key, void **value, size_t *bytes);

#endif
