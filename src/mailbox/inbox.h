/* A member's inbox, in its own global memory. For each member it has a ring, which carries a stream
 * of bytes from that member, and that member's credit for the stream the other way. Rings shrink as
 * teams grow, so an inbox has about 8 MiB at most, up to 2,048 members.
 *
 * A sender of the same host posts by writing there. Another host's sends the post to the owner's
 * next hop, whose handler does the same. The sender posts one at a time, and the network keeps
 * their order, so a ring has one writer. A post never waits: its sender has credit for it.
 *
 * A post stores `written`, sets the sender's `ready` bit and advances `news`. The owner reads
 * `news`, clears the bit and loads `written`. All are seq_cst, so it misses no post. */
#ifndef MAILBOX_INBOX_H
#define MAILBOX_INBOX_H

#include "base/wait.h"
#include "mailbox/frame.h"
#include "net/net.h"

#include <stdalign.h>

/* Positions in a stream only grow, and are multiples of FRAME_ALIGNMENT.
 *
 *     consumed <= written <= consumed + ring_size */
typedef struct inbox_link {
    alignas(CACHE_LINE) _Atomic uint64_t written; /* releases the ring's bytes */
    _Atomic uint64_t consumed;                    /* by the owner; releases the room */
    _Atomic uint64_t credit; /* that member's `consumed` of the owner's stream, and these: */
} inbox_link;

enum { CREDIT_CONGESTED = 1, CREDIT_EXITING = 2 }; /* see flow.h */

typedef struct inbox {
    uint64_t signature;
    uint32_t members, ring_size;
    alignas(CACHE_LINE) _Atomic uint64_t news; /* counts whatever might end the owner's waits */
    wait_event changed;                        /* for that */
    inbox_link links[];                        /* then the ready bits, and the rings */
} inbox;

size_t inbox_size(size_t members, size_t ring_size);

/* For zeroed memory of that size. */
void inbox_init(inbox *self, size_t members, size_t ring_size);

static inline size_t inbox_ready_words(size_t members)
{
    return (members + 63) / 64;
}

/* A bit for each member, set if its ring may have more. */
static inline _Atomic uint64_t *inbox_ready(inbox *self)
{
    return (_Atomic uint64_t *)(self->links + self->members);
}

char *inbox_ring(inbox *self, size_t member);

static inline void inbox_mark_ready(inbox *self, size_t member)
{
    atomic_fetch_or(&inbox_ready(self)[member / 64], UINT64_C(1) << member % 64);
}

static inline void inbox_notify(inbox *self)
{
    self->news++;
    wait_wake(&self->changed, WAIT_ALL_CHANNELS);
}

typedef struct inbox_address {
    upl_ptr global;
    inbox *near; /* NULL on another host */
} inbox_address;

/* More of a stream, perhaps nothing, and the latest credit. */
typedef struct mail_post {
    uint32_t source; /* a member */
    uint64_t credit;
    gather_list *data;
    size_t bytes;
} mail_post;

/* Between hosts, posts that share packets are buffered records. Others leave at once, as active
 * messages, which need no answer; but an empty post is always a record, so completing it completes
 * those before it. All of a stream's posts must be of one sort. */
void inbox_post(network *net, inbox_address to, const mail_post *post, bool shares_packets);

/* Before the network starts. */
void inboxes_register(network *net);

#endif
