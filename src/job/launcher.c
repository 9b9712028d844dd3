#include "job/launcher.h"

#include "base/clock.h"
#include "base/status.h"

#include <stdatomic.h>
#include <unistd.h>

/* How long a rank that is ending waits for the others. The cause waits longest, since it may then
 * have them killed. */
enum { TOLD_PATIENCE_NS = 1000 * 1000 * 1000, CAUSE_PATIENCE_NS = 1250 * 1000 * 1000 };

upl_status launcher_connect(job_launcher *launcher, launcher_place *place)
{
    if (atomic_exchange(&launcher->has_tried, true))
        return status_fail(UPL_ERR_STATE, "upl_init: another thread is ending the job");
    launcher->interface =
        launcher->environment.offer == OFFER_PMIX ? &pmix_interface : &pmi_interface;
    TRY(launcher->environment.offer == OFFER_NOTHING
            ? environment_refuse(&launcher->environment)
            : launcher->interface->connect(launcher, place));
    launcher->is_connected = true;
    return UPL_OK;
}

void launcher_outlive(job_launcher *launcher)
{
    launcher->outlives_launcher = true;
}

void launcher_report_lost(job_launcher *launcher)
{
    if (!launcher->outlives_launcher)
        status_flush_and_exit(1);
}

upl_status launcher_exchange(job_launcher *launcher, const char *key, const void *value,
                             size_t bytes)
{
    return launcher->interface->exchange(launcher, key, value, bytes);
}

upl_status launcher_look_up(job_launcher *launcher, int rank, const char *key, void **value,
                            size_t *bytes)
{
    return launcher->interface->look_up(launcher, rank, key, value, bytes);
}

bool launcher_finds_end(job_launcher *launcher, int *exit_status)
{
    return launcher->interface->finds_end && launcher->interface->finds_end(launcher, exit_status);
}

upl_status launcher_barrier(job_launcher *launcher)
{
    return launcher->interface->barrier(launcher);
}

void launcher_leave(job_launcher *launcher)
{
    if (atomic_exchange(&launcher->is_connected, false))
        launcher->interface->leave(launcher);
}

void launcher_disconnect(job_launcher *launcher)
{
    launcher->interface->disconnect(launcher);
}

static void abort_job(void *context, int exit_status)
{
    job_launcher *launcher = context;
    launcher->interface->abort(launcher, exit_status, launcher->ending);
}

static void abort_with_loss(void *launcher, int exit_status)
{
    status_print("a rank has not ended with the job, or the launcher's reader has stopped reading; "
                 "output may be lost");
    abort_job(launcher, exit_status);
}

void launcher_end(job_launcher *launcher, int exit_status, launcher_ending how)
{
    while (atomic_exchange(&launcher->is_ending, true))
        pause(); /* the first thread to get here acts for all */
    launcher_outlive(launcher);

    /* Some launchers ignore the end of a rank that never connected, while the others wait for it.
     */
    if (!launcher->has_tried)
        (void)launcher_connect(launcher, &(launcher_place){0});
    if (!launcher->is_connected)
        status_flush_and_exit(exit_status);
    launcher->ending = how;
    uint64_t patience = how == ENDING_AS_TOLD ? TOLD_PATIENCE_NS : CAUSE_PATIENCE_NS;
    /* Hydra serves no barrier while its output is blocked, and an abort drops that output. */
    bool vouches_for_output = exit_status == 0 && how != ENDING_AT_START;
    if (vouches_for_output)
        patience += (uint64_t)FLUSH_PATIENCE_SECONDS * NS_PER_SECOND;
    if (!launcher->interface->end_barrier(launcher, exit_status, how, clock_now() + patience))
        status_flush_and_exit_after(vouches_for_output ? 1 : exit_status,
                                    vouches_for_output ? abort_with_loss : abort_job, launcher);
    launcher->interface->disconnect(launcher);
    status_flush_and_exit(exit_status);
}
