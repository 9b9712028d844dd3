#include "mailbox/flow.h"

#include "access/tracer.h"
#include "mailbox/mailbox.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONGESTING_SPILL = 1024 * 1024, /* and half of it ends that */
    URGENT_LANE = 16 * 1024         /* the frames of smaller lanes wait to share a packet */
};

/* What is left of a frame. */
typedef struct parcel {
    struct parcel *next;
    size_t posted, size;
    bool is_spill;
    char bytes[];
} parcel;

static int member_of(const mailbox *box, const flow *self)
{
    return (int)(self - box->flows);
}

static void post(mailbox *box, flow *self, gather_list *data, size_t bytes)
{
    const uint64_t credit = box->inbox->links[member_of(box, self)].consumed |
                            (box->is_congested ? CREDIT_CONGESTED : 0) |
                            (box->is_exiting ? CREDIT_EXITING : 0);
    atomic_store_explicit(&self->reported, credit, memory_order_relaxed);
    self->posted += bytes;
    inbox_post(box->net, self->to, &(mail_post){(uint32_t)box->member, credit, data, bytes},
               box->format.lane_size < URGENT_LANE);
}

/* Returns how many of `bytes` there was credit for. Credit that is impossible counts as none. */
static size_t post_what_fits(mailbox *box, flow *self, gather_list *data, size_t bytes)
{
    const uint64_t consumed =
        round_down(box->inbox->links[member_of(box, self)].credit, FRAME_ALIGNMENT);
    const size_t ring_size = box->format.ring_size;
    bytes = smaller(bytes, ring_size - smaller(self->posted - consumed, ring_size));
    if (bytes > 0)
        post(box, self, data, bytes);
    return bytes;
}

/* The backlog */

static void delay(mailbox *box, flow *self, gather_list *data, size_t bytes, bool is_spill)
{
    parcel *made = mailbox_require_memory(malloc(sizeof *made + bytes));
    *made = (parcel){.size = bytes, .is_spill = is_spill};
    gather_take(data, made->bytes, bytes);
    if (self->backlog) {
        self->newest->next = made;
    } else {
        self->backlog = made;
        self->next_delayed = box->delayed;
        box->delayed = self;
        timer_arm(box);
    }
    self->newest = made;
    if (is_spill && (box->spill += sizeof *made + bytes) > CONGESTING_SPILL)
        box->is_congested = true;
}

void flow_send(mailbox *box, int member, frame_header header, const void *data,
               const uint16_t *sizes)
{
    flow *self = &box->flows[member];
    header.epoch = box->epoch;
    box->sent += header.count;
    trace_transfer(TRACE_WRITE, self->to.global.rank, header.bytes);
    gather_list pieces = frame_pieces(&box->format, &header, data, sizes);
    size_t left = frame_size(&box->format, &header);
    if (!self->backlog)
        left -= post_what_fits(box, self, &pieces, left);
    if (left > 0)
        delay(box, self, &pieces, left, header.kind == FRAME_REPLIES || mailbox_is_in_handler());
}

/* Returns whether the backlog is gone. */
static bool pump(mailbox *box, flow *self)
{
    for (parcel *first; (first = self->backlog);) {
        const size_t left = first->size - first->posted;
        gather_list rest = {{{first->bytes + first->posted, left}}};
        first->posted += post_what_fits(box, self, &rest, left);
        if (first->posted < first->size)
            return false;
        box->spill -= first->is_spill ? sizeof *first + first->size : 0;
        self->backlog = first->next;
        free(first);
    }
    return true;
}

static void end_congestion(mailbox *box)
{
    box->is_congested = false;
    for (flow *each = box->flows; each < box->flows + box->members; each++)
        if (each->reported & CREDIT_CONGESTED)
            post(box, each, NULL, 0);
}

void flows_pump(mailbox *box)
{
    flow *still_delayed = NULL;
    bool may_end_a_wait = false;
    for (flow *each = box->delayed, *next; each; each = next) {
        next = each->next_delayed;
        if (pump(box, each)) {
            may_end_a_wait = true;
        } else {
            each->next_delayed = still_delayed;
            still_delayed = each;
        }
    }
    box->delayed = still_delayed;
    if (box->is_congested && box->spill <= CONGESTING_SPILL / 2) {
        end_congestion(box);
        may_end_a_wait = true;
    }
    if (may_end_a_wait)
        inbox_notify(box->inbox);
}

void flows_announce_exit(mailbox *box)
{
    box->is_exiting = true;
    for (flow *each = box->flows; each < box->flows + box->members; each++)
        post(box, each, NULL, 0);
}

const flow *flows_find_awaited(const mailbox *box)
{
    const flow *each = box->delayed;
    while (each && box->inbox->links[member_of(box, each)].credit & CREDIT_EXITING)
        each = each->next_delayed;
    return each;
}

void flows_close(mailbox *box)
{
    for (flow *each = box->flows; each < box->flows + box->members; each++)
        if (!each->to.near && each->posted > 0)
            post(box, each, NULL, 0);
}

bool flow_is_clear(const mailbox *box, int member)
{
    return !box->flows[member].backlog && !box->is_congested &&
           !(box->inbox->links[member].credit & CREDIT_CONGESTED);
}

void flow_return_credit(mailbox *box, int member)
{
    flow *self = &box->flows[member];
    const uint64_t reported = atomic_load_explicit(&self->reported, memory_order_relaxed);
    if (box->inbox->links[member].consumed - round_down(reported, FRAME_ALIGNMENT) <
        box->format.ring_size / 4)
        return;
    mutex_lock(&box->sending);
    post(box, self, NULL, 0);
    mutex_unlock(&box->sending);
}

/* Replies */

static awaited_reply *reply_at(const reply_queue *queue, size_t position)
{
    return &queue->entries[position & (queue->capacity - 1)];
}

void flow_expect_reply(flow *self, awaited_reply reply)
{
    reply_queue *queue = &self->replies;
    if (queue->end - queue->first == queue->capacity) {
        reply_queue grown = {.capacity = larger(2 * queue->capacity, 4)};
        grown.entries = mailbox_require_memory(malloc(grown.capacity * sizeof *grown.entries));
        while (queue->first < queue->end)
            grown.entries[grown.end++] = *reply_at(queue, queue->first++);
        free(queue->entries);
        *queue = grown;
    }
    *reply_at(queue, queue->end++) = reply;
}

bool flow_take_replies(mailbox *box, int member, const frame_header *frame)
{
    reply_queue *queue = &box->flows[member].replies;
    const size_t size = box->format.reply_size;
    if (frame->count > queue->end - queue->first)
        return false;
    for (size_t i = 0; i < frame->count; i++) {
        const awaited_reply *reply = reply_at(queue, queue->first++);
        memcpy(reply->to, (const char *)(frame + 1) + i * size, size);
        const uint64_t due = atomic_load_explicit(reply->due, memory_order_relaxed);
        atomic_store_explicit(reply->due, due - 1, memory_order_release);
    }
    return true;
}

void flow_destroy(flow *self)
{
    for (parcel *first; (first = self->backlog); free(first))
        self->backlog = first->next;
    free(self->replies.entries);
}
