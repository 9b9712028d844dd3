/* Finding the call in which two members differ.
 *
 * Each member records its calls in a ring, with a stamp that digests all of them so far. Whatever
 * passes between members carries the stamp. One that finds another's stamp is not its own compares
 * their rings, or has that member do so if it is on another host. Members that wait for one another
 * in vain do the same, twice a second.
 *
 * No barrier completes unless all stamps agree, and one comes within MOST_STEPS calls, or
 * a step that does its work (collective_met_all). So the first call that differs is still in both
 * rings, and stays there. */
#ifndef COLLECTIVE_HISTORY_H
#define COLLECTIVE_HISTORY_H

#include "base/status.h"
#include "collective/communicator.h"
#include "memory/checker.h"

#define STAMP_NUMBER_MASK ((UINT64_C(1) << STAMP_NUMBER_BITS) - 1)

/* Every bit of the result depends on every bit of the word. */
static inline uint64_t history_mix(uint64_t word)
{
    word = (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93);
    word = (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return word ^ word >> 32;
}

/* The products do not wait for one another. */
ALWAYS_INLINE uint64_t history_hash(const collective_call *call)
{
    static const uint64_t odd[CALL_ARGUMENTS] = {
        0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 0xd6e8feb86659fd93, 0xa0761d6478bd642f,
        0xe7037ed1a0b428db, 0x8ebc6af09c88c6e3, 0x589965cc75374cc3, 0xc2b2ae3d27d4eb4f};
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        sum += (call->arguments[i] ^ call->arguments[i] >> 32) * odd[i];
    return sum;
}

/* Mixing keeps differences in the arguments from cancelling in a sum of ballots. */
ALWAYS_INLINE void history_record(communicator *comm, const collective_call *call,
                                  call_checking checking)
{
    const uint64_t earlier = (comm->digest ^ comm->digest >> 32) * HASH_MULTIPLIER;
    const uint64_t kind = call->kind + UINT64_C(1);
    const uint64_t whole =
        earlier + history_mix(kind + (checking == CHECK_NEVER ? 0 : history_hash(call)));
    const uint64_t digest = checking == CHECK_ALWAYS ? whole : earlier + history_mix(kind);
    const uint64_t number = ++comm->calls;
    comm->digest = digest;
    comm->ballot = whole;
    comm->stamp = (digest & ~STAMP_NUMBER_MASK) | (number & STAMP_NUMBER_MASK);

    history_entry *entry = &comm->own_area->history[number % HISTORY_LENGTH];
    if (!call_is_anonymous(call) || !call_is_anonymous(&entry->call)) {
        entry->call.kind = call->kind;
#pragma GCC unroll 8
        for (int i = 0; i < CALL_ARGUMENTS; i++) /* a wider load would await the caller's stores */
            entry->call.arguments[i] = call->arguments[i];
    }
    entry->call.routine = routine_id_of(status_call);
    entry->call.element_size = (uint16_t)upl_impl_collective.element_size;
    const uintptr_t caller = upl_impl_collective.caller;
    atomic_store_explicit(&entry->where,
                          caller ? site_recall(&comm->callers, caller - 1) : checker_site(),
                          memory_order_relaxed);
    atomic_store_explicit(&entry->stamp, comm->stamp, memory_order_release);
}

/* The caller's latest. */
static inline const history_entry *history_latest(const communicator *comm)
{
    return &comm->own_area->history[comm->calls % HISTORY_LENGTH];
}

/* Of the caller's latest, for a message. */
static inline const char *collective_name(const communicator *comm)
{
    return call_name(history_latest(comm)->call.kind);
}

static inline call_stamp history_stamp(const communicator *comm)
{
    return comm->stamp;
}

/* Of the member at that place on this host: whether it has made as many calls as the caller; and,
 * if it is in the caller's barrier, its latest. */
bool history_has_reached(const communicator *comm, int local);
member_call history_latest_of(const communicator *comm, int local);

/* Has the job ended, now or soon, if `member` has made a call that is not the caller's. */
void history_compare(const communicator *comm, int member);

/* The same, when that member's stamp has shown that it has. */
_Noreturn void history_end_for(const communicator *comm, int member);

/* For a member that knows that another is ending the job. */
_Noreturn void history_await_end(void);

/* Fails, saying how two calls that followed the same calls differ. */
upl_status history_describe(const communicator *comm, const member_call *one,
                            const member_call *other);

/* Ends the job, since `member` has `theirs` bytes where the caller expects `own`. It is for sizes
 * that are not among a call's arguments. */
_Noreturn void collective_fail_for_size(const communicator *comm, int member, size_t own,
                                        size_t theirs);

/* Completes a wait's description, such as "in upl_barrier for rank 1". */
phrase history_wait_phrase(const communicator *comm, const char *call, const char *awaited);

/* The network's handler; its context is the engine. */
upl_status history_handle(void *context, const net_message *message);

#endif
