#include "job/job.h"

#include "base/cancel.h"
#include "base/wait.h"
#include "job/cluster.h"
#include "observe/crash.h"

#include <upland/impl/face.h>

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

HOT_DATA job_state this_job = {.segment.descriptor = -1,
                               .hosts.descriptor = -1,
                               .cluster = {.neighbours_process = -1, .end_event = -1},
                               .started = PTHREAD_ONCE_INIT,
                               .detection = PTHREAD_ONCE_INIT};
HOT_DATA upl_impl_job_facts upl_impl_job;

bool job_has_launcher(const job_state *job)
{
    return job->supervisor.is_present || job->in_cluster;
}

bool job_is_member(const job_state *job)
{
    return getpid() == job->member;
}

/* An early end */

static const char *on_end(void *context, int exit_status, const char *message,
                          bool is_callers_fault)
{
    job_state *job = context;
    if (!job_is_member(job))
        return message;
    message = crash_before_end(exit_status, message, is_callers_fault);
    if (job->supervisor.is_present)
        return supervisor_report_end(&job->supervisor, exit_status, message) ? "" : message;
    if (job->in_cluster)
        cluster_end(job, exit_status, message);
    return message;
}

static bool on_flush(void *context, const char *loss)
{
    const job_state *job = context;
    return job_is_member(job) &&
           supervisor_notify(&job->supervisor, loss ? NOTICE_LOSS : NOTICE_FLUSHING, 0, loss);
}

/* Joining */

static void detect(job_state *job)
{
    job->member = getpid();
    environment_read(&job->launcher.environment);
    const job_supervisor *upcrun = &job->supervisor;
    supervisor_detect(&job->supervisor, launcher_is_present(&job->launcher));
    if (upcrun->fault)
        return;
    if (upcrun->is_present) {
        job->in_cluster = upcrun->launch[LAUNCH_SEGMENT] == LAUNCH_NO_SEGMENT;
        job->rank = upcrun->launch[LAUNCH_RANK];
    } else {
        job->in_cluster = launcher_is_present(&job->launcher);
        job->rank = environment_rank(&job->launcher.environment);
    }
    job->exit_handler = (status_handler){.rank = job->rank,
                                         .on_end = on_end,
                                         .on_flush = upcrun->is_present ? on_flush : NULL,
                                         .before_exit = crash_before_exit,
                                         .context = job};
    status_set_handler(&job->exit_handler);
}

static void detect_this_job(void)
{
    detect(&this_job);
}

void job_detect(void)
{
    DEFER_CANCELLATION();
    pthread_once(&this_job.detection, detect_this_job);
}

/* A pipe makes stdio hold output back, and a rank that crashes would take it along. */
static void buffer_output_by_line(void)
{
    bool unbuffered = __fbufsize(stdout) == 1;
    if (!unbuffered) {
        static char buffer[BUFSIZ];
        fflush(stdout);
        setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    }
}

static upl_status join_cluster(job_state *job)
{
    if (!job->supervisor.is_present)
        return cluster_join(job);
    TRY(supervisor_join(&job->supervisor));
    upl_status status = cluster_join(job);
    supervisor_deposit_pmix(&job->supervisor);
    return status;
}

static upl_status join_on_one_host(job_state *job)
{
    const int *launch = job->supervisor.launch;
    job->ranks = 1;
    if (job->supervisor.is_present) {
        job->ranks = launch[LAUNCH_RANKS];
        job->segment.descriptor = launch[LAUNCH_SEGMENT];
        TRY(supervisor_join(&job->supervisor));
        wait_set_crowded(job->ranks > launch[LAUNCH_CORES]);
    } else {
        TRY(segment_create(&job->segment.descriptor));
    }
    job->map = map_of_one_host(job->ranks);
    return UPL_OK;
}

static upl_status join(job_state *job)
{
    TRY(supervisor_check(&job->supervisor));
    if (job_has_launcher(job))
        buffer_output_by_line();
    TRY(crash_start(job->rank));
    return job->in_cluster ? join_cluster(job) : join_on_one_host(job);
}

upl_status job_join(job_state *job)
{
    upl_status status = join(job);
    TRY(environment_mark());
    return status;
}

upl_status job_watch(job_state *job)
{
    return job->in_cluster && !job->supervisor.is_present ? cluster_watch_host(job) : UPL_OK;
}

void job_commit(job_state *job)
{
    crash_prepare();
    cluster_commit(job);
}

/* If the program now gives up, the job should end with one message. Under another's launcher that
 * takes the control words, so they stay mapped. */
void job_abandon(job_state *job)
{
    if (job->supervisor.is_present)
        supervisor_abandon(&job->supervisor);
    cluster_abandon(job);
    segment_unreserve(&job->segment);
    if (!job->in_cluster)
        segment_detach(&job->segment);
    if (job->segment.descriptor >= 0)
        close(job->segment.descriptor);
    crash_stop();
    if (job->supervisor.is_present)
        launcher_leave(&job->launcher); /* upcrun ends the job */
}

void job_finish(job_state *job)
{
    DEFER_CANCELLATION();
    if (job->supervisor.is_present)
        supervisor_finish(&job->supervisor);
    if (job->in_cluster)
        cluster_leave(job);
}

/* Entry points */

upl_status job_check_joined(const char *call)
{
    if (upl_impl_job.ranks != 0)
        return UPL_OK;
    job_detect();
    return status_fail(UPL_ERR_STATE, "%s: there is no job yet; call upl_init first", call);
}

void upl_impl_not_joined(const char *call)
{
    job_check_joined(call);
    status_end(1, upl_error_message());
}

void upl_abort(int code, const char *format, ...)
{
    char message[sizeof(notice){0}.message];
    char reason[sizeof message - 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    job_detect();
    snprintf(message, sizeof message, "rank %d: upl_abort(%d): %s", this_job.exit_handler.rank,
             code, reason);
    status_end(code != 0 && (uint8_t)code == 0 ? 1 : code, message);
}

bool upl_impl_has_left(void)
{
    return this_job.is_past_final_barrier || this_job.exit.is_global ||
           (upl_impl_job.ranks != 0 && !job_is_member(&this_job));
}
