#include "global/barrier.h"

#include "base/status.h"
#include "global/control.h"
#include "global/queue.h"
#include "job/job.h"

#include <upland/impl/machine.h>
#include <upland/sync.h>

#include <inttypes.h>
#include <string.h>

#define COUNT_UNIT (UINT64_C(1) << 24)
#define RANK_BITS (COUNT_UNIT - 1)

enum { NOBODY = -1 };

/* This rank's progress. Collective calls are one at a time per rank, which guards it. */
static struct {
    uint64_t number; /* of the latest barrier that it entered */
    uint64_t goal;   /* the value of `arrivals` that completes that barrier */
    bool notified;   /* and has not yet waited */
    bool was_last;
    bool has_exited; /* it has passed the final barrier */
} self;

static const collective_call anonymous = {CALL_BARRIER, {0}};

/* Records, and who disagrees with whom */

static call_record *record_of(int rank)
{
    return &control->ranks[rank].calls[self.number % 2];
}

static const collective_call *call_of(int rank)
{
    const call_record *record = record_of(rank);
    bool current = atomic_load_explicit(&record->number, memory_order_acquire) == self.number;
    return current ? &record->call : &anonymous;
}

static void publish(const collective_call *call, const void *value, size_t bytes)
{
    call_record *record = record_of(upl_impl_job.rank);
    record->call = *call;
    if (bytes > 0)
        memcpy(record->value, value, bytes);
    atomic_store_explicit(&record->number, self.number, memory_order_release);
}

/* The rank in a sponsor or dissenter word, if the word is about this barrier. Checking the rank's
 * record as well rules out a word left from 2^40 barriers ago. */
static int named_in(uint64_t word)
{
    int rank = (int)(word & RANK_BITS);
    bool current = word - (uint64_t)rank == self.number * COUNT_UNIT && call_of(rank) != &anonymous;
    return current ? rank : NOBODY;
}

static int holder_of(_Atomic uint64_t words[2])
{
    return named_in(atomic_load(&words[self.number % 2]));
}

/* Takes the role unless another rank has it, and returns whoever does. */
static int volunteer(_Atomic uint64_t words[2])
{
    _Atomic uint64_t *word = &words[self.number % 2];
    uint64_t seen = atomic_load(word);
    while (named_in(seen) == NOBODY) {
        uint64_t mine = self.number * COUNT_UNIT | (uint64_t)upl_impl_job.rank;
        if (atomic_compare_exchange_strong(word, &seen, mine))
            return upl_impl_job.rank;
    }
    return named_in(seen);
}

static _Noreturn void end_for_other_call(const collective_call *mine, int rank)
{
    const collective_call *theirs = call_of(rank);
    if (theirs->id == CALL_EXIT)
        fatal("%s met the final barrier, where rank %d waits after %s; to end the job from one "
              "rank, call upl_abort",
              call_phrase(mine).text, rank, call_phrase(theirs).text);
    fatal("%s met %s on rank %d; all ranks must make the same collective calls, in the same order "
          "and with the same barrier ids",
          call_phrase(mine).text, call_phrase(theirs).text, rank);
}

static _Noreturn void end_for_final_barrier(const collective_call *mine)
{
    int rank = 0;
    while (rank < upl_impl_job.ranks - 1 && call_of(rank)->id != CALL_EXIT)
        rank++;
    end_for_other_call(mine, rank);
}

static void compare_with_sponsor(const collective_call *mine)
{
    int sponsor = volunteer(control->barrier.sponsor);
    const collective_call *theirs = call_of(sponsor);
    bool agree = memcmp(mine->arguments, theirs->arguments, sizeof mine->arguments) == 0;
    if (mine->id != theirs->id || (mine->id == CALL_NAMED_BARRIER && !agree))
        end_for_other_call(mine, sponsor);
    if (!agree)
        volunteer(control->barrier.dissenter);
}

/* Arriving and waiting */

static void enter(const char *call)
{
    job_require(call);
    if (self.has_exited)
        fatal(
            "%s: this rank has passed the final barrier; make collective calls from exit handlers "
            "only if they were registered after upl_init",
            call);
    if (self.notified)
        fatal("%s: this rank is inside a barrier; call upl_barrier_wait first, and make collective "
              "calls from one thread at a time",
              call);
    queue_complete_rank();
    self.notified = true;
    self.number++;
}

/* The update releases this rank's writes. All updates form one release sequence, so the load that
 * sees the goal acquires every rank's. */
static void arrive(const collective_call *mine)
{
    self.goal += (uint64_t)upl_impl_job.ranks * COUNT_UNIT;
    uint64_t arrivals = atomic_fetch_add(&control->barrier.arrivals, COUNT_UNIT) + COUNT_UNIT;
    if (arrivals & RANK_BITS)
        end_for_final_barrier(mine);
    self.was_last = arrivals == self.goal;
    if (self.was_last)
        wait_wake(&control->barrier.event, WAIT_ALL_CHANNELS);
}

static bool all_have_arrived(void *unused)
{
    (void)unused;
    return (int64_t)(atomic_load(&control->barrier.arrivals) - self.goal) >= 0;
}

static void await(void)
{
    if (!self.was_last)
        wait_until(&control->barrier.event, WAIT_ALL_CHANNELS, all_have_arrived, NULL);
    self.notified = false;
    upl_impl_fence_unless_x86();
}

static void notify(const char *call, int64_t id)
{
    enter(call);
    if (id == UPL_ANY_ID) {
        arrive(&anonymous);
        return;
    }
    const collective_call named = {CALL_NAMED_BARRIER, {(uint64_t)id}};
    publish(&named, NULL, 0);
    compare_with_sponsor(&named);
    arrive(&named);
}

void upl_barrier_notify(int64_t id)
{
    notify(__func__, id);
}

void upl_barrier_wait(int64_t id)
{
    if (!self.notified)
        fatal("upl_barrier_wait: no barrier is under way; call upl_barrier_notify first");
    pending_complete();
    await();

    int sponsor = holder_of(control->barrier.sponsor);
    if (sponsor == NOBODY)
        return;
    const collective_call *theirs = call_of(sponsor);
    if (theirs->id != CALL_NAMED_BARRIER)
        end_for_other_call(&anonymous, sponsor);
    if (id != UPL_ANY_ID && (uint64_t)id != theirs->arguments[0])
        fatal("upl_barrier_wait(id %" PRId64 ") met %s on rank %d; barrier ids must agree", id,
              call_phrase(theirs).text, sponsor);
}

void upl_barrier(void)
{
    notify(__func__, UPL_ANY_ID);
    upl_barrier_wait(UPL_ANY_ID);
}

upl_status barrier_meet(const collective_call *call, const void *value, size_t bytes)
{
    TRY(job_check_joined(call_name(call->id)));
    enter(call_name(call->id));
    publish(call, value, bytes);
    compare_with_sponsor(call);
    arrive(call);
    await();

    /* A rank in an anonymous barrier ends the job too, but this one must not run on meanwhile. */
    for (int rank = 0; rank < upl_impl_job.ranks; rank++) {
        if (call_of(rank) == &anonymous)
            end_for_other_call(call, rank);
    }
    int dissenter = holder_of(control->barrier.dissenter);
    if (dissenter == NOBODY)
        return UPL_OK;
    int sponsor = holder_of(control->barrier.sponsor);
    return status_fail(UPL_ERR_MISMATCH, "arguments differ: %s on rank %d, but %s on rank %d",
                       call_phrase(call_of(sponsor)).text, sponsor,
                       call_phrase(call_of(dissenter)).text, dissenter);
}

const void *barrier_value(int rank)
{
    return record_of(rank)->value;
}

/* The final barrier */

static bool all_have_exited(void *unused)
{
    (void)unused;
    return (atomic_load(&control->barrier.arrivals) & RANK_BITS) == (uint64_t)upl_impl_job.ranks;
}

/* Both kinds of arrival update one word, so whichever comes second sees the other at once. */
void barrier_final(int exit_status)
{
    const collective_call mine = {CALL_EXIT, {(uint64_t)exit_status}};
    enter("exit");
    publish(&mine, NULL, 0);
    if ((atomic_fetch_add(&control->barrier.arrivals, 1) & ~RANK_BITS) != self.goal) {
        int sponsor = holder_of(control->barrier.sponsor);
        fatal("the final barrier, after %s, met %s on %s; to end the job from one rank, call "
              "upl_abort",
              call_phrase(&mine).text,
              call_phrase(sponsor == NOBODY ? &anonymous : call_of(sponsor)).text,
              sponsor == NOBODY ? "another rank" : phrase_of("rank %d", sponsor).text);
    }
    if (all_have_exited(NULL))
        wait_wake(&control->barrier.event, WAIT_ALL_CHANNELS);
    wait_until(&control->barrier.event, WAIT_ALL_CHANNELS, all_have_exited, NULL);
    self.notified = false;
    self.has_exited = true;
}

bool barrier_final_is_past(void)
{
    return self.has_exited;
}
