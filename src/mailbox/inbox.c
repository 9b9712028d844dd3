/*     RECORD_MAIL  for an inbox: the source member << 32 | bytes, the credit; then those bytes */
#include "mailbox/inbox.h"

#include "base/status.h"
#include "memory/window.h"
#include "net/source.h"

enum { RECORD_ARGUMENTS = 2, RECORD_PAYLOAD = 16 * 1024 };

#define INBOX_SIGNATURE UINT64_C(0x786f626e69207075)

static size_t rings_offset(size_t members)
{
    return sizeof(inbox) + members * sizeof(inbox_link) +
           round_up(inbox_ready_words(members) * sizeof(uint64_t), CACHE_LINE);
}

size_t inbox_size(size_t members, size_t ring_size)
{
    return rings_offset(members) + members * ring_size;
}

void inbox_init(inbox *self, size_t members, size_t ring_size)
{
    self->signature = INBOX_SIGNATURE;
    self->members = (uint32_t)members;
    self->ring_size = (uint32_t)ring_size;
}

char *inbox_ring(inbox *self, size_t member)
{
    return (char *)self + rings_offset(self->members) + member * self->ring_size;
}

static void accept(inbox *self, const mail_post *post)
{
    inbox_link *link = &self->links[post->source];
    link->credit = post->credit;
    if (post->bytes > 0) {
        char *ring = inbox_ring(self, post->source);
        const uint64_t written = link->written, at = written & (self->ring_size - 1);
        const size_t before_wrap = smaller(post->bytes, self->ring_size - at);
        gather_take(post->data, ring + at, before_wrap);
        gather_take(post->data, ring, post->bytes - before_wrap);
        link->written = written + post->bytes;
        inbox_mark_ready(self, post->source);
    }
    inbox_notify(self);
}

void inbox_post(network *net, inbox_address to, const mail_post *post, net_urgency urgency)
{
    if (to.near) {
        accept(to.near, post);
        return;
    }
    const int rank = (int)to.global.rank;
    size_t left = post->bytes;
    do {
        const size_t bytes = smaller(left, RECORD_PAYLOAD);
        uint64_t *words =
            net_push(net, rank, 1 + RECORD_ARGUMENTS + bytes / sizeof *words, (net_results){0});
        words[0] = record_head(RECORD_MAIL, to.global);
        words[1] = (uint64_t)post->source << 32 | bytes;
        words[2] = post->credit;
        gather_take(post->data, words + 1 + RECORD_ARGUMENTS, bytes);
        left -= bytes;
        net_commit(net, rank, left > 0 ? NET_BUFFER : urgency);
    } while (left > 0);
}

static upl_status measure_mail(net_record *request)
{
    const uint32_t bytes = (uint32_t)request->arguments[0];
    if (bytes > RECORD_PAYLOAD || bytes % FRAME_ALIGNMENT != 0)
        return record_refuse(request, "has mail of an impossible length");
    request->shape.words += bytes / sizeof(uint64_t);
    return UPL_OK;
}

static upl_status locate(const net_record *request, inbox **found)
{
    void *address = NULL;
    TRY(window_locate("its mail", request->at, sizeof(inbox), alignof(inbox), &address));
    inbox *self = *found = address;
    if (self->signature != INBOX_SIGNATURE || self->members > (uint32_t)upl_impl_job.ranks ||
        __builtin_popcount(self->ring_size) != 1)
        return record_refuse(request, "is mail for no mailbox");
    return window_locate("its mail", request->at, inbox_size(self->members, self->ring_size), 1,
                         &address);
}

/* The owner checks the frames. */
static upl_status handle_mail(void *unused, const net_record *request)
{
    (void)unused;
    inbox *self;
    TRY(locate(request, &self));
    const uint32_t source = (uint32_t)(request->arguments[0] >> 32);
    const size_t bytes = (uint32_t)request->arguments[0];
    if (source >= self->members)
        return record_refuse(request, "is mail from no member");
    const inbox_link *link = &self->links[source];
    if (bytes > self->ring_size ||
        link->written - link->consumed > (uint64_t)self->ring_size - bytes)
        return record_refuse(request, "is mail beyond its sender's credit");
    gather_list data = {{{request->arguments + RECORD_ARGUMENTS, bytes}}};
    accept(self, &(mail_post){source, request->arguments[1], &data, bytes});
    return UPL_OK;
}

void inboxes_register(network *net)
{
    net_register_record(
        net, RECORD_MAIL,
        (record_handler){handle_mail, .shape.words = RECORD_ARGUMENTS, .measure = measure_mail});
}
