/* A slot is used again MOST_STEPS steps later, and a barrier or its like (collective_met_all) lies
 * between, at which every member had finished with it. A range of the staging buffer is used again
 * only once its post's readers have counted themselves out, which releases their reads. */
#include "collective/post.h"

#include "base/status.h"
#include "collective/history.h"
#include "observe/awaiting.h"

#include <upland/impl/core.h>

#include <string.h>

static post_slot *slot_of(const communicator *comm, int local, uint64_t step)
{
    return &comm->areas[local].posts[step % MOST_STEPS];
}

static wait_channels channel_of(int local)
{
    return UINT32_C(1) << local % 32;
}

upl_status post_prepare_staging(communicator *comm)
{
    if (comm->staging.address)
        return UPL_OK;
    return arena_attach(call_name(history_latest(comm)->call.kind), &comm->engine->teams->arenas,
                        comm->team, communicator_part(comm, true),
                        (uint64_t)comm->team->local_size * STAGING_BYTES, &comm->staging);
}

static char *staging_of(communicator *comm, int local)
{
    if (UPL_IMPL_UNLIKELY(!comm->staging.address))
        upl_check(post_prepare_staging(comm));
    return (char *)comm->staging.address + (size_t)local * STAGING_BYTES;
}

/* Waiting */

typedef struct post_wait {
    const communicator *comm;
    const post_slot *slot;
    int writer; /* a member */
} post_wait;

static bool is_posted(void *context)
{
    const post_wait *wait = context;
    return atomic_load(&wait->slot->step) == wait->comm->step;
}

static bool is_released(void *context)
{
    const post_wait *wait = context;
    return atomic_load(&wait->slot->readers) == 0;
}

static bool describe_writer(void *context, wait_description *out)
{
    const post_wait *wait = context;
    history_compare(wait->comm, wait->writer);
    out->what = history_wait_phrase(
        wait->comm, NULL, phrase_of("rank %d", wait->comm->team->ranks[wait->writer]).text);
    return true;
}

/* A post does not say who its readers are, so this names a member that is behind, if one is. */
static bool describe_readers(void *context, wait_description *out)
{
    const communicator *comm = ((const post_wait *)context)->comm;
    const team *members = comm->team;
    phrase who = phrase_of("its readers");
    for (int local = members->local_size - 1; local >= 0; local--) {
        const int member = team_member_on(members, members->host, local);
        history_compare(comm, member);
        if (!history_has_reached(comm, local))
            who = phrase_of("rank %d", members->ranks[member]);
    }
    out->what = history_wait_phrase(comm, NULL, who.text);
    return true;
}

static void await_readers(const communicator *comm, uint64_t step)
{
    const int own = comm->team->local;
    post_wait wait = {comm, slot_of(comm, own, step), comm->team->member};
    if (is_released(&wait))
        return;
    AWAITING(AWAITED_COLLECTIVE, describe_readers, &wait);
    wait_until(&comm->host->posted, channel_of(own), is_released, &wait);
}

/* Writing */

/* Returns the position of `bytes` that are free and do not wrap. */
static uint64_t stage(communicator *comm, size_t bytes)
{
    uint64_t begin = round_up(comm->staging_end, CACHE_LINE);
    if (begin % STAGING_BYTES + bytes > STAGING_BYTES)
        begin = round_up(begin, STAGING_BYTES);
    for (; comm->oldest_staged < comm->newest_staged; comm->oldest_staged++) {
        const staged_post *oldest = &comm->staged[comm->oldest_staged % MOST_STEPS];
        if (comm->step - oldest->step >= MOST_STEPS)
            continue; /* a barrier has come since */
        if (begin + bytes - oldest->begin <= STAGING_BYTES)
            break;
        await_readers(comm, oldest->step);
    }
    comm->staged[comm->newest_staged++ % MOST_STEPS] = (staged_post){comm->step, begin};
    comm->staging_end = begin + bytes;
    return begin % STAGING_BYTES;
}

__attribute__((noinline)) static void *reserve_staged(communicator *comm, size_t bytes)
{
    const int own = comm->team->local;
    post_slot *slot = slot_of(comm, own, comm->step);
    const uint64_t position = stage(comm, bytes);
    slot->bytes = bytes;
    slot->staged_at = position;
    return staging_of(comm, own) + position;
}

void *post_reserve(communicator *comm, size_t bytes)
{
    if (bytes > POST_INLINE)
        return reserve_staged(comm, bytes);
    post_slot *slot = &comm->own_area->posts[comm->step % MOST_STEPS];
    slot->bytes = bytes;
    return slot->value;
}

void post_prefetch(communicator *comm, size_t bytes)
{
    const char *staging = staging_of(comm, comm->team->local);
    for (uint64_t at = comm->staging_end; at < comm->staging_end + bytes; at += CACHE_LINE)
        upl_impl_prefetch_to_write(staging + at % STAGING_BYTES);
}

/* A store and a fence, not an exchange: a reader that polls could take the line away between the
 * earlier stores to it and an exchange. The fence orders the store before the load of the sleepers.
 */
void post_publish(communicator *comm, int readers)
{
    post_slot *slot = &comm->own_area->posts[comm->step % MOST_STEPS];
    if (readers > 0)
        atomic_store_explicit(&slot->readers, (uint32_t)readers, memory_order_relaxed);
    slot->stamp = history_stamp(comm);
    atomic_store_explicit(&slot->step, comm->step, memory_order_release);
    upl_impl_fence();
    wait_wake(&comm->host->posted, channel_of(comm->team->local));
    upl_impl_prefetch_to_write(&comm->own_area->posts[(comm->step + 1) % MOST_STEPS]);
}

void post_copy(communicator *comm, const void *value, size_t bytes, int readers)
{
    void *room = post_reserve(comm, bytes);
    if (bytes > 0)
        memcpy(room, value, bytes);
    post_publish(comm, readers);
}

void post_await_readers(communicator *comm)
{
    await_readers(comm, comm->step);
}

/* Reading */

__attribute__((noinline)) static void await_writer(const communicator *comm, const post_slot *slot,
                                                   int member, int local)
{
    post_wait wait = {comm, slot, member};
    AWAITING(AWAITED_COLLECTIVE, describe_writer, &wait);
    wait_in_stage(communicator_stage(comm), &comm->host->posted, channel_of(local), is_posted,
                  &wait);
}

ALWAYS_INLINE void *await_post(communicator *comm, int member, size_t *bytes)
{
    const int local = team_local_of(comm->team, member);
    post_slot *slot = slot_of(comm, local, comm->step);
    if (atomic_load(&slot->step) != comm->step)
        await_writer(comm, slot, member, local);
    if (UPL_IMPL_UNLIKELY(slot->stamp != history_stamp(comm)))
        history_end_for(comm, member);
    *bytes = slot->bytes;
    return *bytes <= POST_INLINE ? (void *)slot->value : staging_of(comm, local) + slot->staged_at;
}

void *post_await_any(communicator *comm, int member, size_t *bytes)
{
    return await_post(comm, member, bytes);
}

const void *post_await(communicator *comm, int member, size_t bytes)
{
    size_t posted;
    const void *post = await_post(comm, member, &posted);
    if (UPL_IMPL_UNLIKELY(posted != bytes))
        collective_fail_for_size(comm, member, bytes, posted);
    return post;
}

void post_release(communicator *comm, int member)
{
    const int local = team_local_of(comm->team, member);
    if (atomic_fetch_sub(&slot_of(comm, local, comm->step)->readers, 1) == 1)
        wait_wake(&comm->host->posted, channel_of(local));
}

/* Protocols within posts */

void post_await_change(communicator *comm, int member, wait_condition *holds, void *context)
{
    post_wait wait = {.comm = comm, .writer = member};
    AWAITING(AWAITED_COLLECTIVE, member == NO_MEMBER ? describe_readers : describe_writer, &wait);
    wait_until(&comm->host->changed, WAIT_ALL_CHANNELS, holds, context);
}

void post_announce_change(communicator *comm)
{
    wait_wake(&comm->host->changed, WAIT_ALL_CHANNELS);
}
