#include "access/hint.h"

static void stop_pass(inspections *self)
{
    if (!self->pass)
        return;
    self->work += (uint64_t)(PASS_FUEL - self->pass->fuel);
    self->pass->fuel = 0;
    self->pass = NULL;
}

/* Accounts for far calls, which made so many requests or missed peeks. */
static inline void charge(inspections *self, size_t calls, size_t news)
{
    self->calls += (long)calls;
    self->near_run = calls > 0 ? 0 : self->near_run;
    self->room -= (long)news;
    self->idle -= (long)calls;
    if (news > 0 && self->idle < PASS_IDLE_CALLS)
        self->idle = PASS_IDLE_CALLS;
    if (UPL_IMPL_UNLIKELY(self->room <= 0 || self->idle <= 0))
        stop_pass(self);
}

static void charge_near(inspections *self, size_t hints)
{
    if ((self->near_run += (long)hints) >= PASS_NEAR_RUN)
        stop_pass(self);
}

/* Prefetches */

void hints_take_batch(read_cache *cache)
{
    inspections *self = &cache->inspections;
    const int *local_ranks = this_job.map.local_ranks;
    const uint32_t last_rank =
        (uint32_t)smaller((uint64_t)upl_impl_job.ranks, UPL_IMPL_WINDOW_RANKS) - 1;
    const uint64_t zone_size = this_job.memory->zone_size;
    const size_t count = self->hint_count, requests_before = cache->fetches.count;
    size_t far_count = 0, near_count = smaller(self->near_count, MOST_NEAR_HINTS);
    self->hint_count = 0;
    for (size_t i = 0; i < count; i++) {
        const hint each = self->hints[i];
        const upl_ptr at = {each.offset, each.rank, 0};
        if (UPL_IMPL_UNLIKELY(at.rank > last_rank || position_of(at) >= zone_size))
            continue;
        const bool is_far = local_ranks[at.rank] <= ELSEWHERE;
        self->near[near_count] =
            (const void *)(upl_impl_windows->bias[upl_impl_window_of(at.offset, at.rank)] +
                           at.offset);
        self->hints[far_count] = each;
        near_count += !is_far;
        far_count += is_far;
    }
    self->near_count = near_count;
    for (size_t i = 0; i < far_count; i++)
        __builtin_prefetch(
            &cache->lines.slots[line_home(self->hints[i].offset, self->hints[i].rank)]);
    for (const hint *each = self->hints; each < self->hints + far_count; each++) {
        const upl_ptr at = {each->offset, each->rank, 0};
        if (!cache_overlay_reads(NULL, at, each->bytes))
            cache_want(cache, at, each->bytes);
    }
    charge(self, far_count, cache->fetches.count - requests_before);
    if (far_count == 0)
        charge_near(self, count);
}

void hint_prefetch_range(read_cache *cache, upl_ptr from, size_t bytes)
{
    const size_t requests_before = cache->fetches.count;
    if (!window_is_remote(from, 1)) {
        charge_near(&cache->inspections, 1);
        return;
    }
    cache_prefetch(from, bytes);
    charge(&cache->inspections, 1, cache->fetches.count - requests_before);
}

void hints_end_pass(read_cache *cache)
{
    hints_take_batch(cache);
    stop_pass(&cache->inspections);
}

/* Near hints. The nest branches on the host, so the processor cannot overlap its misses on this
 * one. They are prefetched in bursts instead, shortly before their use, while the TLB still has
 * them. How far the nest has come is judged by its far reads. */

void hints_begin_use(read_cache *cache)
{
    cache->inspections.hits_before = cache->hits;
}

void hints_prefetch_near(read_cache *cache)
{
    enum { LEAD = 64 };
    inspections *self = &cache->inspections;
    if (self->near_done >= self->near_count || self->pass)
        return;
    const uint64_t hits = cache->hits - self->hits_before + (uint64_t)cache->life.period + LEAD;
    const size_t due =
        smaller(hits * self->near_count / larger((uint64_t)self->calls, 1), self->near_count);
    for (; self->near_done < due; self->near_done++)
        __builtin_prefetch(self->near[self->near_done]);
}

/* Peeks */

static bool peek_near(void *to, upl_ptr from, size_t bytes)
{
    void *here;
    if (bytes > WORD_BYTES || (bytes & (bytes - 1)) != 0 || !window_has_word(from, bytes, &here))
        here = window_find(from, bytes);
    if (here)
        readable_copy(to, here, bytes);
    return here != NULL;
}

static inline bool peek_far(read_cache *cache, void *to, upl_ptr from, size_t bytes)
{
    if (cache_overlay_reads(to, from, bytes))
        return true;
    if (is_within_line(from, bytes)) {
        const size_t line = cache_want(cache, from, bytes);
        if (line != 0)
            copy_small(to, cache->lines.bytes[line] + place_in_line(from), bytes);
        return line != 0;
    }
    if (cache_peek(cache, to, from, bytes))
        return true;
    cache_prefetch(from, bytes);
    return false;
}

/* What a late miss hides is left to the next inspection. */
bool hint_peek(void *to, uint64_t offset, uint32_t rank, size_t bytes)
{
    const upl_ptr from = {offset, rank, 0};
    if (!window_is_remote(from, 1))
        return peek_near(to, from, bytes);
    if (hints_are_enough())
        return false;
    inspections *self = &own_cache.active->inspections;
    const bool is_there = peek_far(own_cache.active, to, from, bytes);
    self->goes_deeper |= !is_there && self->room > PASS_ROOM - PASS_ROOM / 4;
    charge(self, 1, !is_there);
    return is_there;
}
