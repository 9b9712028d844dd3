#include "net/open_batch.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/status.h"
#include "net/network.h"

#include <stdlib.h>
#include <string.h>

/* A batch starts as large as its peer's last one grew, so a rank with many peers holds little for
 * each. */
enum { SMALLEST_BATCH = 256 };

/* A relayed rank's open batches share about this much, since the channels gather larger ones. */
enum { ROOM_FOR_RELAYED = 128 * 1024, SMALLEST_FULL_BATCH = 1024 };

/* Growing so small a batch would leave more in holes of the heap than it saves. */
enum { LARGEST_UNGROWN = 4096 };

/* Asking for deferred answers takes a message. If it has saved too few, the peer's next batches are
 * answered at once. */
enum { WORTH_DEFERRING = 4, PROMPT_AFTER_ASKING = 64 };

/* glibc gives memory back to the kernel once twice the largest block ever freed is idle
 * (mallopt(3)). Until a large one has been, each burst of packets would fault its pages in again.
 */
static void keep_packets_mapped(void)
{
    void *volatile block = malloc(MOST_FOR_A_PEER);
    free(block);
}

upl_status batches_start(network *net)
{
    batch_state *self = &net->batch;
    const uint64_t hops = (uint64_t)net->routes.hops;
    const uint64_t longest =
        smaller(larger(hops * STREAM_NS_FOR_A_HOP, STREAM_NS), LONGEST_STREAM_NS);
    const bool is_relayed = routes_are_relayed(&net->routes);
    const uint64_t share = larger(ROOM_FOR_RELAYED / hops, SMALLEST_FULL_BATCH);
    self->hold_ns = (is_relayed ? longest / 2 : longest) - 2 * BUFFER_NS;
    self->full_size =
        is_relayed ? smaller(UINT64_C(1) << floor_log2(share), PACKET_LARGEST) : PACKET_LARGEST;
    keep_packets_mapped();
    TRY(setting_read(SETTING_BUFFER_LIMIT, &self->credit));
    /* A peer holds results until they are read, for about as many ranks as this one has hops. */
    self->most_results = larger(self->credit / hops, PACKET_LARGEST);
    return UPL_OK;
}

/* Opening */

void *batch_require(void *memory)
{
    if (!memory)
        fatal("no memory to buffer operations for another host; lower UPLAND_BUFFER_LIMIT");
    return memory;
}

void batch_open(network *net, peer *to)
{
    batch_state *self = &net->batch;
    send_queue *queue = &to->batches;
    batch *made = queue->open = self->spare ? self->spare : batch_require(malloc(sizeof *made));
    self->spare = NULL;
    made->next = NULL;
    made->capacity = self->full_size <= LARGEST_UNGROWN ? self->full_size
                                                        : larger(queue->usual_size, SMALLEST_BATCH);
    made->fetches = made->few_fetches;
    made->fetch_capacity = COUNT_OF(made->few_fetches);
    made->due = made->fetch_count = made->result_bytes = made->credit_used = 0;
    made->packet = self->spare_packet;
    self->spare_packet = NULL;
    if (UPL_IMPL_UNLIKELY(!made->packet || self->spare_capacity != made->capacity)) {
        free(made->packet);
        made->packet = batch_require(malloc(sizeof(packet) + made->capacity));
    }
    batch_charge(net, queue, made, sizeof(packet) + made->capacity);
    *made->packet = (packet){.header.kind = PACKET_BATCH};
    outstanding_add(net, &made->operation, to->rank);
    queue->opened++;
    self->open_count++;
    if (!queue->is_listed) {
        queue->is_listed = true;
        queue->next_listed = self->listed;
        self->listed = to;
    }
}

/* Sending */

/* Answers that may wait hold at most about half the credit. What precedes a batch that is answered
 * at once is on its way back, so a stream asks for one answer in each half of its peer's credit. */
static bool may_defer_answer(const network *net, send_queue *queue)
{
    if (queue->prompt_left > 0) {
        queue->prompt_left--;
        return false;
    }
    return queue->open->result_bytes == 0 && queue->credit_deferred < MOST_FOR_A_PEER / 2 &&
           net->batch.credit_used < net->batch.credit / 2;
}

/* Returns the packet if it has gone already. */
static packet *send_with_answers(peer *to, packet *sent, bool is_urgent)
{
    sent->header.offset = to->batches.answers_owed;
    to->batches.answers_owed = 0;
    return peer_send_and_reclaim(to, sent, is_urgent);
}

/* `gone` may be NULL. */
static void keep_as_spare(network *net, packet *gone, size_t capacity)
{
    if (net->batch.spare_packet || capacity > PACKET_LARGEST) {
        free(gone);
    } else {
        net->batch.spare_packet = gone;
        net->batch.spare_capacity = capacity;
    }
}

/* A stop that is seen late only wakes a thread in vain. */
static void stop_idle_timer(network *net)
{
    if (net->batch.open_count == 0 && !relay_holds_packets(&net->relay))
        atomic_store_explicit(&net->batch.waiting_since, 0, memory_order_relaxed);
}

void batch_depart(network *net, peer *to, departure how)
{
    send_queue *queue = &to->batches;
    batch *full = queue->open;
    onesided_precede(net, &net->onesided, to->rank);
    queue->credit_deferred =
        smaller(queue->credit_deferred + full->credit_used, queue->credit_used);
    const bool defers = how != LEAVES_AWAITED && may_defer_answer(net, queue);
    if (!defers)
        queue->credit_deferred = 0;
    net->batch.deferring_count += (size_t)defers - queue->is_deferring;
    queue->is_deferring = defers;
    queue->deferred += defers;
    if (UPL_IMPL_UNLIKELY(net->tracer) && full->packet->size > 0)
        net->tracer->batch_sent(larger(full->packet->size, full->result_bytes),
                                larger(full->capacity, net->batch.full_size));
    queue->open = NULL;
    queue->usual_size =
        full->capacity > net->batch.full_size
            ? SMALLEST_BATCH
            : larger(SMALLEST_BATCH,
                     full->capacity / (2 * full->packet->size > full->capacity ? 1 : 2));
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = full;
    queue->newest = full;
    net->batch.open_count--;
    batch_charge(net, queue, full, full->result_bytes); /* the peer holds them until read */
    queue->results_due += full->result_bytes;
    full->packet->header.bytes = full->result_bytes;
    full->packet->header.id = defers;
    keep_as_spare(net, send_with_answers(to, full->packet, how != LEAVES_IN_STREAM),
                  full->capacity);
    full->packet = NULL;
    stop_idle_timer(net);
}

void batch_send_results(peer *to, packet *results)
{
    free(send_with_answers(to, results, true));
}

void batch_send(network *net, peer *to)
{
    if (to->batches.open)
        batch_depart(net, to, LEAVES_AWAITED);
}

static void flush_channels(network *net)
{
    relay_flush(net);
    net->batch.flush_due = 0;
    stop_idle_timer(net);
}

static void send_all(network *net, departure how)
{
    for (peer *each; (each = net->batch.listed); net->batch.listed = each->batches.next_listed) {
        each->batches.is_listed = false;
        if (each->batches.open)
            batch_depart(net, each, how);
    }
    if (relay_holds_packets(&net->relay))
        flush_channels(net);
}

void batches_send_all(network *net)
{
    send_all(net, LEAVES_AWAITED);
}

void net_flush(network *net)
{
    if (lock_acquire_if_open(&net->lock)) {
        send_all(net, LEAVES_AT_ONCE);
        net_unlock(net);
    }
}

/* The timer */

bool batches_are_filling(const network *net, uint64_t now)
{
    return now < atomic_load_explicit(&net->batch.appended_at, memory_order_relaxed) + BUFFER_NS;
}

static bool has_waited(const network *net, uint64_t *due, uint64_t now)
{
    if (*due == 0)
        *due = now + net->batch.hold_ns;
    return now >= *due;
}

/* Once a stream ends, answers spare a later fence its round trip. But from many hops they would
 * double the messages. */
void batches_send_due(network *net, bool are_filling)
{
    enum { FEW_HOPS = 2 };
    batch_state *self = &net->batch;
    if (!are_filling) {
        send_all(net, net->routes.hops > FEW_HOPS ? LEAVES_AT_ONCE : LEAVES_AWAITED);
        return;
    }
    if (self->waiting_since != 0)
        self->waiting_since = larger(self->waiting_since, self->appended_at);
    const uint64_t now = clock_now();
    for (peer *each = self->listed; each; each = each->batches.next_listed)
        if (each->batches.open && has_waited(net, &each->batches.open->due, now))
            batch_depart(net, each, LEAVES_IN_STREAM);
    if (relay_holds_packets(&net->relay) && has_waited(net, &self->flush_due, now))
        flush_channels(net);
}

/* Completion */

static void ask_for_answers(network *net, peer *debtor)
{
    send_queue *queue = &debtor->batches;
    batch_send(net, debtor);
    if (!queue->is_deferring)
        return;
    queue->prompt_left = queue->deferred < WORTH_DEFERRING ? PROMPT_AFTER_ASKING : 0;
    queue->deferred = 0;
    batch_open(net, debtor);
    batch_depart(net, debtor, LEAVES_AWAITED);
}

void batches_ask_for_answers(network *net)
{
    batches_send_all(net);
    for (peer *each = net->peers.first; net->batch.deferring_count > 0; each = each->next)
        ask_for_answers(net, each);
}

bool batches_are_answered(network *net, int rank)
{
    const send_queue *queue = &peer_towards(&net->peers, rank)->batches;
    return queue->answered == queue->opened;
}

void batches_await(network *net, int rank)
{
    net_lock(net);
    peer *hop = peer_towards(&net->peers, rank);
    ask_for_answers(net, hop);
    if (relay_holds_packets(&net->relay))
        flush_channels(net);
    const uint64_t opened = hop->batches.opened;
    net_unlock(net);
    lock_await_count(net, &hop->batches.answered, opened);
}

void batch_notice_room(network *net)
{
    lock_count(net, &net->batch.answers);
}

static inline void retire(network *net, send_queue *queue, batch *answered)
{
    queue->oldest = answered->next;
    outstanding_remove(net, &answered->operation);
    queue->results_due -= answered->result_bytes;
    queue->credit_used -= answered->credit_used;
    net->batch.credit_used -= answered->credit_used;
    if (!queue->oldest && queue->is_deferring) {
        queue->is_deferring = false;
        net->batch.deferring_count--;
    }
    if (answered->fetches != answered->few_fetches)
        free(answered->fetches);
    if (net->batch.spare)
        free(answered);
    else
        net->batch.spare = answered;
    lock_count(net, &queue->answered);
    lock_count(net, &net->batch.answers);
}

upl_status batch_take_answers(network *net, peer *from, const packet *carrier)
{
    for (uint64_t left = carrier->header.offset; left > 0; left--) {
        batch *answered = from->batches.oldest;
        if (!answered || answered->result_bytes != 0)
            return status_fail(UPL_ERR_ARGUMENT, "it has answers that were not asked for");
        retire(net, &from->batches, answered);
    }
    return UPL_OK;
}

upl_status batch_take_results(network *net, peer *from, const packet *results)
{
    TRY(batch_take_answers(net, from, results));
    batch *answered = from->batches.oldest;
    if (!answered || results->size != answered->result_bytes)
        return status_fail(UPL_ERR_ARGUMENT, "it has %zu bytes of results that were not asked for",
                           results->size);
    const char *next = (const char *)results->body;
    for (const fetch *each = answered->fetches; answered->fetch_count-- > 0;
         next += each++->bytes) {
        if (UPL_IMPL_UNLIKELY(each->is_receiver))
            ((net_receiver *)each->to)->take(each->to, next, each->bytes);
        else if (each->bytes == sizeof(uint64_t))
            memcpy(each->to, next, sizeof(uint64_t));
        else
            memcpy(each->to, next, each->bytes);
    }
    retire(net, &from->batches, answered);
    return UPL_OK;
}
