/* What heap.c, freeing.c and lookup.c share. */
#ifndef MEMORY_HEAP_INTERNAL_H
#define MEMORY_HEAP_INTERNAL_H

#include "memory/free_list.h"
#include "memory/registrar.h"

/* Half of what an int holds. An allocation that would cross it skips what lies below, so that is
 * kept to a small part of a zone. */
static inline uint64_t split_position(const job_memory *memory)
{
    if (memory->zone_size <= GIB)
        return memory->zone_size;
    return smaller(GIB, round_down(memory->zone_size / 32, SEGMENT_HUGE_PAGE));
}

static inline heap heap_of(const job_memory *memory, const char *call, uint32_t rank, zone_id zone)
{
    uint64_t room = heap_room(memory);
    return (heap){.memory = memory,
                  .call = call,
                  .state = heap_state_of(memory, rank, zone),
                  .home = rank,
                  .width = zone == ZONE_SYMMETRIC ? (uint32_t)memory->job->map.local_size : 1,
                  .zone = zone,
                  .base = window_base(memory, rank, zone),
                  .room = room,
                  .limit = room - HEADER,
                  .split =
                      (zone == ZONE_OWN ? smaller(room, split_position(memory)) : room) - HEADER};
}

static inline heap lock_heap(const job_memory *memory, const char *call, uint32_t rank,
                             zone_id zone)
{
    const heap h = heap_of(memory, call, rank, zone);
    bool was_driving = wait_set_driving(false); /* other hosts' records need this lock too */
    ticket_acquire(&h.state->lock);
    wait_set_driving(was_driving);
    return h;
}

static inline bool spans_hosts(const heap *h)
{
    return h->zone == ZONE_SYMMETRIC && h->memory->job->map.hosts > 1;
}

static inline bool has_card(const heap *h)
{
    return h->memory->job->has_card;
}

/* The most that any host has of a block. */
static inline uint64_t copies_of(const heap *h)
{
    return spans_hosts(h) ? (uint64_t)h->memory->job->map.largest_host : h->width;
}

/* How far ahead of its allocations a heap is backed at that position, beyond the page. */
static inline uint64_t growth_at(const heap *h, uint64_t position)
{
    return has_card(h) ? registrar_growth(h->memory, h->home, h->zone, position) : 0;
}

/* Gives a range's memory back to the kernel, on all the heap's ranks. */
void heap_release(const heap *h, span range);

#endif
