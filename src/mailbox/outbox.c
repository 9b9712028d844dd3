#include "mailbox/outbox.h"

#include "base/exit_key.h"
#include "base/fence.h"
#include "mailbox/mailbox.h"
#include "memory/checker.h"

#include <stdlib.h>
#include <string.h>

/* A thread's outboxes. It is never freed: once its thread has exited, another takes it over, with
 * any mail that has yet to leave. */
typedef struct sender {
    upl_impl_outbox inlined[UPL_IMPL_MAILBOXES]; /* first, so that upl_impl_outboxes leads here */
    outbox *outboxes[UPL_IMPL_MAILBOXES];
    draft draft;
    struct sender *next;
    atomic_bool is_taken;
} sender;

static sender no_sender; /* never written */

UPL_IMPL_THREAD_LOCAL upl_impl_outbox *upl_impl_outboxes = no_sender.inlined;

static void leave(void *context)
{
    sender *own = context;
    upl_impl_outboxes = no_sender.inlined;
    free(own->draft.bytes);
    own->draft.bytes = NULL;
    own->is_taken = false;
}

static sender *claim_sender(mailbox_table *table)
{
    for (sender *each = table->senders; each; each = each->next)
        if (!each->is_taken && !atomic_exchange(&each->is_taken, true))
            return each;
    sender *made =
        mailbox_require_memory(aligned_alloc(CACHE_LINE, round_up(sizeof *made, CACHE_LINE)));
    *made = (sender){.next = table->senders, .is_taken = true};
    while (!atomic_compare_exchange_weak(&table->senders, &made->next, made)) {}
    return made;
}

static sender *own_sender(mailbox_table *table)
{
    static exit_key leaving = {.destructor = leave};
    if (upl_impl_outboxes == no_sender.inlined) {
        sender *own = claim_sender(table);
        mailbox_require_memory(exit_key_set(&leaving, own) == 0 ? own : NULL);
        upl_impl_outboxes = own->inlined;
    }
    return (sender *)upl_impl_outboxes;
}

/* Lanes */

static void rewind_lane(const mailbox *box, upl_impl_lane *cursor, lane_state *lane)
{
    cursor->next = lane->sealed.next = lane->start;
    cursor->end = lane->sealed.end = lane->start + box->format.lane_size;
}

static bool is_full(const mail_format *format, const upl_impl_lane *cursor)
{
    return (size_t)(cursor->end - cursor->next) < format->least_room;
}

/* The highest level at which it is not. */
static intptr_t limit_of(const mail_format *format, const lane_state *lane)
{
    const intptr_t top = format->is_varying ? 0 : (intptr_t)(lane->start + format->lane_size);
    return top - (intptr_t)format->least_room;
}

/* Returns whether it is over its limit. */
static bool append(const mail_format *format, upl_impl_lane *cursor, const void *message,
                   size_t size)
{
    if (!format->is_varying)
        return upl_impl_lane_add_fixed(cursor, message, size);
    if (size > 0)
        memcpy(cursor->next, message, size);
    return upl_impl_lane_add_varying(cursor, size, format->mask);
}

static char *published(const mail_format *format, const upl_impl_lane *cursor)
{
    return __atomic_load_n(format->is_varying ? &cursor->end : &cursor->next, __ATOMIC_ACQUIRE);
}

static void seal(mailbox *box, int member, frame_kind kind, char *up_to, lane_state *lane)
{
    const mail_format *format = &box->format;
    upl_impl_lane *sealed = &lane->sealed;
    const char *data = sealed->next;
    const uint16_t *sizes = NULL;
    size_t count, bytes;
    if (format->is_varying) {
        sizes = (const uint16_t *)up_to;
        count = (size_t)(sealed->end - up_to) / sizeof *sizes;
        bytes = frame_varying_bytes(format, sizes, count);
        sealed->next += round_up(bytes, format->mask + 1);
        sealed->end = up_to;
    } else {
        bytes = (size_t)(up_to - data);
        count = bytes / format->size;
        sealed->next = up_to;
    }
    flow_send(box, member, (frame_header){(uint16_t)kind, .count = (uint32_t)count, bytes}, data,
              sizes);
}

static void seal_asks(mailbox *box, int member)
{
    shared_lane *asks = &box->asks[member];
    if (asks->count == 0)
        return;
    seal(box, member, FRAME_ASKS, published(&box->format, &asks->cursor), &asks->state);
    rewind_lane(box, &asks->cursor, &asks->state);
    asks->count = 0;
}

/* Returns whether there were any. */
static bool seal_sends(mailbox *box, outbox *self, int member)
{
    lane_state *lane = &self->lanes[member];
    char *up_to = published(&box->format, &self->cursors[member]);
    if (up_to == published(&box->format, &lane->sealed))
        return false;
    seal_asks(box, member);
    seal(box, member, FRAME_SENDS, up_to, lane);
    return true;
}

static void seal_both(mailbox *box, outbox *self, int member)
{
    seal_asks(box, member);
    seal_sends(box, self, member);
}

void outbox_seal(mailbox *box, outbox *self)
{
    for (int member = 0; member < box->members; member++)
        seal_both(box, self, member);
}

void outboxes_seal(mailbox *box)
{
    for (outbox *each = box->outboxes; each; each = each->next)
        outbox_seal(box, each);
}

/* Making and destroying */

static void *allocate_lines(size_t bytes)
{
    return mailbox_require_memory(aligned_alloc(CACHE_LINE, round_up(bytes, CACHE_LINE)));
}

void outbox_set_inline(const mailbox *box, const outbox *self)
{
    self->inlined->members = self->sender->draft.bytes || checker ? 0 : (uint32_t)box->members;
}

static outbox *create(mailbox *box, sender *own)
{
    const mail_format *format = &box->format;
    const size_t members = (size_t)box->members;
    outbox *self = allocate_lines(sizeof *self);
    *self = (outbox){.sender = own,
                     .inlined = &own->inlined[box->key % UPL_IMPL_MAILBOXES],
                     .cursors = allocate_lines(members * sizeof *self->cursors),
                     .lanes = allocate_lines(members * sizeof *self->lanes)};
    /* A handler may read a little to either side of a lane. */
    self->memory = allocate_lines((members + 1) * format->lane_size + 2 * CACHE_LINE);
    char *buffers = self->memory + CACHE_LINE;
    self->spare = buffers + members * format->lane_size;
    for (size_t member = 0; member < members; member++) {
        self->lanes[member] = (lane_state){.start = buffers + member * format->lane_size};
        self->cursors[member].limit = INTPTR_MIN;
        rewind_lane(box, &self->cursors[member], &self->lanes[member]);
    }
    const bool is_fixed_inline = !format->is_varying && format->size == format->largest_shared;
    *self->inlined = (upl_impl_outbox){
        .fixed_key = is_fixed_inline ? upl_impl_fixed_key(box->key, format->size) : 0,
        .key = box->key,
        .lanes = self->cursors,
        .varying_bound = format->is_varying ? (uint16_t)(format->largest_shared + 1) : 0,
        .mask = (uint16_t)format->mask};
    outbox_set_inline(box, self);
    mutex_lock(&box->sending);
    self->next = box->outboxes;
    box->outboxes = self;
    mutex_unlock(&box->sending);
    return self;
}

outbox *outbox_find(const mailbox *box)
{
    return ((const sender *)upl_impl_outboxes)->outboxes[box->key % UPL_IMPL_MAILBOXES];
}

outbox *outbox_require(mailbox *box)
{
    sender *own = own_sender(box->table);
    outbox **found = &own->outboxes[box->key % UPL_IMPL_MAILBOXES];
    return *found ? *found : (*found = create(box, own));
}

draft *outbox_draft(void)
{
    return &((sender *)upl_impl_outboxes)->draft;
}

void outbox_require_no_draft(const char *call)
{
    if (outbox_draft()->bytes)
        fatal("%s: this thread has reserved a message; call upl_mailbox_commit first", call);
}

void outboxes_destroy(mailbox *box)
{
    for (outbox *each; (each = box->outboxes); free(each)) {
        box->outboxes = each->next;
        each->sender->outboxes[box->key % UPL_IMPL_MAILBOXES] = NULL;
        *each->inlined = (upl_impl_outbox){0};
        free(each->memory);
        free(each->lanes);
        free(each->cursors);
    }
    for (int member = 0; box->asks && member < box->members; member++)
        free(box->asks[member].state.start);
}

/* Watching */

static void set_watched(const mailbox *box, outbox *self, bool is_watched)
{
    atomic_store_explicit(&self->is_watched, is_watched, memory_order_relaxed);
    for (int member = 0; member < box->members; member++)
        __atomic_store_n(&self->cursors[member].limit,
                         is_watched ? limit_of(&box->format, &self->lanes[member]) : INTPTR_MIN,
                         __ATOMIC_RELAXED);
}

static void watch(mailbox *box, outbox *self)
{
    if (!self->is_watched) {
        set_watched(box, self, true);
        timer_arm(box);
    }
}

static void count_event(_Atomic uint64_t *count)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

uint64_t outbox_activity(const mailbox *box, const outbox *self)
{
    uint64_t sum = self->events << 40;
    for (int member = 0; member < box->members; member++)
        sum += (uintptr_t)published(&box->format, &self->cursors[member]);
    return sum;
}

/* Where the kernel refuses, time has to do: a store leaves its processor far sooner than this. */
static void fence_senders(void)
{
    if (!fence_all_threads())
        wait_nap(1000 * 1000);
}

/* A lane that has filled since the last tick is likely to fill again, so it is left for the next.
 */
static bool tick(mailbox *box, outbox *self)
{
    const uint64_t before = self->timers_activity;
    const bool is_active = (self->timers_activity = outbox_activity(box, self)) != before;
    if (!is_active) {
        set_watched(box, self, false);
        fence_senders();
    }
    for (int member = 0; member < box->members; member++) {
        if (!is_active || !self->lanes[member].was_rewound)
            seal_both(box, self, member);
        self->lanes[member].was_rewound = false;
    }
    return is_active;
}

bool outboxes_tick(mailbox *box)
{
    bool watches_any = false;
    for (outbox *each = box->outboxes; each; each = each->next)
        watches_any |= each->is_watched && tick(box, each);
    return watches_any;
}

/* Adding */

static void restart(mailbox *box, outbox *self, int member)
{
    rewind_lane(box, &self->cursors[member], &self->lanes[member]);
    self->lanes[member].was_rewound = true;
    count_event(&self->events);
}

bool outbox_appended(mailbox *box, outbox *self, int member)
{
    upl_impl_lane *cursor = &self->cursors[member];
    const bool was_full = is_full(&box->format, cursor);
    mutex_lock(&box->sending);
    if (was_full) {
        seal_sends(box, self, member);
        restart(box, self, member);
    }
    watch(box, self);
    mutex_unlock(&box->sending);
    return was_full;
}

bool outbox_take_own(mailbox *box, outbox *self, upl_mail *mail)
{
    const mail_format *format = &box->format;
    upl_impl_lane *cursor = &self->cursors[box->member];
    lane_state *lane = &self->lanes[box->member];
    char *start = lane->start;
    const uint16_t *top = (const uint16_t *)(start + format->lane_size);
    if (!is_full(format, cursor) || lane->sealed.next != start ||
        lane->sealed.end != (const char *)top || box->asks[box->member].count > 0)
        return false;
    mail->count = format->is_varying ? (size_t)(top - (const uint16_t *)cursor->end)
                                     : (size_t)(cursor->next - start) / format->size;
    mail->messages = start;
    mail->upl_impl_mask = format->mask;
    mail->upl_impl_first = (upl_message){start, format->is_varying ? top[-1] : 0, top - 1};
    lane->start = self->spare;
    self->spare = start;
    restart(box, self, box->member);
    watch(box, self);
    __atomic_store_n(&cursor->limit, limit_of(format, lane), __ATOMIC_RELAXED);
    return true;
}

static void send_alone(mailbox *box, outbox *self, int member, frame_kind kind, const void *message,
                       size_t size)
{
    seal_both(box, self, member);
    flow_send(box, member, (frame_header){(uint16_t)kind, .count = 1, size}, message, NULL);
}

bool outbox_send(mailbox *box, outbox *self, int member, const void *message, size_t size)
{
    if (size <= box->format.largest_shared)
        return append(&box->format, &self->cursors[member], message, size) &&
               outbox_appended(box, self, member);
    mutex_lock(&box->sending);
    send_alone(box, self, member, FRAME_SENDS, message, size);
    mutex_unlock(&box->sending);
    return true;
}

/* Returns whether that filled the lane. */
static bool append_ask(mailbox *box, int member, const void *message, size_t size)
{
    const mail_format *format = &box->format;
    shared_lane *asks = &box->asks[member];
    if (!asks->state.start) {
        asks->state.start = allocate_lines(format->lane_size);
        rewind_lane(box, &asks->cursor, &asks->state);
    }
    append(format, &asks->cursor, message, size);
    return ++asks->count == format->most_asks || is_full(format, &asks->cursor);
}

bool outbox_ask(mailbox *box, outbox *self, int member, const void *message, size_t size,
                awaited_reply reply, uintptr_t caller)
{
    mutex_lock(&box->sending);
    bool has_sealed = seal_sends(box, self, member);
    const bool is_batched = reply.due == &self->replies_due;
    if (size > box->format.largest_shared) {
        send_alone(box, self, member, FRAME_ASKS, message, size);
        has_sealed = true;
    } else if (append_ask(box, member, message, size) || !is_batched) {
        seal_asks(box, member);
        self->lanes[member].was_rewound = has_sealed = true;
    } else {
        count_event(&self->events);
        watch(box, self);
    }
    /* Only now, since the reply may take the message's place. The lock keeps it from being taken.
     */
    if (UPL_IMPL_UNLIKELY(checker) && is_batched)
        reply.to = checker->withhold(&self->withheld, ++self->latest_withheld, caller, reply.to,
                                     box->format.reply_size);
    flow_expect_reply(&box->flows[member], reply);
    count_event(reply.due);
    mutex_unlock(&box->sending);
    return has_sealed;
}
