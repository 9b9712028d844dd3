/* The inline half of sending mail. src/mailbox/outbox.h has the protocol. */
#ifndef UPLAND_IMPL_OUTBOX_H
#define UPLAND_IMPL_OUTBOX_H

#include <upland/impl/compiler.h>

UPL_IMPL_BEGIN

enum { UPL_IMPL_MAILBOXES = 64 };

/* The free part of a thread's buffer for one owner. Messages fill it upwards. If they vary, their
 * sizes fill it downwards, as uint16_t. It always has room for one that may be sent inline. */
typedef struct upl_impl_lane {
    char *next, *end;
} upl_impl_lane;

/* A thread's lanes for one mailbox. Zeroed, it passes every send on to the library. */
typedef struct upl_impl_outbox {
    uint64_t key;
    upl_impl_lane *lanes; /* by member */
    size_t members;
    size_t fixed_size;    /* or 0 */
    size_t varying_bound; /* varying messages below this size may be sent inline */
    size_t mask;          /* their alignment less 1 */
    size_t least_room;    /* a send that leaves less tells the library */
    size_t padding;
} upl_impl_outbox;

/* The calling thread's, by a key's remainder. */
extern UPL_IMPL_THREAD_LOCAL upl_impl_outbox *upl_impl_outboxes;

void upl_impl_mail_send(uint64_t key, int rank, const void *message, size_t size);
void *upl_impl_mail_reserve(uint64_t key, int rank, size_t most);
void upl_impl_mail_commit(uint64_t key, int rank, size_t size);
void upl_impl_mail_appended(uint64_t key, int rank);

UPL_IMPL_HELPER upl_impl_outbox *upl_impl_outbox_of(uint64_t key)
{
    return &upl_impl_outboxes[key % UPL_IMPL_MAILBOXES];
}

UPL_IMPL_HELPER bool upl_impl_outbox_serves(const upl_impl_outbox *out, uint64_t key, int rank)
{
    return out->key == key && (unsigned)rank < out->members;
}

/* These two publish the message at `lane->next`, and return the room that is left. */
UPL_IMPL_HELPER size_t upl_impl_lane_add_fixed(upl_impl_lane *lane, char *at, size_t size)
{
    __atomic_store_n(&lane->next, at + size, __ATOMIC_RELEASE);
    return (size_t)(lane->end - (at + size));
}

UPL_IMPL_HELPER size_t upl_impl_lane_add_varying(upl_impl_lane *lane, size_t size, size_t mask)
{
    const uint16_t narrow = (uint16_t)size;
    char *next = lane->next + ((size + mask) & ~mask), *end = lane->end - sizeof narrow;
    __builtin_memcpy(end, &narrow, sizeof narrow);
    lane->next = next;
    __atomic_store_n(&lane->end, end, __ATOMIC_RELEASE);
    return (size_t)(end - next);
}

/* The fence orders the store that published a message before the load of `least_room`. The timer
 * pays for it (base/fence.h). */
UPL_IMPL_HELPER bool upl_impl_outbox_must_tell(const upl_impl_outbox *out, size_t room)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return room < __atomic_load_n(&out->least_room, __ATOMIC_RELAXED);
}

UPL_IMPL_HELPER void upl_impl_mail_check_room(const upl_impl_outbox *out, uint64_t key, int rank,
                                              size_t room)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_outbox_must_tell(out, room)))
        upl_impl_mail_appended(key, rank);
}

UPL_IMPL_END

#endif
