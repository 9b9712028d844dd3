/* A thread's read cache of other hosts' memory, which lives while its outermost nest is open
 * (nest.h). Everything here is for the calling thread, and may be called outside a nest.
 *
 * One thread's accesses to one location stay in order, because the thread has at most one copy of
 * each byte, and all else that it does to far memory tells the cache:
 *
 *     cache_note_write    a write of known bytes
 *     cache_forget        any other change, once it has been issued
 *     cache_note_read     a read that goes round the cache
 *
 * The cache empties itself every so often, so that a loop that polls ends; and at any completing
 * call. */
#ifndef ACCESS_CACHE_H
#define ACCESS_CACHE_H

#include <upland/impl/compiler.h>
#include <upland/pointer.h>

/* Copies of far memory that are kept outside the cache. They take precedence over it. */
typedef struct cache_overlay {
    /* Returns false if it lacks the bytes. Of any one read, it has all or none. With no `to`,
     * it only answers. */
    bool (*read)(void *to, upl_ptr from, size_t bytes);
    /* These are given any far range, which may overlap the copies in part or not at all. */
    void (*write)(upl_ptr at, const void *from, size_t bytes);
    void (*forget)(upl_ptr at, size_t bytes);
} cache_overlay;

typedef struct cache_state {
    bool has_copies;              /* in the cache or its overlay, or on their way */
    struct read_cache *active;    /* NULL until the outermost nest first needs it */
    const cache_overlay *overlay; /* or NULL */
} cache_state;

extern UPL_IMPL_THREAD_LOCAL cache_state own_cache;

/* Coherence. These take any pointer, and ignore what is not far. */

void cache_note_write_slowly(upl_ptr at, const void *from, size_t bytes);
void cache_forget_slowly(upl_ptr at, size_t bytes);
void cache_note_read_slowly(upl_ptr at, size_t bytes);

static inline void cache_note_write(upl_ptr at, const void *from, size_t bytes)
{
    if (UPL_IMPL_UNLIKELY(own_cache.has_copies))
        cache_note_write_slowly(at, from, bytes);
}

/* It takes time in proportion to the smaller of the range and the cache's contents. */
static inline void cache_forget(upl_ptr at, size_t bytes)
{
    if (UPL_IMPL_UNLIKELY(own_cache.has_copies))
        cache_forget_slowly(at, bytes);
}

static inline void cache_note_read(upl_ptr at, size_t bytes)
{
    if (UPL_IMPL_UNLIKELY(own_cache.has_copies))
        cache_note_read_slowly(at, bytes);
}

static inline bool cache_overlay_reads(void *to, upl_ptr from, size_t bytes)
{
    return UPL_IMPL_UNLIKELY(own_cache.overlay) && own_cache.overlay->read(to, from, bytes);
}

/* For a nest that is open. The overlay keeps all that it gains until the outermost one closes. */
void cache_attach(const cache_overlay *overlay);

/* Drops every line, after waiting for any that are on their way. */
void cache_empty(void);

/* The outermost nest has closed. */
void cache_close(void);

/* Reading */

enum { CACHE_LARGEST_READ = 16 * 1024 };

/* A relaxed read that is complete on return. A miss makes the open nests' inspections due. It
 * returns false, and the caller must read as usual, if no nest is open, the pointer is near or bad,
 * the range is too large or memory is short. */
bool cache_read(void *to, upl_ptr from, size_t bytes);

/* The same, but it also returns false on a miss, which has no effect. */
bool cache_try_read(void *to, upl_ptr from, size_t bytes);

/* As that, for as many of `most` bytes as it holds from `from` on. Returns how many. */
size_t cache_read_held(void *to, upl_ptr from, size_t most);

/* A relaxed read of any host, in or out of a nest, that the program may never make. It never
 * faults: a bad pointer gives zeros. */
void cache_read_or_zero(void *to, upl_ptr from, size_t bytes);

/* Asks for bytes that will be read, at any pointer. The next miss waits for all that were asked
 * for, so several reads can share one round trip. */
void cache_prefetch(upl_ptr from, size_t bytes);

/* What the cache has done since the outermost nest was opened. */
typedef struct cache_totals {
    uint64_t trips;    /* waits for the network */
    uint64_t requests; /* words and lines */
    uint64_t bytes;
    uint64_t wait_ns;
} cache_totals;

cache_totals cache_count(void);

#endif
