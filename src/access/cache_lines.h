/* The read cache's storage: lines of other hosts' memory, in a hash table with linear probing.
 * Lines are added one by one and removed all together, so none is ever displaced before its use.
 * Zeroed, it is empty. */
#ifndef ACCESS_CACHE_LINES_H
#define ACCESS_CACHE_LINES_H

#include "base/numbers.h"

#include <upland/pointer.h>

#include <stdalign.h>

enum {
    LINE_BYTES = 64,
    WORD_BYTES = 8,
    LINE_WORDS = LINE_BYTES / WORD_BYTES,
    ALL_WORDS = (1 << LINE_WORDS) - 1,
    MOST_LINES = UINT16_MAX,
    SLOT_BITS = 17,
    SLOTS = 1 << SLOT_BITS
};

typedef struct line_tag {
    uint64_t offset; /* of its first byte */
    uint64_t valid;  /* a bit for each byte */
    uint32_t rank;
    uint8_t asked;  /* a bit for each word that is on its way */
    bool has_pairs; /* each aligned 16 bytes, as of a stored pointer, were loaded as one */
    bool is_unread; /* a prefetch has asked for some of it, since it was last read */
} line_tag;

/* Lines are numbered from 1 to `count`. Number 0 stands for none: it has no valid byte. */
typedef struct line_table {
    size_t count;
    uint16_t slots[SLOTS];
    line_tag tags[1 + MOST_LINES];
    alignas(LINE_BYTES) char bytes[1 + MOST_LINES][LINE_BYTES];
} line_table;

static inline size_t place_in_line(upl_ptr at)
{
    return at.offset % LINE_BYTES;
}

/* The bits of `bytes`, not 0, from `place`, which end within the line. */
static inline uint64_t line_mask(size_t place, size_t bytes)
{
    return UINT64_MAX >> (LINE_BYTES - bytes) % LINE_BYTES << place;
}

static inline size_t line_home(uint64_t offset, uint32_t rank)
{
    return (offset / LINE_BYTES + ((uint64_t)rank << 36)) * HASH_MULTIPLIER >> (64 - SLOT_BITS);
}

/* The slot that has the line of this byte, or the empty one that would. */
static inline uint16_t *line_slot(line_table *self, upl_ptr at)
{
    const uint64_t offset = round_down(at.offset, LINE_BYTES);
    for (size_t slot = line_home(offset, at.rank);; slot = (slot + 1) % SLOTS) {
        const line_tag *tag = &self->tags[self->slots[slot]];
        if (self->slots[slot] == 0 || (tag->offset == offset && tag->rank == at.rank))
            return &self->slots[slot];
    }
}

/* `slot` is empty, and there is room. */
static inline void line_add(line_table *self, uint16_t *slot, upl_ptr at)
{
    *slot = (uint16_t)++self->count;
    self->tags[*slot] = (line_tag){round_down(at.offset, LINE_BYTES), .rank = at.rank};
}

/* Each line lies in the run of full slots that follows its home. */
static inline void lines_clear(line_table *self)
{
    if (self->count > SLOTS / 64) {
        __builtin_memset(self->slots, 0, sizeof self->slots);
        self->count = 0;
    }
    for (; self->count > 0; self->count--) {
        const line_tag *tag = &self->tags[self->count];
        for (size_t slot = line_home(tag->offset, tag->rank); self->slots[slot] != 0;
             slot = (slot + 1) % SLOTS)
            self->slots[slot] = 0;
    }
}

#endif
