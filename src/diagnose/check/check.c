/* The checker is for the whole process, so it knows the allocations of unchecked files too. */
#include "diagnose/check/check.h"

#include "base/status.h"
#include "collective/history.h"
#include "diagnose/check/buffers.h"
#include "diagnose/check/owner.h"
#include "memory/alloc.h"
#include "memory/checker.h"

#include <stdlib.h>

/* Every checked file defines it. */
extern char upl_impl_is_checked __attribute__((weak, visibility("default")));

/* Leaves a red zone after the allocation, and fills its block of the heap. */
static uint64_t padded(uint64_t bytes)
{
    uint64_t red_zone = smaller(larger(bytes / 2, 2 * GRANULE), 64 * KIB);
    return bytes > INT64_MAX ? bytes : round_up(GRANULE + bytes + red_zone, HEAP_GRAIN) - GRANULE;
}

static upl_status allocated(const char *call, upl_ptr part, uint64_t bytes, uint64_t padded_bytes)
{
    return owner_open(this_job.check, call, part, bytes, padded_bytes);
}

static bool freeing(const char *call, upl_ptr start, heap_tag tag)
{
    check_state *check = this_job.check;
    uint32_t ranks = (uint32_t)upl_impl_job.ranks;
    bool is_spread = zone_of(start) == ZONE_SYMMETRIC;
    if (start.rank >= ranks || position_of(start) >= check->shadow.room ||
        (is_spread && (start.rank != 0 || tag != NO_TEAM_TAG)))
        return false; /* the heap says what is wrong */
    site where = checker_site();
    quarantined freed = {start, owner_close(check, call, where, start, tag), tag};
    for (uint32_t rank = 1; is_spread && rank < ranks; rank++)
        owner_close(check, call, where, upl_ptr_part(start, (int)rank), tag);
    freed.bytes *= is_spread ? ranks : 1;
    return quarantine_add(&check->quarantine, check->job->memory, call, freed);
}

static void entering(communicator *comm)
{
    buffers_complete(history_latest(comm)->call.kind == CALL_EXIT ? BY_EXIT : BY_SYNC);
    interval_enter_call(&this_job.check->clock, comm);
}

static void leaving(communicator *comm)
{
    interval_leave_call(&this_job.check->clock, comm);
}

static void completing(void)
{
    buffers_complete(BY_OTHER_CALL);
}

static bool syncing(upl_handle handle)
{
    return buffers_sync(handle, BY_OTHER_CALL);
}

__attribute__((constructor(101))) void check_prepare(void)
{
    static const checker_hooks hooks = {padded,         allocated,  freeing, entering,
                                        leaving,        completing, syncing, results_withhold_in,
                                        results_deliver};
    if (&upl_impl_is_checked && upl_impl_job.ranks == 0)
        checker = &hooks;
}

upl_status check_start(job_state *job)
{
    if (!checker)
        return UPL_OK;
    job->check = calloc(1, sizeof *job->check);
    if (!job->check)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for the checker's state");
    job->check->job = job;
    job->check->variables = variables_read();
    owner_register(job->check);
    report_register(job->check);
    return UPL_OK;
}

upl_status check_map_shadow(job_state *job)
{
    return job->check ? shadow_start(&job->check->shadow, job->memory) : UPL_OK;
}
