/* Finding the block of an interior pointer. Each search returns 0 if it gives up. */
#include "memory/heap_internal.h"

enum { SHORT_WALK = 64, LONGEST_SCAN = 64 * KIB, LONG_WALK = 4096 };

static bool is_block(const heap *h, uint64_t position)
{
    return block_is(h, position, BLOCK_USED) || block_is(h, position, BLOCK_FREE);
}

static uint64_t walk_to(const heap *h, uint64_t position, size_t most_blocks)
{
    for (uint64_t each = FIRST_BLOCK; most_blocks-- > 0 && is_block(h, each);) {
        if (position - each < block_at(h, each)->size)
            return each;
        each += block_at(h, each)->size;
    }
    return 0;
}

/* Freeing marks a header, so only a live block has one that says it is used. The program's own
 * bytes would have to match a checksum of 64 bits. */
static uint64_t scan_back_from(const heap *h, uint64_t position)
{
    const uint64_t start = round_down(position, HEAP_GRAIN);
    for (uint64_t back = 0; back < smaller(start, LONGEST_SCAN); back += HEAP_GRAIN) {
        if (block_is(h, start - back - HEADER, BLOCK_USED))
            return start - back - HEADER;
    }
    return 0;
}

/* Scanning serves a small allocation among many, and walking a large one among few. */
static span find_allocation(const heap *h, uint64_t position)
{
    uint64_t found = walk_to(h, position, SHORT_WALK);
    if (!found)
        found = scan_back_from(h, position);
    if (!found)
        found = walk_to(h, position, LONG_WALK);
    if (!block_is(h, found, BLOCK_USED) || block_at(h, found)->tag != NO_TEAM_TAG)
        return (span){0, 0};
    const span bytes = {found + HEADER, found + block_at(h, found)->size};
    return position - bytes.begin < span_length(bytes) ? bytes : (span){0, 0};
}

span heap_find(const job_memory *memory, uint32_t rank, zone_id zone, uint64_t position)
{
    const heap h = lock_heap(memory, "a shared access", rank, zone);
    const bool is_mapped = position < heap_extent(memory, rank, zone) &&
                           window_catch_up(memory, h.call, rank, zone) == UPL_OK;
    const span found = is_mapped ? find_allocation(&h, position) : (span){0, 0};
    ticket_release(&h.state->lock);
    return found;
}
