/* A rank's part of an allocation: backing it, zeroing it, and giving its memory back.
 *
 * Rank 0's host knows the symmetric heap's holes, and punches them on all its ranks. Other hosts do
 * not, so there each allocation sees to its own range and to nothing else. */
#include "global/heap.h"

#include "base/status.h"
#include "global/control.h"
#include "job/segment.h"

#include <string.h>

static bool knows_holes(zone_id zone)
{
    return zone == ZONE_OWN || map.host == 0;
}

static void zero_around(char *base, span whole, span already_zero)
{
    uint64_t begin = smaller(whole.end, larger(whole.begin, already_zero.begin));
    uint64_t end = smaller(whole.end, larger(begin, already_zero.end));
    memset(base + whole.begin, 0, begin - whole.begin);
    memset(base + end, 0, whole.end - end);
}

/* Returns the span that it released: the huge pages that lie wholly within. */
static span release_within(char *base, span range)
{
    span inner = {round_up(range.begin, SEGMENT_HUGE_PAGE),
                  round_down(range.end, SEGMENT_HUGE_PAGE)};
    if (inner.begin >= inner.end)
        return (span){0, 0};
    segment_release(base + inner.begin, inner.end - inner.begin);
    return inner;
}

static upl_status prepare_afar(const char *call, uint32_t rank, span whole, uint64_t reach)
{
    span backed = {round_down(whole.begin, SEGMENT_PAGE), round_up(reach, SEGMENT_PAGE)};
    _Atomic uint64_t *extent = &control->symmetric_heap.extent;
    for (uint64_t seen = *extent;
         seen < backed.end && !atomic_compare_exchange_weak(extent, &seen, backed.end);) {}
    TRY(window_catch_up(call, rank, ZONE_SYMMETRIC));
    char *base = window_base(rank, ZONE_SYMMETRIC);
    span zeroed = release_within(base, whole);
    TRY(segment_back(call, base + backed.begin, backed.end - backed.begin));
    zero_around(base, whole, zeroed);
    return UPL_OK;
}

upl_status heap_prepare(const char *call, const grant *taken, uint32_t rank)
{
    zone_id zone = zone_of(taken->memory);
    span whole = {position_of(taken->memory), position_of(taken->memory) + taken->bytes};
    uint64_t reach = larger(whole.end, taken->fresh.end);
    if (whole.end < whole.begin || taken->fresh.end < taken->fresh.begin ||
        reach > (knows_holes(zone) ? heap_extent(rank, zone) : window_zone_size))
        return status_fail(UPL_ERR_ARGUMENT, "%s: the range is malformed", call);
    if (!knows_holes(zone))
        return prepare_afar(call, rank, whole, reach);

    char *base = window_base(rank, zone);
    TRY(window_catch_up(call, rank, zone));
    if (rank != taken->memory.rank && taken->fresh.begin < taken->fresh.end)
        TRY(segment_back(call, base + taken->fresh.begin, taken->fresh.end - taken->fresh.begin));
    zero_around(base, whole, taken->fresh);
    return UPL_OK;
}

upl_status heap_discard(const char *call, upl_ptr part, uint64_t bytes)
{
    zone_id zone = zone_of(part);
    if (knows_holes(zone) ||
        bytes > window_zone_size - smaller(position_of(part), window_zone_size))
        return status_fail(UPL_ERR_ARGUMENT, "%s: the range is malformed", call);
    release_within(window_base(part.rank, zone),
                   (span){position_of(part), position_of(part) + bytes});
    return UPL_OK;
}
