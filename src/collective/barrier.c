/* Within a host, the barrier is a combining tree. A member adds its ballot to its leaf. The last to
 * arrive at a node takes it on to the parent, and the last at the root releases the host, or first
 * has exchange.c meet the other hosts. Nobody reads more than one node's children.
 *
 *     ballot = hash of the member's calls and this one's arguments << COUNT_BITS | 1
 *
 * So a node's sum counts its arrivals, and is its degree times one's own ballot only if all agree.
 * Then nothing need be read to compare the calls. If the root is the only node, on the only host,
 * and there is no value, its sum is also the release: the barrier is one update of one cache line.
 *
 * Why it holds. The updates of a node form one release sequence, so the last to arrive there has
 * acquired all that the members below did before they arrived, and so at last has whoever sees the
 * root's full sum or the outcome. Nobody arrives at barrier n + 1 before n is complete, and n + 1
 * is not complete before all have left n. So an inner node, which only its last arrival reads, can
 * be cleared by it; the root's sum, which waiters read, needs two copies; and the outcome needs
 * one. tests/models/barrier.pml checks this. */
#include "collective/barrier.h"

#include "base/pending.h"
#include "base/status.h"
#include "collective/exchange.h"
#include "collective/history.h"
#include "net/net.h"
#include "observe/awaiting.h"

#include <upland/impl/core.h>

#include <string.h>

enum { COUNT_BITS = 8 };

/* For a subtree whose members do not agree. */
#define SPLIT_BALLOT UINT64_C(1)

static uint64_t own_ballot(const communicator *comm)
{
    return comm->ballot << COUNT_BITS | 1;
}

static _Atomic uint64_t *ballots_at(const communicator *comm, int node)
{
    return &comm->nodes[node].ballots[comm->barriers % 2];
}

/* Summarising a node */

static int first_member_below(const communicator *comm, tree_child child)
{
    while (child < 0)
        child = comm->tree[~child].children[0];
    return child;
}

static void add_calls(const communicator *comm, const tree_node *node, summary *sum)
{
    for (const tree_child *child = node->children; child < node->children + node->degree; child++) {
        if (*child < 0 && comm->summaries[~*child].barrier == comm->barriers) {
            summary_add_call(sum, &comm->summaries[~*child].below.first);
            summary_add_call(sum, &comm->summaries[~*child].below.differing);
        } else {
            const member_call made = history_latest_of(comm, first_member_below(comm, *child));
            summary_add_call(sum, &made);
        }
    }
}

static const operand *operand_of(const communicator *comm, tree_child child)
{
    return child < 0 ? &comm->summaries[~child].below.total : &comm->areas[child].given;
}

static void add_values(const communicator *comm, const tree_node *node, summary *sum)
{
    for (int i = 0; i < node->degree; i++)
        __builtin_prefetch(operand_of(comm, node->children[i]));
    for (int i = 0; i < node->degree; i++) {
        const operand *given = operand_of(comm, node->children[i]);
        summary_add_value(sum, given->value, given->bytes, &comm->brought);
    }
}

static bool has_value_in_tree(const communicator *comm)
{
    return comm->brought.bytes > 0 && !comm->brought.is_sequential;
}

static void summarise(const communicator *comm, int node, bool is_unanimous, summary *sum)
{
    const int first = first_member_below(comm, ~node);
    sum->first = history_latest_of(comm, is_unanimous ? comm->team->local : first);
    sum->differing = (member_call){.member = NO_MEMBER};
    sum->total.bytes = 0;
    if (!is_unanimous)
        add_calls(comm, &comm->tree[node], sum);
    else if (has_value_in_tree(comm))
        add_values(comm, &comm->tree[node], sum);
}

/* Arriving */

__attribute__((noinline)) static void finish_host(communicator *comm, uint64_t ballots,
                                                  bool is_unanimous)
{
    summary host;
    summarise(comm, TREE_ROOT, is_unanimous, &host);
    for (int local = 0;
         comm->brought.bytes > 0 && comm->brought.is_sequential && local < comm->team->local_size;
         local++)
        summary_add_value(&host, &comm->words[local], sizeof *comm->words, &comm->brought);
    comm->host->outcome.ballots = ballots;
    if (comm->spans_hosts)
        exchange_begin(comm, &host);
    else
        exchange_release(comm, comm->barriers, &host, is_unanimous);
}

HOT __attribute__((noinline)) static void climb(communicator *comm)
{
    bool is_unanimous = true;
    uint64_t degree = (uint64_t)comm->leaf_degree;
    for (int node = comm->leaf;;) {
        const uint64_t ballot = is_unanimous ? own_ballot(comm) : SPLIT_BALLOT;
        const uint64_t sum = atomic_fetch_add(ballots_at(comm, node), ballot) + ballot;
        const uint64_t cast =
            node == TREE_ROOT ? sum - comm->ballots_before[comm->barriers % 2] : sum;
        if (cast % (1 << COUNT_BITS) != degree)
            return;
        is_unanimous = is_unanimous && cast == degree * ballot;
        if (node == TREE_ROOT) {
            finish_host(comm, sum, is_unanimous);
            return;
        }
        atomic_store_explicit(ballots_at(comm, node), 0, memory_order_relaxed);
        if (!is_unanimous || has_value_in_tree(comm)) {
            summarise(comm, node, is_unanimous, &comm->summaries[node].below);
            comm->summaries[node].barrier = comm->barriers;
        }
        node = comm->tree[node].parent;
        degree = (uint64_t)comm->tree[node].degree;
    }
}

/* The same, where the sum is the release if all agree. */
static void count_at_root(communicator *comm)
{
    const uint64_t ballot = own_ballot(comm), degree = (uint64_t)comm->leaf_degree;
    const uint64_t before = comm->ballots_before[comm->barriers % 2];
    comm->unanimous_sum = before + degree * ballot;
    const uint64_t sum = atomic_fetch_add(ballots_at(comm, TREE_ROOT), ballot) + ballot;
    comm->was_last = sum == comm->unanimous_sum;
    if (comm->was_last)
        wait_wake(&comm->nodes[TREE_ROOT].released, WAIT_ALL_CHANNELS);
    else if ((sum - before) % (1 << COUNT_BITS) == degree)
        finish_host(comm, sum, false);
}

static void give(const communicator *comm, const contribution *value)
{
    operand *given = &comm->own_area->given;
    if (value->is_sequential)
        memcpy(&comm->words[comm->team->local], value->value, sizeof *comm->words);
    else if ((given->bytes = value->is_absent ? 0 : value->bytes) > 0)
        memcpy(given->value, value->value, value->bytes);
}

HOT void barrier_arrive(communicator *comm, const contribution *value)
{
    if (value && value->bytes > 0) {
        comm->brought = *value;
        give(comm, value);
    } else {
        comm->brought.bytes = 0;
    }
    pending_complete();
    /* Another process may carry this arrival to other hosts, unseen by ThreadSanitizer. Passing
     * through the network's lock shows it that this thread's writes precede the requests to come.
     */
    if (comm->spans_hosts)
        net_complete(comm->engine->net, net_latest(comm->engine->net));
    comm->is_in_barrier = true;
    comm->barriers++;
    comm->needs_outcome = !comm->is_flat || comm->brought.bytes > 0;
    if (comm->needs_outcome)
        climb(comm);
    else
        count_at_root(comm);
}

/* Waiting */

static bool has_outcome(const communicator *comm)
{
    return atomic_load(&comm->host->outcome.barrier) == comm->barriers;
}

ALWAYS_INLINE bool is_complete(const communicator *comm)
{
    return (!comm->needs_outcome &&
            (comm->was_last || atomic_load(ballots_at(comm, TREE_ROOT)) == comm->unanimous_sum)) ||
           has_outcome(comm);
}

bool barrier_is_complete(const communicator *comm)
{
    return is_complete(comm);
}

HOT static bool is_released(void *comm)
{
    return is_complete(comm);
}

/* Says who has not arrived; of other hosts' members, nothing is known here. It also finds one that
 * has arrived in another call, even if the rest never come. */
bool barrier_describe_wait(void *object, wait_description *out)
{
    const communicator *comm = object;
    const team *members = comm->team;
    int absent = 0, first = NO_MEMBER;
    for (int local = 0; local < members->local_size; local++) {
        const int member = team_member_on(members, members->host, local);
        if (history_has_reached(comm, local))
            history_compare(comm, member);
        else if (absent++ == 0)
            first = member;
    }
    const collective_call *call = &history_latest(comm)->call;
    const char *name = call->kind == CALL_EXIT ? "the final barrier" : NULL;
    if (call->kind == CALL_BARRIER && !call_is_anonymous(call) && !status_call)
        name = "upl_barrier_wait";
    const phrase who = absent == 0 ? phrase_of(comm->spans_hosts ? "other hosts" : "other ranks")
                       : absent == 1
                           ? phrase_of("rank %d", members->ranks[first])
                           : phrase_of("rank %d and %d more", members->ranks[first], absent - 1);
    out->what = history_wait_phrase(comm, name, who.text);
    return true;
}

__attribute__((noinline)) static upl_status fail_for_difference(const communicator *comm,
                                                                const barrier_outcome *outcome)
{
    const member_call *one = &outcome->first, *other = &outcome->differing;
    if (one->before != other->before) {
        if (comm->team->member == one->member)
            history_end_for(comm, (int)other->member);
        history_await_end();
    }
    const upl_status status = history_describe(comm, one, other);
    if (one->stamp != other->stamp)
        status_end(1, upl_error_message());
    return status;
}

HOT __attribute__((noinline)) static upl_status read_outcome(communicator *comm)
{
    const barrier_outcome *outcome = &comm->host->outcome;
    comm->ballots_before[comm->barriers % 2] = outcome->ballots;
    if (!outcome->is_unanimous && outcome->differing.member != NO_MEMBER)
        return fail_for_difference(comm, outcome);
    if (comm->brought.bytes > 0)
        memcpy(comm->brought.value, outcome->total.value, comm->brought.bytes);
    return UPL_OK;
}

HOT upl_status barrier_wait(communicator *comm)
{
    if (!is_complete(comm)) {
        AWAITING(AWAITED_BARRIER, barrier_describe_wait, comm);
        wait_in_stage(communicator_stage(comm), &comm->nodes[TREE_ROOT].released, WAIT_ALL_CHANNELS,
                      is_released, comm);
    }
    if (comm->spans_hosts) {
        net_lock(comm->engine->net); /* shows ThreadSanitizer that what this rank served for others
                                        came before */
        net_unlock(comm->engine->net);
    }
    upl_impl_fence_unless_x86();
    upl_status status = UPL_OK;
    if (has_outcome(comm))
        status = read_outcome(comm);
    else
        comm->ballots_before[comm->barriers % 2] = comm->unanimous_sum;
    comm->is_in_barrier = false;
    comm->agreed = comm->calls;
    comm->last_free_step = comm->step + MOST_STEPS - 1; /* the current step may still be in use */
    return status;
}

void barrier_pass(communicator *comm, const contribution *value)
{
    barrier_arrive(comm, value);
    upl_check(barrier_wait(comm));
}

member_call barrier_named_call(const communicator *comm)
{
    return has_outcome(comm) && !comm->host->outcome.is_unanimous
               ? comm->host->outcome.first
               : history_latest_of(comm, comm->team->local);
}
