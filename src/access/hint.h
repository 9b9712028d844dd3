/* What an inspector calls in a pass (inspect.h). Every pointer is a guess, which may be near, far
 * or bad. */
#ifndef ACCESS_HINT_H
#define ACCESS_HINT_H

#include "access/cache_store.h"

void hints_take_batch(read_cache *cache);
void hint_prefetch_range(read_cache *cache, upl_ptr from, size_t bytes);

/* Small ones are looked at in batches, with no branch on the host for the processor to mistake. */
ALWAYS_INLINE void hint_prefetch(uint64_t offset, uint32_t rank, size_t bytes)
{
    read_cache *cache = own_cache.active;
    const upl_ptr from = {offset, rank, 0};
    if (!cache || !cache->inspections.pass)
        return;
    inspections *self = &cache->inspections;
    if (!is_within_line(from, bytes)) {
        hint_prefetch_range(cache, from, bytes);
        return;
    }
    self->hints[self->hint_count] = (hint){offset, rank, (uint32_t)bytes};
    if (++self->hint_count == HINT_BATCH)
        hints_take_batch(cache);
}

/* Returns whether it could give the bytes with no wait. If not, it has asked for them. */
bool hint_peek(void *to, uint64_t offset, uint32_t rank, size_t bytes);

/* The same for private memory, which is there or never will be. */
static inline bool hint_peek_private(void *to, const void *from, size_t bytes)
{
    read_cache *cache = own_cache.active || !nest_is_open() ? own_cache.active : cache_activate();
    return readable_try_copy(cache ? &cache->inspections.pages : NULL, to, from, bytes);
}

/* Whether the pass has been stopped. */
static inline bool hints_are_enough(void)
{
    return !own_cache.active || !own_cache.active->inspections.pass;
}

/* For inspect.c: a pass has ended; and the nest goes on after the last. */
void hints_end_pass(read_cache *cache);
void hints_begin_use(read_cache *cache);

/* For the cache, as the nest's hits go by. */
void hints_prefetch_near(read_cache *cache);

#endif
