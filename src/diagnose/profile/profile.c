#include "diagnose/profile/profile.h"

#include "base/cancel.h"
#include "base/face.h"
#include "base/settings.h"
#include "base/status.h"
#include "diagnose/profile/recorder.h"
#include "job/job.h"
#include "net/net.h"

#include <upland/job.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The log */

static void print_atomic(upl_impl_request request, upl_ptr target, const char *ending)
{
    DEFER_CANCELLATION();
    int callers_errno = errno;
    phrase line =
        phrase_of("rank %d: atomic %s %s, %s, at %s%s", upl_impl_job.rank,
                  type_phrase(request.type).text, ops_phrase(request.op).text,
                  request.fenced ? "strict" : "relaxed", pointer_phrase(target).text, ending);
    face_reword(status_call, line.text, sizeof line.text);
    dprintf(STDERR_FILENO, "upland: %s\n", line.text);
    errno = callers_errno;
}

static void log_atomic(upl_impl_request request, upl_ptr target)
{
    print_atomic(request, target, "");
    recorder_count_atomic(request, target);
}

static void log_card_atomic(upl_impl_request request, upl_ptr target)
{
    print_atomic(request, target, ", by the card");
    recorder_count_card_atomic(request, target);
}

/* The record */

/* Its blocks are allocated now, or a full disk would be a SIGBUS later. Returns an errno value. */
static int map_new_file(int folder, const char *name, profile_record **record)
{
    unlinkat(folder, name, 0); /* an earlier job's */
    int file = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    int error = posix_fallocate(file, 0, sizeof **record);
    if (error == 0) {
        void *memory = mmap(NULL, sizeof **record, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        error = memory == MAP_FAILED ? errno : 0;
        *record = error == 0 ? memory : NULL;
    }
    if (error != 0)
        unlinkat(folder, name, 0);
    close(file);
    return error;
}

static upl_status create_record(const job_map *map, const char *path, profile_record **made)
{
    profile_record *record = NULL;
    const phrase name = phrase_of(PROFILE_FILE_FORMAT, upl_impl_job.rank);
    int folder = mkdir(path, 0777) == 0 || errno == EEXIST
                     ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)
                     : -1;
    int error = folder < 0 ? errno : map_new_file(folder, name.text, &record);
    if (folder >= 0)
        close(folder);
    if (!record)
        return status_fail(UPL_ERR_SYSTEM,
                           "upl_init: cannot record a profile in %.200s: %s; give --profile or "
                           "UPLAND_PROFILE a folder that every host can write",
                           path, strerror(error));

    record->rank = upl_impl_job.rank;
    record->ranks = upl_impl_job.ranks;
    record->host = map->host;
    record->hosts = map->hosts;
    record->began = record->latest = clock_now();
    memccpy(record->program, program_invocation_short_name, '\0', sizeof record->program - 1);
    if (face_of_program())
        memccpy(record->face, face_of_program()->name, '\0', sizeof record->face - 1);
    gethostname(record->host_name, sizeof record->host_name - 1);
    memcpy(record->magic, PROFILE_MAGIC, sizeof PROFILE_MAGIC);
    *made = record;
    return UPL_OK;
}

/* Counts that nobody will read: beside a log, or in a forked child, which is no part of the job. */
static void *map_unread(void *at)
{
    return mmap(at, sizeof(profile_record), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

static void leave_record_to_parent(void)
{
    map_unread(recorder_record(this_job.recorder));
    awaiting_timed_by = (awaiting_timer *)NULL;
}

static upl_status start_profile(job_state *job, const char *path)
{
    profile_record *record = NULL;
    TRY(create_record(&job->map, path, &record));
    TRY(recorder_start(job, record));
    if (pthread_atfork(NULL, NULL, leave_record_to_parent) != 0)
        return status_fail(UPL_ERR_MEMORY, "upl_init: there is no memory to start the profile");
    unsetenv("UPLAND_PROFILE"); /* a program that this rank starts would take rank 0's file */
    static const net_tracer tracer = {recorder_count_batch, recorder_count_held_back};
    net_set_tracer(job->net, &tracer);
    return UPL_OK;
}

static upl_status start_log_alone(job_state *job)
{
    profile_record *unread = map_unread(NULL);
    if (unread == MAP_FAILED)
        return status_fail(UPL_ERR_MEMORY, "upl_init: there is no memory to log atomics");
    return recorder_start(job, unread);
}

upl_status profile_prepare(job_state *job)
{
    static const access_tracer counting = {recorder_count_transfer,    recorder_count_atomic,
                                           recorder_count_card_atomic, recorder_note_domain,
                                           recorder_count_round_trip,  recorder_count_queue,
                                           recorder_sample_queue,      .disables_queueing = false};
    static const access_tracer logging = {recorder_count_transfer,   log_atomic,
                                          log_card_atomic,           recorder_note_domain,
                                          recorder_count_round_trip, recorder_count_queue,
                                          recorder_sample_queue,     .disables_queueing = true};
    uint64_t logs, profiles;
    TRY(setting_read(SETTING_LOG_ATOMICS, &logs));
    TRY(setting_read(SETTING_PROFILE, &profiles));
    if (!logs && !profiles)
        return UPL_OK;
    TRY(profiles ? start_profile(job, setting_text(SETTING_PROFILE)) : start_log_alone(job));
    tracer_start(job, logs ? &logging : &counting);
    return UPL_OK;
}

/* NULL unless there is a profile. The record beside a log has no header. */
static profile_record *record_of(const job_state *job)
{
    profile_record *record = job->recorder ? recorder_record(job->recorder) : NULL;
    return record && record->ranks != 0 ? record : NULL;
}

void profile_begin(const job_state *job)
{
    profile_record *record = record_of(job);
    if (record) {
        record->began = record->latest = clock_now();
        awaiting_timed_by = recorder_count_wait;
    }
}

void profile_finish(const job_state *job)
{
    profile_record *record = record_of(job);
    if (record) {
        awaiting_timed_by = (awaiting_timer *)NULL;
        recorder_catch_up(job->recorder);
        record->has_finished = true;
    }
}
