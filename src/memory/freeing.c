/* Freeing blocks (free_list.h), and opening holes in them. */
#include "memory/heap_internal.h"

#include "base/status.h"
#include "memory/types.h"

/* A free block keeps this much memory, summed over a host's ranks, for the next allocation. */
#define RETAINED (32 * MIB)

/* Holes */

void heap_release(const heap *h, span range)
{
    const job_state *job = h->memory->job;
    uint64_t end = smaller(range.end, heap_extent(h->memory, h->home, h->zone));
    int first = map_local_rank(&job->map, h->home);
    for (int local = first; range.begin < end && local < first + (int)h->width; local++) {
        const char *base =
            window_base(h->memory, (uint32_t)map_job_rank(&job->map, local), h->zone);
        segment_release(&job->segment, base + range.begin, end - range.begin);
    }
}

/* The hole of a free block at `place`, whose parts had the holes `low` and `high`. */
static span widen_hole(const heap *h, span place, span low, span high)
{
    span widest = {round_up(place.begin + sizeof(block), SEGMENT_HUGE_PAGE),
                   place.end == h->limit ? h->room
                                         : round_down(place.end - HEADER, SEGMENT_HUGE_PAGE)};
    span hole = span_hull(low, high);
    uint64_t copies = copies_of(h);
    uint64_t retained = span_length(place) - span_length(hole);
    uint64_t most = RETAINED + h->state->reused;
    bool retains_much =
        retained * copies > most && retained - most / copies > growth_at(h, place.begin + retained);
    return retains_much && widest.begin < widest.end ? span_hull(hole, widest) : hole;
}

upl_status heap_punch(const job_memory *memory, span hole)
{
    const job_map *map = &memory->job->map;
    if (map->host == 0)
        return status_fail(UPL_ERR_ARGUMENT, "its hole is malformed: this is rank 0's host");
    const heap h = heap_of(memory, "upl_free", (uint32_t)map_job_rank(map, 0), ZONE_SYMMETRIC);
    if (has_card(&h))
        return registrar_punch(memory, h.home, h.zone, hole);
    heap_release(&h, hole);
    return UPL_OK;
}

upl_status heap_end_punching(const job_memory *memory)
{
    if (memory->control->symmetric.punches == 0)
        return status_fail(UPL_ERR_ARGUMENT, "its free is malformed: no hole is being punched");
    memory->control->symmetric.punches--;
    return UPL_OK;
}

/* Freeing */

/* Joins the block with its free neighbours. Returns the hole that it opened, if any, which
 * is punched unless a card has it pinned. */
static span coalesce(const heap *h, uint64_t position)
{
    span place = {position, position + block_at(h, position)->size};
    span low = {0}, high = {0};
    /* So that a second free is recognised. */
    block_mark(h, position, span_length(place), BLOCK_FREE, NO_TEAM_TAG);
    if (block_at(h, position)->follows_free) {
        place.begin -= *block_size_before(h, position);
        low = free_list_remove(h, place.begin).hole;
    }
    if (place.end != h->limit && !block_is(h, place.end, BLOCK_USED)) {
        block next = free_list_remove(h, place.end);
        place.end += next.size;
        high = next.hole;
    }
    span hole = widen_hole(h, place, low, high);
    span punched = span_length(hole) > span_length(low) + span_length(high) ? hole : (span){0, 0};
    if (!has_card(h))
        heap_release(h, punched);
    free_list_add(h, place, hole);
    return punched;
}

static upl_status refuse_as_unknown(const char *call, upl_ptr start)
{
    return status_fail(
        UPL_ERR_ARGUMENT,
        "%s: %s is not the start of a live allocation; look for a double free, a pointer "
        "that was moved, or a write just before it",
        call, pointer_phrase(start).text);
}

static upl_status refuse_tag(const char *call, upl_ptr start, heap_tag own, heap_tag given)
{
    if (own == NO_TEAM_TAG)
        return status_fail(UPL_ERR_ARGUMENT,
                           "%s: %s is not from upl_team_alloc; use upl_free or upl_free_all", call,
                           pointer_phrase(start).text);
    return status_fail(UPL_ERR_ARGUMENT,
                       "%s: %s is %s team's allocation; free it with upl_team_dealloc, on the team "
                       "that made it",
                       call, pointer_phrase(start).text, given == NO_TEAM_TAG ? "a" : "another");
}

static upl_status check_used(const heap *h, upl_ptr start, heap_tag tag)
{
    uint64_t position = position_of(start) - HEADER;
    TRY(window_catch_up(h->memory, h->call, h->home, h->zone));
    if (block_is(h, position, BLOCK_USED)) {
        heap_tag own = block_at(h, position)->tag;
        return own == tag ? UPL_OK : refuse_tag(h->call, start, own, tag);
    }
    if (!block_is(h, position, BLOCK_FREE))
        return refuse_as_unknown(h->call, start);
    return status_fail(UPL_ERR_ARGUMENT, "%s: double free of %s; free an allocation once%s",
                       h->call, pointer_phrase(start).text,
                       tag == NO_TEAM_TAG ? ", from one rank or with upl_free_all" : "");
}

/* On success, the block's heap is locked. */
static inline upl_status find_used(const job_memory *memory, const char *call, upl_ptr start,
                                   heap_tag tag, heap *h)
{
    if (zone_of(start) == ZONE_SYMMETRIC && tag != NO_TEAM_TAG)
        return refuse_tag(call, start, NO_TEAM_TAG, tag);
    TRY(window_locate(call, start, 1, 1, &(void *){NULL}));
    if (zone_of(start) == ZONE_SYMMETRIC && start.rank != 0)
        return refuse_as_unknown(call, start);
    *h = lock_heap(memory, call, start.rank, zone_of(start));
    upl_status status = check_used(h, start, tag);
    if (status != UPL_OK)
        ticket_release(&h->state->lock);
    return status;
}

upl_status heap_check_free(const job_memory *memory, const char *call, upl_ptr start, heap_tag tag)
{
    heap h = {0};
    TRY(find_used(memory, call, start, tag, &h));
    ticket_release(&h.state->lock);
    return UPL_OK;
}

upl_status heap_free(const job_memory *memory, const char *call, upl_ptr start, heap_tag tag,
                     span *hole)
{
    heap h = {0};
    TRY(find_used(memory, call, start, tag, &h));
    span punched = coalesce(&h, position_of(start) - HEADER);
    *hole = spans_hosts(&h) || has_card(&h) ? punched : (span){0, 0};
    if (span_length(*hole) > 0)
        h.state->punches++;
    ticket_release(&h.state->lock);
    return UPL_OK;
}
