#include "collective/exchange.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

typedef struct early_round {
    struct early_round *next;
    net_message arrival; /* of the copy below */
    round_message message;
} early_round;

enum { NO_HOST = -1 };

typedef struct partners {
    int to, from;
} partners;

static int last_round(const team *members)
{
    return (int)floor_log2((uint64_t)members->hosts) + 1;
}

/* The first 2 * extra hosts form pairs, for which the even one stands. */
static partners partners_in(const team *members, int round)
{
    const int host = members->host, last = last_round(members);
    const int extra = members->hosts - (1 << (last - 1));
    const bool is_paired = host < 2 * extra, stands_by = is_paired && host % 2 == 1;
    if (round == 0 || round == last) {
        const int mate = is_paired ? host ^ 1 : NO_HOST;
        return stands_by == (round == 0) ? (partners){mate, NO_HOST} : (partners){NO_HOST, mate};
    }
    if (stands_by)
        return (partners){NO_HOST, NO_HOST};
    const int place = (is_paired ? host / 2 : host - extra) ^ 1 << (round - 1);
    const int partner = place < extra ? 2 * place : place + extra;
    return (partners){partner, partner};
}

static int leader_rank(const team *members, int host)
{
    return members->ranks[team_leader(members, host)];
}

void exchange_watch_partners(const communicator *comm)
{
    const team *members = comm->team;
    for (int round = 0; members->local == 0 && round <= last_round(members); round++) {
        if (partners_in(members, round).from != NO_HOST)
            net_keep_alive(comm->engine->net,
                           leader_rank(members, partners_in(members, round).from));
    }
}

void exchange_release(const communicator *comm, uint64_t barrier, const summary *all,
                      bool is_unanimous)
{
    barrier_outcome *outcome = &comm->host->outcome;
    outcome->is_unanimous = is_unanimous;
    memcpy(outcome->total.value, all->total.value, all->total.bytes);
    if (!is_unanimous) {
        outcome->first = all->first;
        outcome->differing = all->differing;
    }
    const contribution brought = comm->brought; /* the release lets its member go on */
    atomic_store(&outcome->barrier, barrier);
    wait_wake(&comm->nodes[TREE_ROOT].released, WAIT_ALL_CHANNELS);
    if (brought.bytes > 0 && brought.on_release)
        brought.on_release(brought.context);
}

static void send_partial(const communicator *comm, const exchange_state *state, int host)
{
    const round_header head = {comm->id, state->begun, (uint64_t)state->round};
    net_send_gather(comm->engine->net, leader_rank(comm->team, host), MESSAGE_ROUND, &head,
                    sizeof head, &state->partial, summary_size(&state->partial));
}

/* Returns false if it must wait for a message. Whoever runs this has arrived at the barrier, or is
 * a handler of the leader, which has; so its `brought` is this barrier's. */
static bool play_round(const communicator *comm, exchange_state *state)
{
    const partners next = partners_in(comm->team, state->round);
    if (next.to != NO_HOST && !state->has_sent)
        send_partial(comm, state, next.to);
    state->has_sent = true;
    if (next.from != NO_HOST) {
        bool *is_full = &state->received[state->begun % 2][state->round].is_full;
        summary *theirs = &state->received[state->begun % 2][state->round].theirs;
        if (!*is_full)
            return false;
        *is_full = false;
        if (next.from > comm->team->host) {
            summary_merge(&state->partial, theirs, &comm->brought);
        } else {
            if (state->round != last_round(comm->team))
                summary_merge(theirs, &state->partial, &comm->brought);
            summary_copy(&state->partial, theirs);
        }
    }
    state->has_sent = false;
    state->round++;
    return true;
}

static void advance(const communicator *comm, exchange_state *state)
{
    if (comm->host->outcome.barrier == state->begun)
        return;
    while (state->round <= last_round(comm->team)) {
        if (!play_round(comm, state))
            return;
    }
    exchange_release(comm, state->begun, &state->partial, false);
}

void exchange_begin(communicator *comm, const summary *host)
{
    exchange_state *state = comm->exchange;
    net_lock(comm->engine->net);
    ticket_acquire(&state->lock);
    state->begun = comm->barriers;
    state->round = 0;
    summary_copy(&state->partial, host);
    advance(comm, state);
    ticket_release(&state->lock);
    net_unlock(comm->engine->net);
}

/* Receiving */

static upl_status refuse(const net_message *message)
{
    return net_refuse(message, "round of a barrier");
}

static bool is_from_partner(const team *members, int source, uint64_t round)
{
    const int sender = team_member_of(members, source);
    return sender != NO_MEMBER && round <= (uint64_t)last_round(members) &&
           members->host_of[sender] == partners_in(members, (int)round).from;
}

/* The caller holds the exchange's lock. */
static bool is_due(const communicator *comm, const round_header *head)
{
    return head->barrier > comm->host->outcome.barrier &&
           head->barrier <= comm->exchange->begun + 1 &&
           !comm->exchange->received[head->barrier % 2][head->round].is_full;
}

static upl_status take_round(const communicator *comm, const net_message *arrival)
{
    const round_message *message = arrival->data;
    const round_header *head = &message->head;
    if (!is_from_partner(comm->team, arrival->source, head->round) ||
        !summary_is_well_formed(&message->so_far, arrival->bytes - offsetof(round_message, so_far),
                                comm->team->size))
        return refuse(arrival);
    exchange_state *state = comm->exchange;
    ticket_acquire(&state->lock);
    const bool is_taken = is_due(comm, head);
    if (is_taken) {
        summary_copy(&state->received[head->barrier % 2][head->round].theirs, &message->so_far);
        state->received[head->barrier % 2][head->round].is_full = true;
        advance(comm, state);
    }
    ticket_release(&state->lock);
    return is_taken ? UPL_OK : refuse(arrival);
}

upl_status exchange_handle(void *context, const net_message *message)
{
    const size_t bytes = message->bytes;
    const round_message *round = message->data;
    if (bytes < offsetof(round_message, so_far) || bytes > sizeof *round)
        return refuse(message);
    engine *all = context;
    const communicator *comm = communicator_find(all, round->head.id);
    if (comm)
        return take_round(comm, message);
    early_round *early = malloc(sizeof *early);
    if (!early)
        return status_fail(UPL_ERR_MEMORY, "no memory for a barrier's message from rank %d",
                           message->source);
    *early = (early_round){all->early_rounds, .arrival = {message->source, &early->message, bytes}};
    memcpy(&early->message, round, bytes);
    all->early_rounds = early;
    return UPL_OK;
}

void exchange_take_early_rounds(communicator *comm)
{
    for (early_round **link = &comm->engine->early_rounds, *early; (early = *link);) {
        if (!communicator_id_equal(early->message.head.id, comm->id)) {
            link = &early->next;
            continue;
        }
        *link = early->next;
        upl_check(take_round(comm, &early->arrival));
        free(early);
    }
}
