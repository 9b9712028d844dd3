#include "access/inspect.h"

#include "access/cache_store.h"
#include "access/pipeline.h"
#include "access/tracer.h"
#include "base/clock.h"

/* A pass ends when it has used its fuel, or its room, or has long asked for nothing new. What one
 * inspection brings then fits in the processor's cache, and hides many round trips. */
enum { FUEL = 1 << 16, ROOM = 4096, IDLE_CALLS = 4096, MOST_PASSES = 4 };

enum { WORK_PER_TRIP = 2048 /* iterations and calls */, MOST_PATIENCE = 16 };

void inspections_reset(inspections *self)
{
    memset(self, 0, offsetof(inspections, pages));
}

/* Whether to inspect */

static inspection_mark mark_of(const read_cache *cache)
{
    return (inspection_mark){cache->totals.requests, cache->useful_lines, cache->misses,
                             cache->times_emptied};
}

/* A miss may be the end of what the last inspection brought, or a read that none can foresee. If
 * that one paid for itself and has been used up, the next is due at once. Otherwise it waits until
 * misses have cost as much as it will, and twice as long after each that did not pay. */
static bool is_worth_inspecting(const read_cache *cache, inspection_record *latest)
{
    const inspection_mark now = mark_of(cache);
    const uint64_t misses = now.misses - latest->end.misses;
    const uint64_t used = smaller(now.useful_lines - latest->end.useful_lines, latest->requests);
    const bool has_paid = used > latest->cost;
    const bool is_used_up =
        used >= latest->requests / 4 || now.times_emptied != latest->end.times_emptied;
    if (misses == 0 || misses < (!has_paid    ? latest->cost * latest->patience
                                 : is_used_up ? 0
                                              : latest->cost / 2))
        return false;
    latest->patience =
        has_paid ? 1 : (unsigned)smaller(2 * (uint64_t)latest->patience + 1, MOST_PATIENCE);
    return true;
}

/* Passes */

static bool begin_pass(inspections *self, inspector_pass *pass)
{
    *pass = (inspector_pass){FUEL, false, pass->number + 1};
    self->pass = pass;
    self->room = ROOM;
    self->earlier_calls = self->calls;
    self->idle = IDLE_CALLS + self->earlier_calls;
    self->calls = 0;
    self->goes_deeper = false;
    return true;
}

static void stop_pass(inspections *self)
{
    if (!self->pass)
        return;
    self->work += (uint64_t)(FUEL - self->pass->fuel);
    self->pass->fuel = 0;
    self->pass = NULL;
}

bool inspect_has_stopped(void)
{
    return !own_cache.active || !own_cache.active->inspections.pass;
}

static bool begin_inspection(read_cache *cache, inspector_pass *pass)
{
    inspections *self = &cache->inspections;
    cache_make_room(cache, (size_t)MOST_PASSES * ROOM);
    self->began = clock_now();
    self->requests_before = cache->totals.requests;
    self->work = 0;
    self->calls = 0;
    return begin_pass(self, pass);
}

static void end_inspection(read_cache *cache, inspection_record *record)
{
    const inspections *self = &cache->inspections;
    record->end = mark_of(cache);
    record->requests = cache->totals.requests - self->requests_before;
    record->cost = self->work / WORK_PER_TRIP;
    cache_note_fill(cache, self->began);
}

/* The passes that only prefetch. */
static bool next_hinting_pass(read_cache *cache, inspector_pass *pass, inspection_record *record)
{
    inspections *self = &cache->inspections;
    if (pass->number == 0)
        return is_worth_inspecting(cache, record) && begin_inspection(cache, pass);
    stop_pass(self);
    self->work += (uint64_t)self->calls + WORK_PER_TRIP;
    const bool repeats =
        self->goes_deeper && cache->fetches.count > 0 && pass->number < MOST_PASSES;
    TRACE_ROUND_TRIP(cache->fetches.count == 1);
    cache_settle(cache);
    if (repeats)
        return begin_pass(self, pass);
    end_inspection(cache, record);
    return false;
}

bool inspect_next_pass(inspector_pass *pass, unsigned long bit)
{
    read_cache *cache = own_cache.active;
    nests_due &= ~bit;
    if (pass->commits) {
        pipeline_end();
        return false;
    }
    if (!(own_nests.open & bit))
        return false;
    if (cache) {
        readable_forget(&cache->inspections.pages);
        if (next_hinting_pass(cache, pass, &cache->inspections.latest[__builtin_ctzl(bit)]))
            return true;
    }
    if (!pipeline_is_wanted(bit) || !nest_allows(NEST_PIPELINES) || !pipeline_begin(bit))
        return false;
    *pass = (inspector_pass){FUEL, true, pass->number + 1};
    return true;
}

/* Within a pass */

/* Accounts for a far call, which made so many requests or missed peeks. */
static inline void charge(read_cache *cache, size_t news)
{
    inspections *self = &cache->inspections;
    self->calls++;
    self->room -= (long)news;
    self->idle = news > 0 && self->idle < IDLE_CALLS ? IDLE_CALLS : self->idle - 1;
    if (UPL_IMPL_UNLIKELY(self->room <= 0 || self->idle <= 0))
        stop_pass(self);
}

static inline bool is_near(uint32_t rank)
{
    return rank < (uint32_t)upl_impl_job.ranks && !map_is_remote(&this_job.map, rank);
}

static inline bool is_simple(upl_ptr at, size_t bytes)
{
    return is_within_line(at, bytes) && !own_cache.overlay && window_is_remote(at, 1);
}

/* The nest cannot overlap its own misses in the processor's cache, since it branches on the host.
 */
void inspect_prefetch(uint64_t offset, uint32_t rank, size_t bytes)
{
    const upl_ptr at = {offset, rank, 0};
    read_cache *cache = own_cache.active;
    if (is_near(rank)) {
        const size_t window = upl_impl_window_of(offset, rank % UPL_IMPL_WINDOW_RANKS);
        __builtin_prefetch((const void *)(upl_impl_windows->bias[window] + offset), 0, 2);
    } else if (cache && cache->inspections.pass) {
        const size_t before = cache->fetches.count;
        if (is_simple(at, bytes))
            cache_want(cache, at, bytes);
        else
            cache_prefetch(at, bytes);
        charge(cache, cache->fetches.count - before);
    }
}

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
    if (is_simple(from, bytes)) {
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
bool inspect_peek(void *to, uint64_t offset, uint32_t rank, size_t bytes)
{
    const upl_ptr from = {offset, rank, 0};
    read_cache *cache = own_cache.active;
    if (is_near(rank))
        return peek_near(to, from, bytes);
    if (!cache || !cache->inspections.pass || !window_is_remote(from, 1))
        return false;
    const bool is_there = peek_far(cache, to, from, bytes);
    cache->inspections.goes_deeper |= !is_there && cache->inspections.room > ROOM - ROOM / 4;
    charge(cache, !is_there);
    return is_there;
}

bool inspect_peek_private(void *to, const void *from, size_t bytes)
{
    read_cache *cache = own_cache.active;
    return readable_try_copy(cache ? &cache->inspections.pages : NULL, to, from, bytes);
}
