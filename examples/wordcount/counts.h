/* A map from strings to counts, spread over all ranks. A string's hash chooses its owner, which
 * keeps it in a plain C map. The others reach it through a mailbox: they send a string to count it,
 * and ask to read its count. */
#ifndef WORDCOUNT_COUNTS_H
#define WORDCOUNT_COUNTS_H

#include "map.h"

#include <upland/upland.h>

/* It must not move. */
typedef struct counts {
    upl_mailbox mailbox;
    map own;
} counts;

/* The message. */
typedef struct request {
    uint32_t hash;
    char key[];
} request;

/* Runs at the owner, never twice at once, so the map needs no lock. It is given many messages
 * together, and has their slots loaded ahead of time. */
static void counts_handle(void *own, const upl_mail *mail)
{
    upl_message message = upl_mail_first(mail);
    for (size_t i = 0; i < mail->count; i++, message = upl_mail_next(mail, message))
        map_prefetch(own, ((const request *)message.data)->hash);

    uint64_t *replies = mail->replies;
    message = upl_mail_first(mail);
    for (size_t i = 0; i < mail->count; i++, message = upl_mail_next(mail, message)) {
        const request *r = message.data;
        const string key = {r->key, message.size - sizeof *r};
        if (replies)
            replies[i] = map_find(own, r->hash, key)->count;
        else
            map_increment(own, r->hash, key);
    }
}

/* Collective. */
static inline void counts_create(counts *c)
{
    c->own = map_create(MAP_FIRST_CAPACITY);
    const upl_mailbox_options options = {.handler = counts_handle,
                                         .context = &c->own,
                                         .size = UPL_MAILBOX_LARGEST,
                                         .is_varying = true,
                                         .alignment = _Alignof(request),
                                         .reply_size = sizeof(uint64_t)};
    upl_check(upl_mailbox_create(upl_team_world(), &options, &c->mailbox));
}

/* Collective. */
static inline void counts_destroy(counts *c)
{
    upl_mailbox_free(c->mailbox);
    map_destroy(&c->own);
}

static inline void request_fill(request *r, uint64_t hash, string key)
{
    r->hash = (uint32_t)hash;
    memcpy(r->key, key.bytes, key.size);
}

/* Adds 1 to the key's count, by the next upl_mailbox_quiet. */
static inline void counts_increment(counts *c, string key)
{
    const uint64_t hash = hash_of(key);
    const int owner = owner_of_hash(hash, upl_ranks());
    const size_t size = sizeof(request) + key.size;
    request_fill(upl_mailbox_reserve(c->mailbox, owner, size), hash, key);
    upl_mailbox_commit(c->mailbox, owner, size);
}

/* Waits for the owner, which answers during any call on the mailbox, such as upl_mailbox_quiet. For
 * many keys at once, use upl_mailbox_ask_nbi. */
static inline uint64_t counts_look_up(counts *c, string key)
{
    const uint64_t hash = hash_of(key);
    const size_t size = sizeof(request) + key.size;
    request *r = must_have(malloc(size));
    request_fill(r, hash, key);
    uint64_t count;
    upl_mailbox_ask(c->mailbox, owner_of_hash(hash, upl_ranks()), r, size, &count);
    free(r);
    return count;
}

#endif
