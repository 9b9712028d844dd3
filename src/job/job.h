/* This process's membership of a job: joining it, alone or under a launcher, and leaving it. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "base/status.h"
#include "job/cluster.h"
#include "job/exit_order.h"
#include "job/hosts.h"
#include "job/launcher.h"
#include "job/map.h"
#include "job/segment.h"
#include "job/supervisor.h"
#include "job/topology.h"

#include <upland/job.h>

#include <sys/types.h>

/* Members are written by the thread that runs upl_init, before it starts the threads that read
 * them, unless they say otherwise. */
typedef struct job_state {
    job_map map;
    int rank, ranks;
    /* Set by the exiting thread. Exit handlers and C++ destructors may run later; they must wait
     * for no other rank, so frees then have nothing to do. */
    atomic_bool is_past_final_barrier;
    /* Whether transfers go by a card (net/onesided.h). If so, every rank sets it in upl_init. */
    atomic_bool has_card;
    exit_progress exit;

    /* The upper layers' state. Each sets its own pointer as it starts; this layer follows none. */
    struct network *net;
    struct team_table *teams;
    struct engine *engine;
    struct communicator *world; /* for blocking calls among all ranks */
    struct job_memory *memory;
    struct program_image *image; /* NULL before upl_statics_prepare, which precedes upl_init */
    struct job_access *access;
    const struct access_tracer *tracer; /* NULL unless there is a profile or a log */
    struct doorbell *doorbells;         /* by local rank */
    struct futex_state *futexes;
    struct deadlock_detector *detector;
    struct job_dumper *dumper;
    struct profile_recorder *recorder; /* NULL unless there is a profile or a log */
    struct check_state *check;
    struct domain_table *domains;
    struct signal_mechanism *signals; /* NULL unless the card may do them */
    struct mailbox_table *mailboxes;
    struct global_exit *global_exit;
    struct job_upc *upc;

    job_segment segment;
    job_topology topology;
    job_launcher launcher;
    job_hosts hosts;
    job_cluster cluster;
    job_supervisor supervisor;

    pthread_once_t started; /* guards upl_init's result */
    upl_status start_status;
    char start_message[STATUS_MESSAGE_SIZE];

    pthread_once_t detection; /* guards the rest */
    pid_t member;             /* the process that joins */
    bool in_cluster;          /* it joins through the site's launcher, as under upcrun --hosts */
    status_handler exit_handler;
} job_state;

/* The root of all state that belongs to the job. The API's entry points start here, and pass down
 * the part that is needed. */
extern __attribute__((visibility("hidden"))) job_state this_job;

/* Finds out who started this process, the first time. Any thread may call it. */
void job_detect(void);

/* Call once, after that. From here until job_finish, this process's end is the job's end, and the
 * reverse. */
upl_status job_join(job_state *job);

/* Call next, once the segment is attached. */
upl_status job_watch(job_state *job);

/* Start-up ends with one of these. The second gives back whatever the two calls above and the
 * segment took, however far they came. The calling thread's message says why. */
void job_commit(job_state *job);
void job_abandon(job_state *job);

/* Whether upcrun or another launcher started it. */
bool job_has_launcher(const job_state *job);

/* False in a forked child, which has no part in the job. */
bool job_is_member(const job_state *job);

/* Says that this rank has passed the final barrier. Between hosts, waits until all have. */
void job_finish(job_state *job);

/* For calls that need upl_init. */
upl_status job_check_joined(const char *call);

static inline void job_require(const char *call)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_job.ranks == 0))
        upl_impl_not_joined(call);
}

#endif
