/* A mirror is a thread's copy of the far parts of an object, which a view (array_view.h) reads with
 * no check. It is an overlay of the read cache (cache.h), so it lasts until the thread's outermost
 * nest closes, and it is the thread's one copy of those bytes.
 *
 * A view may be in use at any moment, so a part that has been copied never moves and is never
 * invalid. The thread's writes go through to it, and what changes otherwise is fetched again. All
 * of it is, now and then, so that a loop that polls ends.
 *
 * Everything here is for the calling thread, within a nest. */
#ifndef ACCESS_MIRROR_H
#define ACCESS_MIRROR_H

#include "access/object.h"
#include "base/numbers.h"

/* A copy's address is congruent to its offset, modulo this. */
enum { MIRROR_ALIGNMENT = CACHE_LINE };

/* Some of an object's parts: one rank's, by its number, or all. */
typedef uint32_t part_set;
#define ALL_PARTS UINT32_MAX

typedef struct mirror {
    heap_object of;
    bool is_known;     /* if not, `of` is one byte whose object was sought in vain */
    bool is_whole;     /* every part is copied, or near */
    uintptr_t *biases; /* by rank: address - offset, or 0; NULL until a part is copied */
    uint64_t refresh_at;
    uint64_t spent; /* by the cache on missing it; see mirror_policy.c */

    uint64_t *by_fraction; /* the views' tables, or NULL */
    struct round_table *by_block;
} mirror;

/* What has happened to the mirrors in this nest. */
typedef struct mirror_totals {
    uint64_t reads;   /* that the cache passed on */
    uint64_t reloads; /* each was a round trip, for a change that was no plain write */
} mirror_totals;

enum { MOST_MIRRORS = 64, MIRROR_USES_PER_CLOCK = 64 };

typedef struct mirror_set {
    uint64_t nest; /* the serial number of the one that the rest is of */
    mirror_totals totals;
    unsigned uses;
    uint64_t served_at; /* see mirror_policy.c */
    struct chunk *chunks;
    size_t count;
    mirror mirrors[MOST_MIRRORS];
} mirror_set;

extern UPL_IMPL_THREAD_LOCAL mirror_set *own_mirrors;

/* Comes before the rest. Returns NULL if no nest is open, or memory is short. */
const mirror_totals *mirrors_begin(void);

/* The mirror, perhaps with no parts, of the object that the pointer leads into; or NULL. */
mirror *mirror_holding(upl_ptr pointer);

/* Makes one, with no parts. Unless `found` is known, it only records that. NULL if there are too
 * many, which the second function foretells. */
mirror *mirror_add(upl_ptr pointer, heap_object found);
bool mirrors_are_full(void);

static inline bool mirror_has(const mirror *self, part_set parts)
{
    return self->is_whole || (parts != ALL_PARTS && self->biases && self->biases[parts] != 0);
}

/* How many far parts of that set there are. */
size_t far_part_count(part_set parts);

/* Copies those that it lacks. Returns false, with no effect on its readers, if memory is short. */
bool mirror_fetch(mirror *self, part_set parts);

/* Adds the mirror of an object, and fetches its parts, in the one round trip that finds out whether
 * the pointer still leads into it. If not, the result is the right object's, with no parts. */
mirror *mirror_add_guess(upl_ptr pointer, heap_object guess, part_set parts);

/* Call this whenever mirrors are about to be used. It fetches those again that are old. */
void mirrors_keep_fresh(void);

/* These fetch again all of them, or those that are old, for a thread whose cache has the overlay.
 */
void mirrors_refresh(void);
void mirrors_refresh_old(void);

typedef enum mirror_answer { MIRROR_HAS, MIRROR_LACKS, MIRROR_ASK_OVERLAY } mirror_answer;

/* For the same: the commonest case of the overlay's read. `size` is a constant. */
ALWAYS_INLINE mirror_answer mirror_hit(void *to, upl_ptr from, size_t size)
{
    mirror_set *set = own_mirrors;
    if (from.rank >= (uint32_t)this_job.ranks || !map_is_remote(&this_job.map, from.rank))
        return MIRROR_LACKS;
    for (const mirror *each = set->mirrors; each < set->mirrors + set->count; each++) {
        if (from.offset - each->of.begin >= each->of.end - each->of.begin || !each->biases ||
            each->biases[from.rank] == 0)
            continue;
        if (each->of.end - from.offset < size || (set->uses + 1) % MIRROR_USES_PER_CLOCK == 0)
            return MIRROR_ASK_OVERLAY;
        set->uses++;
        set->totals.reads++;
        __builtin_memcpy(to, (const char *)(each->biases[from.rank] + from.offset), size);
        return MIRROR_HAS;
    }
    return MIRROR_LACKS;
}

/* Memory, aligned to MIRROR_ALIGNMENT, that lasts as the mirrors do; or NULL. */
void *mirror_take(size_t bytes);

#endif
