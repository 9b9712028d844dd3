#include "collective/history.h"

#include "base/face.h"
#include "memory/checker.h"

#include <upland/job.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static call_stamp stamp_at(const communicator *comm, int local, uint64_t number)
{
    return atomic_load_explicit(&comm->areas[local].history[number % HISTORY_LENGTH].stamp,
                                memory_order_acquire);
}

static member_call call_at(const communicator *comm, int local, uint64_t number)
{
    const history_entry *entry = &comm->areas[local].history[number % HISTORY_LENGTH];
    return (member_call){team_member_on(comm->team, comm->team->host, local),
                         stamp_at(comm, local, number - 1), stamp_at(comm, local, number),
                         atomic_load_explicit(&entry->where, memory_order_relaxed), entry->call};
}

static bool has_made(const communicator *comm, int local, uint64_t number)
{
    return ((stamp_at(comm, local, number) ^ number) & STAMP_NUMBER_MASK) == 0;
}

bool history_has_reached(const communicator *comm, int local)
{
    return has_made(comm, local, comm->calls);
}

member_call history_latest_of(const communicator *comm, int local)
{
    uint64_t number = local == comm->team->local ? comm->calls : comm->agreed;
    while (has_made(comm, local, number + 1))
        number++;
    return call_at(comm, local, number);
}

/* Describing */

static phrase whose(const communicator *comm, const member_call *made)
{
    return phrase_of(" on rank %d%s", comm->team->ranks[made->member],
                     checker_at(made->where).text);
}

UPL_IMPL_PRINTF(2) static void write_cut(char text[STATUS_MESSAGE_SIZE], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, STATUS_MESSAGE_SIZE, format, arguments);
    va_end(arguments);
}

static void describe_exit(const communicator *comm, const member_call *exiting,
                          const member_call *other, char text[STATUS_MESSAGE_SIZE])
{
    write_cut(text,
              "%s%s met the final barrier, where rank %d waits after %s%s; to end the job from one "
              "rank, call upl_abort or upc_global_exit",
              call_phrase(&other->call).text, whose(comm, other).text,
              comm->team->ranks[exiting->member], call_phrase(&exiting->call).text,
              checker_at(exiting->where).text);
}

static void describe(const communicator *comm, const member_call *one, const member_call *other,
                     char text[STATUS_MESSAGE_SIZE])
{
    const collective_call *a = &one->call, *b = &other->call;
    const char *name = call_name_as_made(a);
    if (a->kind == CALL_EXIT)
        describe_exit(comm, one, other, text);
    else if (b->kind == CALL_EXIT)
        describe_exit(comm, other, one, text);
    else if (a->kind != b->kind || a->kind == CALL_BARRIER ||
             strcmp(name, call_name_as_made(b)) != 0)
        write_cut(text,
                  "%s%s met %s%s%s; all must make the same collective calls, in the same order and "
                  "with the same barrier ids",
                  call_phrase(a).text, whose(comm, one).text, call_phrase(b).text,
                  whose(comm, other).text, communicator_phrase(comm).text);
    else
        write_cut(text, "%s%s: the arguments differ: %s%s, but %s%s", name,
                  communicator_phrase(comm).text, call_difference(a, b).text, whose(comm, one).text,
                  call_difference(b, a).text, whose(comm, other).text);
}

/* The terms are those of the two calls, whichever the caller is in by now. */
upl_status history_describe(const communicator *comm, const member_call *one,
                            const member_call *other)
{
    char text[STATUS_MESSAGE_SIZE];
    describe(comm, one, other, text);
    const char *routine = routine_name(one->call.routine);
    face_reword(routine ? routine : routine_name(other->call.routine), text, sizeof text);
    return status_fail_verbatim(UPL_ERR_MISMATCH, text);
}

void collective_fail_for_size(const communicator *comm, int member, size_t own, size_t theirs)
{
    const team *members = comm->team;
    fatal("%s%s: the arguments differ: %zu bytes on rank %d, but %zu bytes on rank %d",
          call_name(history_latest(comm)->call.kind), communicator_phrase(comm).text, own,
          members->ranks[members->member], theirs, members->ranks[member]);
}

phrase history_wait_phrase(const communicator *comm, const char *call, const char *awaited)
{
    return phrase_of("in %s for %s%s",
                     call          ? call
                     : status_call ? status_call
                                   : call_name_as_made(&history_latest(comm)->call),
                     awaited, communicator_phrase(comm).text);
}

/* Comparing */

/* A member's calls since its last barrier. */
typedef struct history_message {
    communicator_id id;
    uint64_t first;      /* the first call's number */
    uint64_t is_certain; /* a stamp has shown a difference */
    member_call calls[MOST_STEPS + 1];
} history_message;

static size_t write_history(const communicator *comm, bool is_certain, history_message *message)
{
    const size_t count = comm->calls - comm->agreed;
    message->id = comm->id;
    message->first = comm->agreed + 1;
    message->is_certain = is_certain;
    for (size_t i = 0; i < count; i++)
        message->calls[i] = call_at(comm, comm->team->local, message->first + i);
    return count;
}

/* On any thread: with the member at `local`, which may be behind or far ahead. */
static upl_status compare(const communicator *comm, int local, const history_message *theirs,
                          size_t count, int their_rank)
{
    for (size_t i = 0; i < count; i++) {
        const call_stamp difference =
            stamp_at(comm, local, theirs->first + i) ^ theirs->calls[i].stamp;
        if (difference != 0 && (difference & STAMP_NUMBER_MASK) == 0) {
            const member_call own = call_at(comm, local, theirs->first + i);
            return history_describe(comm, &theirs->calls[i], &own);
        }
    }
    if (!theirs->is_certain)
        return UPL_OK;
    const team *members = comm->team;
    return status_fail(UPL_ERR_MISMATCH,
                       "ranks %d and %d%s took different steps in a collective call; its sizes "
                       "must agree",
                       their_rank, members->ranks[team_member_on(members, members->host, local)],
                       communicator_phrase(comm).text);
}

static void compare_with(const communicator *comm, int member, bool is_certain)
{
    history_message *own = malloc(sizeof *own);
    if (!own)
        fatal("no memory to compare the ranks' collective calls");
    const size_t count = write_history(comm, is_certain, own);
    if (!team_is_local(comm->team, member))
        net_send_uncounted(comm->engine->net, comm->team->ranks[member], MESSAGE_HISTORY, own,
                           offsetof(history_message, calls) + count * sizeof *own->calls);
    else if (compare(comm, team_local_of(comm->team, member), own, count, upl_impl_job.rank))
        status_end(1, upl_error_message());
    free(own);
}

void history_compare(const communicator *comm, int member)
{
    if (!team_is_local(comm->team, member) ||
        stamp_at(comm, team_local_of(comm->team, member), comm->calls) != comm->stamp)
        compare_with(comm, member, false);
}

void history_end_for(const communicator *comm, int member)
{
    compare_with(comm, member, true);
    history_await_end();
}

static bool never(void *unused)
{
    (void)unused;
    return false;
}

void history_await_end(void)
{
    for (wait_event none = {0};;)
        wait_until(&none, WAIT_ALL_CHANNELS, never, NULL);
}

static bool is_well_formed(const communicator *comm, const history_message *theirs, size_t count)
{
    for (const member_call *made = theirs->calls; made < theirs->calls + count; made++) {
        if (made->member < 0 || made->member >= comm->team->size || made->call.kind >= CALL_KINDS)
            return false;
    }
    return true;
}

/* A sender that is not certain will ask again, by when this rank may have the communicator. */
upl_status history_handle(void *context, const net_message *message)
{
    const size_t bytes = message->bytes;
    const history_message *theirs = message->data;
    const size_t head = offsetof(history_message, calls);
    const size_t count = (bytes - head) / sizeof *theirs->calls;
    if (bytes >= head && bytes <= sizeof *theirs) {
        const communicator *comm = communicator_find(context, theirs->id);
        if (!comm)
            return UPL_OK;
        if (is_well_formed(comm, theirs, count))
            return compare(comm, comm->team->local, theirs, count, message->source);
    }
    return net_refuse(message, "history of collective calls");
}
