#include "access/inspect.h"

#include "access/cache_store.h"
#include "access/hint.h"
#include "access/pipeline.h"
#include "access/tracer.h"
#include "base/clock.h"

enum { MOST_PASSES = 4 };

enum { WORK_PER_TRIP = 2048 /* iterations and calls */, MOST_PATIENCE = 16 };

void inspections_reset(inspections *self)
{
    memset(self, 0, offsetof(inspections, hints));
    readable_forget(&self->pages);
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
    *pass = (inspector_pass){PASS_FUEL, false, pass->number + 1};
    self->pass = pass;
    self->room = PASS_ROOM;
    self->earlier_calls = self->calls;
    self->idle = PASS_IDLE_CALLS + self->earlier_calls;
    self->calls = self->near_run = 0;
    self->goes_deeper = false;
    self->near_count = self->near_done = 0;
    return true;
}

static bool begin_inspection(read_cache *cache, inspector_pass *pass)
{
    inspections *self = &cache->inspections;
    cache_make_room(cache, (size_t)MOST_PASSES * PASS_ROOM);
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
    hints_begin_use(cache);
}

/* The passes that only prefetch. */
static bool next_hinting_pass(read_cache *cache, inspector_pass *pass, inspection_record *record)
{
    inspections *self = &cache->inspections;
    if (pass->number == 0)
        return is_worth_inspecting(cache, record) && begin_inspection(cache, pass);
    hints_end_pass(cache);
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
    *pass = (inspector_pass){PASS_FUEL, true, pass->number + 1};
    return true;
}
