/* A static is found in the rank's own list, and an allocation by its header.
 *
 *                     result
 *     RECORD_FIND     the span that heap_find gives for its target */
#include "access/object.h"

#include "access/access.h"
#include "memory/heap.h"
#include "memory/locality.h"

#include <stdlib.h>
#include <string.h>

/* Statics */

/* The index of the first that ends after `offset`. */
static size_t first_after(const static_objects *statics, uint64_t offset)
{
    size_t low = 0, high = statics->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (statics->list[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void object_declare_static(job_state *job, upl_ptr start, uint64_t bytes)
{
    static_objects *statics = &job->access->statics;
    ticket_acquire(&statics->lock);
    if (statics->count == statics->capacity) {
        statics->capacity = larger(2 * statics->capacity, 16);
        if (!(statics->list = realloc(statics->list, statics->capacity * sizeof(heap_object))))
            fatal("there is no memory to record the shared statics");
    }
    const size_t at = first_after(statics, start.offset);
    memmove(&statics->list[at + 1], &statics->list[at],
            (statics->count++ - at) * sizeof(heap_object));
    statics->list[at] = (heap_object){start.offset, start.offset + bytes, 0};
    ticket_release(&statics->lock);
}

void objects_forget_statics(job_state *job, upl_ptr start, uint64_t bytes)
{
    static_objects *statics = &job->access->statics;
    ticket_acquire(&statics->lock);
    size_t kept = 0;
    for (size_t i = 0; i < statics->count; i++) {
        if (statics->list[i].begin - start.offset >= bytes)
            statics->list[kept++] = statics->list[i];
    }
    statics->count = kept;
    ticket_release(&statics->lock);
}

static bool overlap(heap_object a, heap_object b)
{
    return a.rank == b.rank && a.begin < b.end && b.begin < a.end;
}

/* The first that overlaps the range, if any does. */
static heap_object static_in(heap_object range)
{
    static_objects *statics = &this_job.access->statics;
    ticket_acquire(&statics->lock);
    const size_t at = first_after(statics, range.begin);
    const heap_object found = at < statics->count ? statics->list[at] : (heap_object){0};
    ticket_release(&statics->lock);
    return overlap(found, range) ? found : (heap_object){0};
}

/* Allocations */

/* The same place on the rank that has its heap's headers. */
static upl_ptr home_of(upl_ptr pointer)
{
    return (upl_ptr){pointer.offset, zone_of(pointer) == ZONE_SYMMETRIC ? 0 : pointer.rank, 0};
}

static span find_in_heap(upl_ptr home)
{
    return heap_find(this_job.memory, home.rank, zone_of(home), position_of(home));
}

/* One that holds statics is no object itself. */
static heap_object allocation_at(upl_ptr home, span positions)
{
    if (position_of(home) < positions.begin || position_of(home) >= positions.end ||
        positions.end > this_job.memory->zone_size)
        return (heap_object){0};
    const uint64_t origin = pointer_to(0, zone_of(home), 0).offset;
    const heap_object found = {origin + positions.begin, origin + positions.end, home.rank};
    return object_is_known(static_in(found)) ? (heap_object){0} : found;
}

static upl_status handle_find(void *unused, const net_record *request)
{
    (void)unused;
    if (home_of(request->at).rank != request->at.rank)
        return record_refuse(request, "seeks a symmetric allocation, and is not for rank 0");
    const span found = find_in_heap(request->at);
    memcpy(request->result, &found, sizeof found);
    return UPL_OK;
}

void objects_start(job_state *job)
{
    net_register_record(job->net, RECORD_FIND,
                        (record_handler){handle_find, .shape = {0, sizeof(span)}});
}

/* Either */

bool object_find_here(upl_ptr pointer, heap_object *found)
{
    if (pointer.rank >= (uint32_t)this_job.ranks ||
        position_of(pointer) >= this_job.memory->zone_size) {
        *found = (heap_object){0};
        return true;
    }
    const upl_ptr home = home_of(pointer);
    const heap_object declared = static_in((heap_object){home.offset, home.offset + 1, home.rank});
    if (!object_is_known(declared) && map_is_remote(&this_job.map, home.rank))
        return false;
    *found = object_is_known(declared) ? declared : allocation_at(home, find_in_heap(home));
    return true;
}

void objects_find(const upl_ptr pointers[], size_t count, heap_object found[])
{
    span answers[OBJECTS_AT_ONCE];
    bool is_asked[OBJECTS_AT_ONCE];
    net_ticket ticket = 0;
    for (size_t i = 0; i < count; i++) {
        if ((is_asked[i] = !object_find_here(pointers[i], &found[i])))
            ticket = net_ask(this_job.net,
                             &(net_request){RECORD_FIND, home_of(pointers[i]),
                                            .result = &answers[i], sizeof answers[i]},
                             NET_BUFFER);
    }
    if (ticket != 0)
        net_complete(this_job.net, ticket);
    for (size_t i = 0; i < count; i++) {
        if (is_asked[i])
            found[i] = allocation_at(home_of(pointers[i]), answers[i]);
    }
}

/* Pairs */

static bool is_outside_heap(upl_ptr pointer)
{
    return pointer.rank == OBJECT_PRIVATE_RANK && !locality_is_in_heap((void *)pointer.offset);
}

static upl_ptr as_global(upl_ptr pointer)
{
    return pointer.rank == OBJECT_PRIVATE_RANK ? locality_pointer_to((void *)pointer.offset)
                                               : pointer;
}

/* Whether it is plain without their objects. */
static bool is_plainly_apart(pointer_pair pair)
{
    return (is_outside_heap(pair.a) && pair.b.rank != OBJECT_PRIVATE_RANK) ||
           (is_outside_heap(pair.b) && pair.a.rank != OBJECT_PRIVATE_RANK);
}

/* Pointers 2i and 2i + 1 are a pair. */
static bool are_apart(const upl_ptr pointers[], size_t count)
{
    heap_object found[OBJECTS_AT_ONCE];
    objects_find(pointers, count, found);
    for (size_t i = 0; i < count; i += 2) {
        if (!object_starts_at(found[i], pointers[i]) ||
            !object_starts_at(found[i + 1], pointers[i + 1]) || overlap(found[i], found[i + 1]))
            return false;
    }
    return true;
}

bool objects_are_apart(const pointer_pair pairs[], size_t count)
{
    upl_ptr pointers[OBJECTS_AT_ONCE];
    for (size_t next = 0; next < count;) {
        size_t taken = 0;
        for (; next < count && taken < OBJECTS_AT_ONCE; next++) {
            if (is_plainly_apart(pairs[next]))
                continue;
            pointers[taken++] = as_global(pairs[next].a);
            pointers[taken++] = as_global(pairs[next].b);
        }
        if (taken > 0 && !are_apart(pointers, taken))
            return false;
    }
    return true;
}
