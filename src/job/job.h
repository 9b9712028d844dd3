/* This process's membership of a job: joining it, alone or under a launcher, and leaving it. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <upland/job.h>

typedef struct job_place {
    int rank;
    int ranks;
    int segment; /* the descriptor of the memory that the host's ranks share */
} job_place;

/* Call once. From here until job_finish, this process's end is the job's end, and the reverse. */
upl_status job_join(job_place *place);

/* Call next, once the segment is attached. */
upl_status job_watch(void);

/* Start-up ends with one of these. The second gives back whatever the two calls above and the
 * segment took, however far they came. The calling thread's message says why. */
void job_commit(void);
void job_abandon(void);

/* Whether upcrun or another launcher started it. */
bool job_has_launcher(void);

/* False in a forked child, which has no part in the job. */
bool job_is_member(void);

/* Says that this rank has passed the final barrier. Between hosts, waits until all have. */
void job_finish(void);

/* For calls that need upl_init. */
upl_status job_check_joined(const char *call);

static inline void job_require(const char *call)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_job.ranks == 0))
        upl_impl_not_joined(call);
}

#endif
