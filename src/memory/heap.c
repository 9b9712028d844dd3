/* Allocating blocks (free_list.h), and giving them memory. */
#include "memory/heap.h"

#include "base/status.h"
#include "memory/checker.h"
#include "memory/heap_internal.h"
#include "memory/types.h"

#include <upland/heap.h>

#include <inttypes.h>

uint64_t heap_address(const job_memory *memory, upl_ptr pointer)
{
    if (pointer.offset < UPL_IMPL_ORIGIN) /* null, or a member's offset from it */
        return pointer.offset;
    if (zone_of(pointer) == ZONE_SYMMETRIC)
        return pointer.offset + split_position(memory);
    uint64_t position = position_of(pointer);
    return position + (position < split_position(memory) ? UPL_IMPL_ORIGIN : UINT64_C(1) << 62);
}

uint64_t heap_room(const job_memory *memory)
{
    return checker ? round_down(memory->zone_size / 2, SEGMENT_PAGE) : memory->zone_size;
}

/* Memory */

/* Backs a part of a hole on the home rank, if there is room for it on all the heap's ranks. */
static upl_status back(const heap *h, span fresh)
{
    const job_segment *segment = &h->memory->job->segment;
    if (span_length(fresh) == 0)
        return UPL_OK;
    TRY(segment_check_room(segment, h->call, span_length(fresh) * h->width));
    if (fresh.end > heap_extent(h->memory, h->home, h->zone))
        atomic_store_explicit(&h->state->extent, fresh.end, memory_order_relaxed);
    TRY(window_catch_up(h->memory, h->call, h->home, h->zone));
    upl_status status = segment_back(segment, h->call, h->base + fresh.begin, span_length(fresh));
    if (status != UPL_OK && has_card(h))
        registrar_discard(h->memory, h->home, h->zone, fresh);
    else if (status != UPL_OK)
        heap_release(h, fresh);
    return status;
}

/* The front of `hole` that is to be backed, to reach `position`. */
static span front_of(const heap *h, span hole, uint64_t position)
{
    if (position <= hole.begin)
        return (span){hole.begin, hole.begin};
    uint64_t step = larger(heap_page_at(position), growth_at(h, position));
    if (step > heap_page_at(position) &&
        segment_check_room(&h->memory->job->segment, h->call,
                           2 * (position - hole.begin + step) * h->width) != UPL_OK)
        step = heap_page_at(position);
    return (span){hole.begin, smaller(hole.end, round_up(position, step))};
}

/* Takes from `*hole`, and returns, the part that a free block may keep if it ends at `end`. Its
 * trailing size is on the same page as `end`, which is never aligned to a grain. */
static span cut_hole(span *hole, uint64_t end)
{
    uint64_t cut = larger(hole->begin, smaller(hole->end, round_down(end, heap_page_at(end))));
    span below = {hole->begin, cut};
    hole->begin = cut;
    return below;
}

/* Allocating */

/* Maps the headers, and makes the first block if there is none. */
static upl_status open_heap(const heap *h)
{
    TRY(window_catch_up(h->memory, h->call, h->home, h->zone));
    if (h->state->is_formatted)
        return UPL_OK;
    TRY(back(h, (span){0, SEGMENT_PAGE}));
    free_list_add(h, (span){FIRST_BLOCK, h->limit}, (span){SEGMENT_PAGE, h->room});
    h->state->is_formatted = true;
    return UPL_OK;
}

static uint64_t block_size_for(const heap *h, uint64_t bytes)
{
    return round_up(smaller(bytes, h->limit) + HEADER, HEAP_GRAIN);
}

static upl_status refuse(const heap *h, uint64_t bytes)
{
    uint64_t total;
    TRY(segment_check_room(&h->memory->job->segment, h->call,
                           __builtin_mul_overflow(bytes, h->width, &total) ? UINT64_MAX : total));
    return status_fail(UPL_ERR_MEMORY,
                       "%s: no room for %" PRIu64 " bytes in a rank's heap, which has %" PRIu64
                       " bytes of address space; raise ulimit -v, ulimit -f or UPLAND_HEAP_LIMIT",
                       h->call, bytes, h->room);
}

upl_status heap_refuse(const job_memory *memory, const char *call, uint64_t bytes)
{
    const heap h = heap_of(memory, call, (uint32_t)upl_impl_job.rank, ZONE_OWN);
    return refuse(&h, bytes);
}

/* As `back`, but pages come only as they are touched. */
static upl_status back_on_demand(const heap *h, span fresh)
{
    if (span_length(fresh) > 0 && fresh.end > heap_extent(h->memory, h->home, h->zone))
        atomic_store_explicit(&h->state->extent, fresh.end, memory_order_relaxed);
    return window_catch_up(h->memory, h->call, h->home, h->zone);
}

/* Cuts a used block from a free one. What is left on either side stays free. */
static upl_status carve(const heap *h, fit found, uint64_t bytes, heap_tag tag,
                        upl_status (*provide)(const heap *, span), reservation *made)
{
    uint64_t size = block_size_for(h, bytes);
    const block *whole = block_at(h, found.block);
    span before = {found.block, found.start};
    span after = {found.start + size, found.block + whole->size};
    span hole = whole->hole;
    span hole_before = span_length(before) > 0 ? cut_hole(&hole, before.end) : (span){0, 0};
    span fresh = front_of(h, hole, after.begin + sizeof(block));
    if (span_length(fresh) > 0 && h->state->punches > 0) {
        *made = (reservation){0};
        return UPL_OK;
    }
    TRY(provide(h, fresh));

    free_list_remove(h, found.block);
    block_mark(h, found.start, size, BLOCK_USED, tag);
    if (span_length(before) > 0)
        free_list_add(h, before, hole_before);
    if (span_length(after) > 0)
        free_list_add(h, after, (span){fresh.end, hole.end});
    else if (after.end != h->limit)
        block_at(h, after.end)->follows_free = false;
    *made = (reservation){pointer_to(h->home, h->zone, found.start + HEADER), bytes, fresh, 0};
    return UPL_OK;
}

static upl_status reserve(const heap *h, uint64_t bytes, reservation *made)
{
    TRY(open_heap(h));
    const fit found = free_list_find(h, block_size_for(h, bytes));
    return found.block ? carve(h, found, bytes, NO_TEAM_TAG, back, made) : refuse(h, bytes);
}

upl_status heap_reserve(const job_memory *memory, const char *call, uint32_t rank, zone_id zone,
                        uint64_t bytes, reservation *made)
{
    const heap h = lock_heap(memory, call, rank, zone);
    upl_status status = reserve(&h, bytes, made);
    ticket_release(&h.state->lock);
    return status;
}

/* A program that takes again what it gave back is likely to be in a loop. So frees keep that much
 * more, up to a sixteenth of the host's memory, of which a zone is normally twice as large. */
static void note_reuse(const heap *h, span fresh, uint64_t old_extent)
{
    if (fresh.begin < smaller(fresh.end, old_extent))
        h->state->reused = smaller(h->state->reused + span_length(fresh) * copies_of(h),
                                   h->memory->zone_size / 32);
}

static upl_status reserve_aligned(const heap *h, uint64_t bytes, uint64_t alignment, unsigned flags,
                                  reservation *made)
{
    if (alignment > segment_zone_alignment(h->memory->zone_size))
        return status_fail(UPL_ERR_MEMORY, "%s: the heap is not aligned to %" PRIu64 " bytes",
                           h->call, alignment);
    TRY(open_heap(h));
    fit found = free_list_find(h, block_size_for(h, bytes) + alignment - HEAP_GRAIN);
    if (!found.block)
        return refuse(h, bytes);
    const uint64_t old_extent = heap_extent(h->memory, h->home, h->zone);
    found.start = round_up(found.start + HEADER, alignment) - HEADER;
    TRY(carve(h, found, bytes, NO_TEAM_TAG, flags & UPL_ALLOC_ON_DEMAND ? back_on_demand : back,
              made));
    note_reuse(h, made->fresh, old_extent);
    made->flags = flags;
    return UPL_OK;
}

upl_status heap_reserve_symmetric(const job_memory *memory, const char *call, uint64_t bytes,
                                  uint64_t alignment, unsigned flags, reservation *made)
{
    for (;; wait_nap(HEAP_RETRY_NS)) {
        const heap h = lock_heap(memory, call, 0, ZONE_SYMMETRIC);
        const upl_status status =
            reserve_aligned(&h, bytes, larger(alignment, HEAP_GRAIN), flags, made);
        ticket_release(&h.state->lock);
        if (status != UPL_OK || made->bytes > 0)
            return status;
    }
}

static fit lowest_fit(const heap *h, uint64_t least, uint64_t bytes)
{
    if (least > h->limit)
        return (fit){0, 0};
    uint64_t start = round_up(larger(least, 1), HEAP_GRAIN) - HEADER;
    return free_list_find_lowest(h, start, block_size_for(h, bytes));
}

/* Nothing from the extent up has ever been used. */
static upl_status reserve_sparse(const heap *h, uint64_t bytes, reservation *made)
{
    TRY(open_heap(h));
    const uint64_t extent = heap_extent(h->memory, h->home, h->zone);
    const uint64_t position = round_up(extent, SEGMENT_HUGE_PAGE);
    const fit found = lowest_fit(h, position, bytes);
    if (!found.block || found.start + HEADER != position)
        return refuse(h, bytes);
    return carve(h, found, bytes, NO_TEAM_TAG, back_on_demand, made);
}

upl_status heap_reserve_sparse(const job_memory *memory, const char *call, uint64_t bytes,
                               upl_ptr *start)
{
    for (reservation made = {0};; wait_nap(HEAP_RETRY_NS)) {
        const heap h = lock_heap(memory, call, 0, ZONE_SYMMETRIC);
        const upl_status status = reserve_sparse(&h, round_up(bytes, SEGMENT_HUGE_PAGE), &made);
        ticket_release(&h.state->lock);
        *start = made.start;
        if (status != UPL_OK || made.bytes > 0)
            return status;
    }
}

uint64_t heap_lowest_fit(const job_memory *memory, const char *call, uint64_t least, uint64_t bytes)
{
    const heap h = lock_heap(memory, call, (uint32_t)upl_impl_job.rank, ZONE_OWN);
    const fit found = open_heap(&h) == UPL_OK ? lowest_fit(&h, least, bytes) : (fit){0, 0};
    ticket_release(&h.state->lock);
    return found.block ? found.start + HEADER : UINT64_MAX;
}

static upl_status reserve_at(const heap *h, uint64_t position, uint64_t bytes, heap_tag tag,
                             reservation *made, bool *is_free)
{
    TRY(open_heap(h));
    const fit found = lowest_fit(h, position, bytes);
    *is_free = found.block && found.start + HEADER == position;
    *made = (reservation){0};
    return *is_free ? carve(h, found, bytes, tag, back, made) : UPL_OK;
}

upl_status heap_reserve_at(const job_memory *memory, const char *call, uint64_t position,
                           uint64_t bytes, heap_tag tag, reservation *made)
{
    for (;; wait_nap(HEAP_RETRY_NS)) {
        const heap h = lock_heap(memory, call, (uint32_t)upl_impl_job.rank, ZONE_OWN);
        bool is_free = false;
        upl_status status = reserve_at(&h, position, bytes, tag, made, &is_free);
        ticket_release(&h.state->lock);
        if (status != UPL_OK || !is_free || made->bytes > 0)
            return status;
    }
}
