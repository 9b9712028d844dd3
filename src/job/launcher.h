/* Someone else's launcher, such as mpirun, mpiexec or srun: talking to it through PMIx (pmix.c) or
 * PMI-1 (pmi.c), whichever it offers (environment.h). */
#ifndef JOB_LAUNCHER_H
#define JOB_LAUNCHER_H

#include "job/environment.h"

#include <stdatomic.h>

typedef struct launcher_place {
    int rank;
    int ranks;
    uint64_t host; /* equal for those ranks that are to share memory, if they can */
} launcher_place;

/* How a rank comes to end before the final barrier. */
typedef enum launcher_ending {
    ENDING_AT_START, /* it is the cause, and others may be waiting for it in an exchange */
    ENDING_AS_CAUSE,
    ENDING_AS_TOLD
} launcher_ending;

typedef struct job_launcher {
    launcher_environment environment; /* written once, by job_detect */

    atomic_bool has_tried; /* whoever sets it connects, and writes the next three */
    const struct launcher_interface *interface;
    struct pmi_client *pmi;
    struct pmix_client *pmix;
    atomic_bool is_connected; /* releases those */
    atomic_bool outlives_launcher;
    atomic_bool has_started; /* upl_init has succeeded, so no rank is in an exchange */

    /* Set before ending the job for a rank that is dead or out of reach. */
    atomic_bool misses_a_rank;
    atomic_bool is_ending; /* whoever sets it acts for all threads, and writes `ending` */
    launcher_ending ending;
} job_launcher;

/* Whether the environment shows one, and this process is not just a rank's child. */
static inline bool launcher_is_present(const job_launcher *launcher)
{
    return launcher->environment.offer != NO_LAUNCHER;
}

/* Call once. This process then ends if the launcher does, until launcher_outlive. */
upl_status launcher_connect(job_launcher *launcher, launcher_place *place);
void launcher_outlive(job_launcher *launcher);

/* Collective, and for this folder's start-up only; others use hosts.h. It is a barrier, before
 * which each rank that gives a `key` publishes a value. */
upl_status launcher_exchange(job_launcher *launcher, const char *key, const void *value,
                             size_t bytes);

/* A rank that has not joined is missed after so many exchanges. */
enum { LAUNCHER_JOINING_EXCHANGES = 3 };

/* For a value that the rank published in the latest exchange. The caller frees `*value`. */
upl_status launcher_look_up(job_launcher *launcher, int rank, const char *key, void **value,
                            size_t *bytes);

/* Whether a rank took part in the latest exchange only to end the job. Every rank must then end,
 * and begin no other. One on each host should ask, since the question may go far. */
bool launcher_finds_end(job_launcher *launcher, int *exit_status);

upl_status launcher_barrier(job_launcher *launcher);

/* The job is over. An MPI in this process may go on using the launcher until the process exits. */
void launcher_leave(job_launcher *launcher);

/* After that, in a process that is about to end with no exit handlers. */
void launcher_disconnect(job_launcher *launcher);

/* Flushes and exits, so that the job ends with this status. Any thread may call it, in any state.
 */
_Noreturn void launcher_end(job_launcher *launcher, int exit_status, launcher_ending how);

/* What each interface provides. A launcher may kill every rank once one has failed, and then
 * reports the signal in place of the status. So `end_barrier` first waits, until the deadline, for
 * all ranks to be ending too. If it returns true the rank disconnects, and otherwise it aborts the
 * job.
 */
typedef struct launcher_interface {
    upl_status (*connect)(job_launcher *launcher, launcher_place *place);
    upl_status (*exchange)(job_launcher *launcher, const char *key, const void *value,
                           size_t bytes);
    upl_status (*look_up)(job_launcher *launcher, int rank, const char *key, void **value,
                          size_t *bytes);
    bool (*finds_end)(job_launcher *launcher, int *exit_status); /* or NULL */
    upl_status (*barrier)(job_launcher *launcher);
    void (*leave)(job_launcher *launcher);
    void (*disconnect)(job_launcher *launcher); /* at once, whoever else uses the launcher */
    bool (*end_barrier)(job_launcher *launcher, int exit_status, launcher_ending how,
                        uint64_t deadline);
    void (*abort)(job_launcher *launcher, int exit_status, launcher_ending how);
} launcher_interface;

extern const launcher_interface pmi_interface, pmix_interface;

/* For the interfaces, when their connection breaks. It returns only after launcher_outlive. */
void launcher_report_lost(job_launcher *launcher);

#endif
