/* The owner's side: taking frames from the rings, running the handler, and waiting meanwhile. */
#include "base/cancel.h"
#include "mailbox/mailbox.h"

#include <stdlib.h>
#include <string.h>

static _Noreturn void refuse(const mailbox *box, int source)
{
    status_end(1, phrase_of("a message from rank %u was refused: it is malformed mail",
                            box->flows[source].to.global.rank)
                      .text);
}

static void run_handler(const mailbox *box, const upl_mail *mail)
{
    const wait_subject *outer = wait_current;
    wait_current = &awaiting_forbidden;
    box->handler(box->context, mail);
    wait_current = outer;
}

static void answer(mailbox *box, upl_mail *mail)
{
    const mail_format *format = &box->format;
    const frame_header header = {FRAME_REPLIES, .count = (uint32_t)mail->count,
                                 mail->count * format->reply_size};
    if (!box->replies)
        box->replies = mailbox_require_memory(malloc(format->most_asks * format->reply_size));
    mail->replies = memset(box->replies, 0, header.bytes);
    run_handler(box, mail);
    mutex_lock(&box->sending);
    flow_send(box, mail->source, header, box->replies, NULL);
    mutex_unlock(&box->sending);
}

/* Returns the number of messages. */
static size_t handle(mailbox *box, int source, const frame_header *frame)
{
    upl_mail mail = {{box->key}, .source = source};
    if (frame->kind == FRAME_REPLIES) {
        mutex_lock(&box->sending);
        const bool were_asked = flow_take_replies(box, source, frame);
        mutex_unlock(&box->sending);
        if (!were_asked)
            refuse(box, source);
    } else if (!frame_decode(&box->format, frame, &mail)) {
        refuse(box, source);
    } else if (frame->kind == FRAME_ASKS) {
        answer(box, &mail);
    } else {
        run_handler(box, &mail);
    }
    box->handled += frame->count;
    return mail.count;
}

/* Returns how many of the bytes it took. */
static size_t assemble(mailbox *box, int source, const char *bytes, size_t available,
                       size_t *messages)
{
    assembly *self = &box->assemblies[source];
    const size_t size = frame_size(&box->format, self->frame);
    const size_t step = smaller(available, size - self->filled);
    memcpy((char *)self->frame + self->filled, bytes, step);
    if ((self->filled += step) == size) {
        *messages += handle(box, source, self->frame);
        free(self->frame);
        self->frame = NULL;
    }
    return step;
}

/* Takes one step in a ring, of which `available` bytes from `at` have been written, and returns how
 * many it consumed. It waits for the rest of a frame only up to half a ring, since the sender is
 * sure of credit for that. */
static size_t consume(mailbox *box, int source, size_t at, size_t available, size_t *messages)
{
    const size_t ring_size = box->format.ring_size;
    const char *bytes = inbox_ring(box->inbox, (size_t)source) + at;
    if (box->assemblies[source].frame)
        return assemble(box, source, bytes, smaller(available, ring_size - at), messages);

    const frame_header *frame = (const frame_header *)bytes;
    if (!frame_has_valid_header(&box->format, frame))
        refuse(box, source);
    if (frame->epoch == (uint16_t)(box->epoch + 1))
        return 0;
    const size_t size = frame_size(&box->format, frame);
    if (size > ring_size / 2 || size > ring_size - at) {
        frame_header *copy = mailbox_require_memory(malloc(size));
        *copy = *frame;
        box->assemblies[source] = (assembly){copy, 0};
        return assemble(box, source, bytes, smaller(available, ring_size - at), messages);
    }
    if (available < size)
        return 0;
    *messages += handle(box, source, frame);
    return size;
}

/* It leaves what comes meanwhile, so that no sender can keep it for ever. */
static size_t drain(mailbox *box, int source)
{
    inbox_link *link = &box->inbox->links[source];
    size_t messages = 0;
    for (uint64_t at = link->consumed, end = link->written; at < end;) {
        const size_t step =
            consume(box, source, at & (box->format.ring_size - 1), end - at, &messages);
        if (step == 0)
            break;
        link->consumed = at += step;
        flow_return_credit(box, source);
    }
    return messages;
}

static bool has_arrivals(const mailbox *box)
{
    const _Atomic uint64_t *ready = inbox_ready(box->inbox);
    for (size_t word = 0; word < inbox_ready_words((size_t)box->members); word++)
        if (ready[word])
            return true;
    return false;
}

static size_t drain_all(mailbox *box)
{
    DEFER_CANCELLATION();
    _Atomic uint64_t *ready = inbox_ready(box->inbox);
    size_t messages = 0;
    for (size_t word = 0; word < inbox_ready_words((size_t)box->members); word++)
        for (uint64_t bits = ready[word] ? atomic_exchange(&ready[word], 0) : 0; bits;
             bits &= bits - 1)
            messages += drain(box, (int)word * 64 + __builtin_ctzll(bits));
    return messages;
}

static void stop_handling(mailbox *box)
{
    box->is_handling = false;
    inbox_notify(box->inbox);
}

size_t mailbox_progress(mailbox *box)
{
    mailbox_pump(box);
    if (!has_arrivals(box) || atomic_exchange(&box->is_handling, true))
        return 0;
    const size_t messages = drain_all(box);
    stop_handling(box);
    return messages;
}

/* Nothing may be ahead of it in the rank's flow to itself. That cannot be handled first: the lane
 * has no room for what its handler might send. */
bool mailbox_handle_in_place(mailbox *box, outbox *own)
{
    if (atomic_exchange(&box->is_handling, true))
        return false;
    DEFER_CANCELLATION();
    const flow *loop = &box->flows[box->member];
    upl_mail mail = {{box->key}, .source = box->member};
    mutex_lock(&box->sending);
    const bool is_taken = !loop->backlog &&
                          loop->posted == box->inbox->links[box->member].consumed &&
                          outbox_take_own(box, own, &mail);
    box->sent += mail.count;
    mutex_unlock(&box->sending);
    if (is_taken) {
        run_handler(box, &mail);
        box->handled += mail.count;
    }
    stop_handling(box);
    return is_taken;
}

/* Waiting */

void mailbox_flush_own(mailbox *box)
{
    outbox *own = outbox_find(box);
    if (own && atomic_load_explicit(&own->is_watched, memory_order_relaxed)) {
        mutex_lock(&box->sending);
        outbox_seal(box, own);
        mutex_unlock(&box->sending);
    }
}

bool mailbox_has_news(void *context)
{
    const news_wait *wait = context;
    return wait->inbox->news != wait->seen;
}

void mailbox_wait(mailbox *box, const mail_wait *wait)
{
    for (;;) {
        news_wait news = {box->inbox, box->inbox->news};
        const size_t messages = mailbox_progress(box);
        if (wait->holds(wait->context))
            return;
        if (messages > 0)
            continue;
        if (wait->is_urgent)
            mailbox_flush_own(box);
        AWAITING(wait->kind, wait->describe, wait->context);
        wait_until(&box->inbox->changed, WAIT_ALL_CHANNELS, mailbox_has_news, &news);
    }
}
