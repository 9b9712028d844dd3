/* Appending records to the open batches: net_append, net_push and their kin. */
#include "net/open_batch.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "observe/awaiting.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A long record has a batch to itself, but for this room, which a signal can take. */
enum { ROOM_AFTER_LONG = 256 };
static_assert(NET_LONG_RECORD + ROOM_AFTER_LONG <= PACKET_LONG_BATCH, "a batch is one packet");

/* So many round trips through the relays are worth a connection. */
enum { WORTH_CONNECTING = 64 };

size_t net_longest_record(const network *net)
{
    return routes_are_relayed(&net->routes) ? PACKET_LARGEST - ROOM_AFTER_LONG : NET_LONG_RECORD;
}

static inline bool has_room(const batch *open, size_t bytes, net_results results)
{
    return open && open->packet->size + bytes <= open->capacity &&
           open->fetch_count + results.count <= open->fetch_capacity &&
           open->result_bytes + results.count * results.bytes <= PACKET_LARGEST;
}

static bool is_spent(const network *net)
{
    return net->batch.credit_used >= net->batch.credit;
}

static bool may_open(const network *net, const peer *to)
{
    return net->batch.credit_used == 0 ||
           (!is_spent(net) && to->batches.credit_used < MOST_FOR_A_PEER &&
            to->batches.results_due < net->batch.most_results && !relay_is_congested(&net->relay));
}

/* It gives up the lock meanwhile. */
static void await_credit(network *net)
{
    uint64_t answers = net->batch.answers;
    if (net->tracer)
        net->tracer->out_of_credit();
    if (!relay_is_congested(&net->relay))
        batches_ask_for_answers(net);
    net_unlock(net);
    lock_await_count(net, &net->batch.answers, answers + 1);
    net_lock(net);
}

static void grow_packet(network *net, send_queue *queue, size_t record_bytes)
{
    batch *open = queue->open;
    const size_t alone = record_bytes + ROOM_AFTER_LONG;
    const size_t capacity = alone > PACKET_LARGEST ? alone : 2 * open->capacity;
    batch_charge(net, queue, open, capacity - open->capacity);
    open->packet = batch_require(realloc(open->packet, sizeof(packet) + capacity));
    open->capacity = capacity;
}

static void grow_fetches(network *net, send_queue *queue, size_t more)
{
    batch *open = queue->open;
    const size_t count = larger(open->fetch_count + more, 2 * open->fetch_capacity);
    const bool has_few = open->fetches == open->few_fetches;
    batch_charge(net, queue, open, (count - open->fetch_capacity) * sizeof(fetch));
    open->fetches = batch_require(realloc(has_few ? NULL : open->fetches, count * sizeof(fetch)));
    open->fetch_capacity = count;
    if (has_few)
        memcpy(open->fetches, open->few_fetches, open->fetch_count * sizeof(fetch));
}

/* Takes one step towards room for the record in the open batch, and says whether it sent that. */
static bool make_room(network *net, peer *to, size_t bytes, net_results results)
{
    const batch *open = to->batches.open;
    if (open->packet->size > 0 &&
        (open->packet->size + bytes > net->batch.full_size ||
         open->result_bytes + results.count * results.bytes > PACKET_LARGEST || is_spent(net))) {
        batch_depart(net, to, LEAVES_IN_STREAM);
        return true;
    }
    if (open->packet->size + bytes > open->capacity)
        grow_packet(net, &to->batches, bytes);
    else
        grow_fetches(net, &to->batches, results.count);
    return false;
}

static inline uint64_t *take_room(network *net, batch *open, size_t bytes, net_results results)
{
    net->batch.appended += bytes;
    for (size_t i = 0, first = open->fetch_count; i < results.count; i++)
        open->fetches[first + i] = (fetch){results.to[i], (uint32_t)results.bytes, false};
    open->fetch_count += results.count;
    open->result_bytes += results.count * results.bytes;
    uint64_t *room = open->packet->body + open->packet->size / sizeof(uint64_t);
    open->packet->size += bytes;
    return room;
}

/* The slow paths of appending and committing stand apart, so that the fast ones save no registers.
 */
__attribute__((noinline)) static uint64_t *append_slowly(network *net, int rank, size_t bytes,
                                                         void *result, size_t result_bytes,
                                                         bool is_locked)
{
    const net_results results = {&result, result_bytes > 0, result_bytes};
    if (!is_locked) {
        net_order(net);
        net_lock(net);
    }
    peer *to = peer_towards(&net->peers, rank);
    while (!has_room(to->batches.open, bytes, results)) {
        if (!to->batches.open)
            may_open(net, to) ? batch_open(net, to) : await_credit(net);
        else if (make_room(net, to, bytes, results))
            progress_drive(net);
    }
    return take_room(net, to->batches.open, bytes, results);
}

uint64_t *net_append(network *net, int rank, size_t words, void *result, size_t result_bytes)
{
    const size_t bytes = words * sizeof(uint64_t);
    if (UPL_IMPL_UNLIKELY(!sources_are_idle(&net->sources) || !lock_try(&net->lock)))
        return append_slowly(net, rank, bytes, result, result_bytes, false);
    void *const to_results[] = {result};
    const net_results results = {to_results, result_bytes > 0, result_bytes};
    const peer *to = net->peers.next_hops[rank];
    if (UPL_IMPL_UNLIKELY(!to || !has_room(to->batches.open, bytes, results)))
        return append_slowly(net, rank, bytes, result, result_bytes, true);
    return take_room(net, to->batches.open, bytes, results);
}

uint64_t *net_append_for(network *net, int rank, size_t words, net_receiver *receiver,
                         size_t result_bytes)
{
    uint64_t *room = net_append(net, rank, words, receiver, result_bytes);
    batch *open = peer_towards(&net->peers, rank)->batches.open;
    open->fetches[open->fetch_count - 1].is_receiver = true;
    return room;
}

uint64_t *net_push(network *net, int rank, size_t words, net_results results)
{
    const size_t bytes = words * sizeof(uint64_t);
    if (!lock_try_again(&net->lock) && !lock_try(&net->lock))
        net_lock(net);
    peer *to = peer_towards(&net->peers, rank);
    while (UPL_IMPL_UNLIKELY(!has_room(to->batches.open, bytes, results))) {
        if (to->batches.open) {
            make_room(net, to, bytes, results);
            continue;
        }
        if (!may_open(net, to))
            net->batch.overdrawn = to;
        batch_open(net, to);
    }
    return take_room(net, to->batches.open, bytes, results);
}

void net_pace(network *net)
{
    if (net->batch.overdrawn)
        net_lock(net);
    else if (!lock_try_if_free(&net->lock))
        return; /* its holder drives */
    const uint64_t since = net->batch.waiting_since, now = since ? clock_now() : 0;
    if (now >= since + BUFFER_NS)
        batches_send_due(net, batches_are_filling(net, now));
    progress_drive(net);
    atomic_store_explicit(&net->progress.paced_at, clock_now(), memory_order_relaxed);
    for (const peer *debtor; (debtor = net->batch.overdrawn) && !may_open(net, debtor);)
        await_credit(net);
    net->batch.overdrawn = NULL;
    net_unlock(net);
}

/* Whether the timer must hear of a record that stays in its batch. */
static inline bool is_news_to_timer(const batch_state *self)
{
    return self->appended >= STREAM_BYTES ||
           atomic_load_explicit(&self->waiting_since, memory_order_relaxed) == 0;
}

static void tell_timer(network *net)
{
    batch_state *self = &net->batch;
    const uint64_t now = clock_now();
    if (self->appended >= STREAM_BYTES) {
        self->appended = 0;
        atomic_store_explicit(&self->appended_at, now, memory_order_relaxed);
    }
    if (self->waiting_since == 0) {
        self->waiting_since = now;
        progress_set_timer(&net->progress);
    }
}

__attribute__((noinline)) static net_ticket commit_slowly(network *net, peer *to,
                                                          net_urgency urgency)
{
    net_ticket ticket = to->batches.open->operation.ticket;
    uint64_t opened = to->batches.opened;
    if (urgency == NET_AWAIT && !to->is_direct && ++to->round_trips == WORTH_CONNECTING)
        peer_invite(to);
    if (urgency > NET_BUFFER)
        batch_depart(net, to, urgency == NET_POST ? LEAVES_AT_ONCE : LEAVES_AWAITED);
    else if (urgency == NET_BUFFER)
        tell_timer(net);
    lock_release(&net->lock);
    if (urgency == NET_AWAIT) {
        awaiting_require_allowed(NET_BLOCKING_ACCESS);
        lock_await_count(net, &to->batches.answered, opened);
    }
    return ticket;
}

net_ticket net_commit(network *net, int rank, net_urgency urgency)
{
    peer *to = net->peers.next_hops[rank];
    if (urgency != NET_BUFFER || is_news_to_timer(&net->batch))
        return commit_slowly(net, to, urgency);
    net_ticket ticket = to->batches.open->operation.ticket;
    lock_release(&net->lock);
    return ticket;
}
