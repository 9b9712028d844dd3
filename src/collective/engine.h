/* The engine that every collective call runs on.
 *
 *     communicator *comm = communicator_of(__func__, team);
 *     collective_begin(comm, &(collective_call){CALL_..., .arguments = {bytes, root}});
 *     ... steps, in which members post and send; barriers ...
 *     collective_end(comm);
 *
 * It has three ways to meet: barrier.h, post.h within a host, and transfer.h between hosts. Each
 * carries a digest of the sender's calls so far, so its receiver finds any difference; history.h
 * then finds the call, and ends the job. An algorithm need check nothing that is in its call. */
#ifndef COLLECTIVE_ENGINE_H
#define COLLECTIVE_ENGINE_H

#include "base/pending.h"
#include "collective/barrier.h"
#include "collective/history.h"
#include "collective/post.h"
#include "collective/transfer.h"

static inline bool collective_may_begin(const communicator *comm)
{
    return !atomic_load_explicit(&comm->is_in_call, memory_order_relaxed) &&
           !this_job.is_past_final_barrier && !this_job.exit.is_global &&
           wait_current != &awaiting_forbidden;
}

/* Ends the job, saying why `call` may not. */
_Noreturn void collective_refuse(const communicator *comm, const char *call);

static inline void collective_require_idle(const communicator *comm, const char *call)
{
    if (UPL_IMPL_UNLIKELY(!collective_may_begin(comm)))
        collective_refuse(comm, call);
}

/* Begins another step of the call. Every member takes the same number of steps in a call. Now and
 * then a step begins with a barrier, which frees the posts' slots and bounds the transfers. What
 * the last step's post_await returned is no longer valid. */
static inline void collective_step(communicator *comm)
{
    if (UPL_IMPL_UNLIKELY(comm->step == comm->last_free_step))
        barrier_pass(comm, NULL);
    comm->step++;
}

/* Every member says this in the same step, once it has had that step's stamp from all the others,
 * directly or not. They have then all left the earlier steps, and agree: so the step does a
 * barrier's work, and puts off the next. */
static inline void collective_met_all(communicator *comm)
{
    comm->agreed = comm->calls;
    comm->last_free_step = comm->step + MOST_STEPS - 1;
}

/* Records a call that may begin. */
ALWAYS_INLINE void collective_enter(communicator *comm, const collective_call *call,
                                    call_checking checking)
{
    atomic_store_explicit(&comm->is_in_call, true, memory_order_relaxed);
    history_record(comm, call, checking);
    if (UPL_IMPL_UNLIKELY(checker))
        checker->entering(comm);
}

/* The same, for a barrier with no id. Its hash is a constant. */
ALWAYS_INLINE void collective_enter_anonymous(communicator *comm)
{
    const collective_call anonymous = {CALL_BARRIER, .arguments = {(uint64_t)UPL_ANY_ID}};
    collective_enter(comm, &anonymous, CHECK_AT_BARRIER);
}

/* For a call that is CHECK_ALWAYS: checks that it may begin, records it, completes the rank's
 * earlier operations, and begins its first step. */
ALWAYS_INLINE void collective_begin(communicator *comm, const collective_call *call)
{
    if (UPL_IMPL_UNLIKELY(!collective_may_begin(comm)))
        collective_refuse(comm, call_name(call->kind));
    collective_enter(comm, call, CHECK_ALWAYS);
    pending_complete();
    collective_step(comm);
}

/* The same for any call that begins with a barrier. It takes no step, and so waits for no other
 * member. */
void collective_begin_barrier(communicator *comm, const collective_call *call);

static inline void collective_end(communicator *comm)
{
    if (UPL_IMPL_UNLIKELY(checker))
        checker->leaving(comm);
    atomic_store_explicit(&comm->is_in_call, false, memory_order_relaxed);
}

/* Whole calls, each of which is a barrier. If the members' arguments differ, the first fails on all
 * of them. `value` may be NULL. */
upl_status collective_agree(communicator *comm, const collective_call *call,
                            const contribution *value);

/* Combines contributions of one uint64_t. */
void collective_keep_least(const void *unused, void *total, const void *later, size_t bytes);

/* Copies `root`'s value to every member. */
void collective_share(communicator *comm, const collective_call *call, void *value, size_t bytes,
                      int root);

/* Gives every member the status and the message of the first that failed, if any did. */
upl_status collective_status(communicator *comm, call_kind kind, upl_status own);

#endif
