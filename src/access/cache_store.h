/* The inside of a thread's read cache (cache.h), and its fast paths. */
#ifndef ACCESS_CACHE_STORE_H
#define ACCESS_CACHE_STORE_H

#include "access/cache.h"
#include "access/cache_ahead.h"
#include "access/cache_fetch.h"
#include "access/inspect.h"
#include "access/mirror_policy.h"

#include <string.h>

/* When the lines expire. Times are on the clock. */
typedef struct cache_life {
    uint64_t born;       /* when the first was fetched, or 0 if there is none */
    uint64_t fill_ns;    /* spent on fetching since then */
    uint64_t excused_ns; /* the part of that which does not count towards the cap */
    uint64_t fills;
    uint64_t driven;     /* when the network last was */
    uint64_t calm_since; /* no read has been seen to change since then */
    uint64_t checked;    /* when a hit last read the clock */
    int period;          /* the hits from that one to the next that does */
} cache_life;

/* Only its thread touches it, but for the answers in `fetches`. */
typedef struct read_cache {
    int countdown;         /* hits before the clock is read */
    uint64_t useful_lines; /* that were prefetched and then read */
    uint64_t hits;         /* as of the last reading of the clock */
    uint64_t misses;       /* that read-ahead did not expect */
    uint64_t times_emptied;
    cache_life life;
    cache_totals totals;
    miss_account account;
    read_ahead ahead;
    inspections inspections;
    fetch_queue fetches;
    line_table lines;
    fetch_list lists[];
} read_cache;

/* For a nest that is open. NULL if memory is short. */
read_cache *cache_activate(void);

/* Waits for what has been asked for, if anything has. */
void cache_settle(read_cache *self);

/* The time since then was spent on filling it. */
void cache_note_fill(read_cache *self, uint64_t since);

/* Makes ready for an inspection that may add so many lines. */
void cache_make_room(read_cache *self, size_t lines);

static inline bool is_pair(upl_ptr at, size_t bytes)
{
    return bytes == sizeof(upl_ptr) && at.offset % sizeof(upl_ptr) == 0;
}

static inline bool is_within_line(upl_ptr at, size_t bytes)
{
    return bytes - 1 < LINE_BYTES - place_in_line(at);
}

/* For bytes within one line. */
static inline bool line_holds(const line_tag *tag, upl_ptr at, size_t bytes)
{
    return (~tag->valid & line_mask(place_in_line(at), bytes)) == 0 &&
           (!is_pair(at, bytes) || tag->has_pairs);
}

static inline void copy_small(void *to, const void *from, size_t bytes)
{
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

static inline void cache_note_use(read_cache *self, line_tag *tag)
{
    self->useful_lines += tag->is_unread;
    tag->is_unread = false;
}

/* The commonest case of cache_read: an aligned word, whose `size` is a constant. If it returns
 * false, call that. `self` may be NULL, and must be if the overlay may have the word. */
ALWAYS_INLINE bool cache_hit(read_cache *self, void *to, upl_ptr from, size_t size)
{
    if (!self || from.offset % size != 0)
        return false;
    const size_t line = *line_slot(&self->lines, from), place = place_in_line(from);
    line_tag *tag = &self->lines.tags[line];
    if (UPL_IMPL_UNLIKELY((~tag->valid >> place & line_mask(0, size)) != 0 ||
                          (size == sizeof(upl_ptr) && !tag->has_pairs) || --self->countdown < 0))
        return false;
    cache_note_use(self, tag);
    memcpy(to, self->lines.bytes[line] + place, size);
    return true;
}

ALWAYS_INLINE bool cache_hit_if_word(read_cache *self, void *to, upl_ptr from, size_t bytes)
{
    return bytes == 8   ? cache_hit(self, to, from, 8)
           : bytes == 4 ? cache_hit(self, to, from, 4)
           : bytes == 1 ? cache_hit(self, to, from, 1)
           : bytes == 2 ? cache_hit(self, to, from, 2)
                        : bytes == 16 && cache_hit(self, to, from, 16);
}

/* The same, where there is an overlay. */
ALWAYS_INLINE bool cache_hit_beside_mirrors(void *to, upl_ptr from, size_t size)
{
    const mirror_answer answer = mirror_hit(to, from, size);
    return answer == MIRROR_HAS ||
           (answer == MIRROR_LACKS && cache_hit(own_cache.active, to, from, size));
}

static inline bool cache_is_full(const read_cache *self)
{
    return self->lines.count == MOST_LINES || self->fetches.count == MOST_REQUESTS;
}

/* Prefetches far bytes within one line, if there is room. Returns the line if it holds them now, or
 * else 0. The first word that is wanted from a line comes alone; a second brings the whole. */
ALWAYS_INLINE size_t cache_want(read_cache *self, upl_ptr at, size_t bytes)
{
    uint16_t *slot = line_slot(&self->lines, at);
    line_tag *tag = &self->lines.tags[*slot];
    const size_t word = place_in_line(at) / WORD_BYTES;
    const bool is_word = at.offset % WORD_BYTES + bytes <= WORD_BYTES, is_new = *slot == 0;
    if (!is_new && line_holds(tag, at, bytes))
        return *slot;
    if ((is_word ? tag->asked >> word & 1 : tag->asked == ALL_WORDS) || cache_is_full(self))
        return 0;
    if (is_new)
        line_add(&self->lines, slot, at);
    self->lines.tags[*slot].is_unread = true;
    if (is_new && is_word) {
        fetch_ask(&self->fetches, &self->lines, *slot, at, WORD_BYTES);
    } else {
        self->fetches.wants_pairs |= is_pair(at, bytes);
        fetch_ask(&self->fetches, &self->lines, *slot, at, LINE_BYTES);
    }
    return 0;
}

/* Copies far bytes if it has them all, and neither asks nor expires. */
bool cache_peek(read_cache *self, void *to, upl_ptr from, size_t bytes);

#endif
