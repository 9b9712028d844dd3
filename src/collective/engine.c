#include "collective/engine.h"

#include "base/status.h"
#include "collective/global_exit.h"
#include "collective/movement.h"
#include "memory/checker.h"

#include <string.h>

void collective_refuse(const communicator *comm, const char *call)
{
    if (this_job.exit.is_global)
        global_exit_continue(&this_job);
    awaiting_require_allowed(call);
    if (this_job.is_past_final_barrier)
        fatal(
            "%s: this rank has passed the final barrier; make collective calls from exit handlers "
            "only if they were registered after upl_init",
            call);
    const collective_call *current = &history_latest(comm)->call;
    if (current->kind == CALL_BARRIER)
        fatal("%s: this rank is inside a barrier; call upl_barrier_wait first (in UPC, upc_wait), "
              "and make collective calls from one thread at a time",
              call);
    fatal("%s: this rank is inside %s%s; make a team's collective calls from one thread at a time",
          call, call_name_as_made(current), communicator_phrase(comm).text);
}

void collective_begin_barrier(communicator *comm, const collective_call *call)
{
    if (UPL_IMPL_UNLIKELY(!collective_may_begin(comm)))
        collective_refuse(comm, call_name(call->kind));
    collective_enter(comm, call, call_checking_of(call->kind));
}

/* Whole calls */

upl_status collective_agree(communicator *comm, const collective_call *call,
                            const contribution *value)
{
    collective_begin_barrier(comm, call);
    barrier_arrive(comm, value);
    const upl_status status = barrier_wait(comm);
    collective_end(comm);
    return status;
}

/* Returns false on every member if any has no room for staging buffers, as under a low ulimit. */
static bool share_after_barrier(communicator *comm, const collective_call *call, void *value,
                                size_t bytes, int root)
{
    collective_begin_barrier(comm, call);
    uint64_t has_room = post_prepare_staging(comm) == UPL_OK;
    barrier_pass(comm,
                 &(contribution){&has_room, sizeof has_room, .combine = collective_keep_least});
    if (has_room) {
        collective_step(comm);
        move_broadcast(comm, value, bytes, root);
    }
    collective_end(comm);
    return has_room;
}

/* A small value rides on the barrier. That takes no memory, so it can say that there is none. */
void collective_share(communicator *comm, const collective_call *call, void *value, size_t bytes,
                      int root)
{
    if (bytes > larger(CONTRIBUTION_LARGEST, STATUS_MESSAGE_SIZE) &&
        share_after_barrier(comm, call, value, bytes, root))
        return;
    size_t done = 0;
    do {
        const size_t piece = smaller(bytes - done, CONTRIBUTION_LARGEST);
        const contribution part = {piece ? (char *)value + done : NULL, piece,
                                   .is_absent = comm->team->member != root};
        upl_check(collective_agree(comm, call, &part));
        done += piece;
    } while (done < bytes);
}

void collective_keep_least(const void *unused, void *total, const void *later, size_t bytes)
{
    (void)unused, (void)bytes;
    *(uint64_t *)total = smaller(*(uint64_t *)total, *(const uint64_t *)later);
}

upl_status collective_status(communicator *comm, call_kind kind, upl_status own)
{
    /* All ranks are checked, or none. */
    const collective_call call = {kind, .arguments = {kind == CALL_INIT && checker}};
    uint64_t failure = own == UPL_OK ? UINT64_MAX : (uint64_t)comm->team->member << 32 | own;
    upl_check(collective_agree(
        comm, &call, &(contribution){&failure, sizeof failure, .combine = collective_keep_least}));
    if (failure == UINT64_MAX)
        return UPL_OK;
    collective_share(comm, &call, status_message(), STATUS_MESSAGE_SIZE, (int)(failure >> 32));
    return (upl_status)(uint32_t)failure;
}
