/* The static object or allocation that a global pointer leads into, on any host.
 *
 * A pointer may be null or garbage. An answer was true at some moment of the call, so it holds for
 * as long as the program may use the pointer. Objects do not touch: a pointer just past one is
 * never taken for a pointer into the next. */
#ifndef ACCESS_OBJECT_H
#define ACCESS_OBJECT_H

#include "base/ticket.h"
#include "memory/window.h"

#include <upland/pointer.h>

/* The offsets from `begin` up to `end`: on every rank if they are in the symmetric zone, and then
 * `rank` is 0. It may include some padding. Zeroed, it is unknown. */
typedef struct heap_object {
    uint64_t begin, end;
    uint32_t rank;
} heap_object;

static inline bool object_is_known(heap_object self)
{
    return self.end != 0;
}

static inline bool object_holds(heap_object self, upl_ptr pointer)
{
    return pointer.offset - self.begin < self.end - self.begin &&
           (zone_of(pointer) == ZONE_SYMMETRIC || pointer.rank == self.rank);
}

/* Programs bias their pointers, as in p = a - first, so one that leads into the middle of an object
 * may be used for another. Only one to the start of a part is taken to say what it is used for. */
static inline bool object_starts_at(heap_object self, upl_ptr pointer)
{
    return object_is_known(self) && pointer.offset == self.begin;
}

enum { OBJECTS_AT_ONCE = 64 };

/* For up to so many. It takes one round trip, or none for statics and for the heaps whose headers
 * are on this host. */
void objects_find(const upl_ptr pointers[], size_t count, heap_object found[]);

/* The same for one pointer, if that needs no message. Returns whether it set `*found`. */
bool object_find_here(upl_ptr pointer, heap_object *found);

/* A private pointer has its address for an offset, and this for a rank. */
enum { OBJECT_PRIVATE_RANK = 0x7fffffff };

typedef struct __attribute__((may_alias)) pointer_pair {
    upl_ptr a, b;
} pointer_pair;

/* Whether each pair is known to lead to the starts of two different objects. It may take a round
 * trip. */
bool objects_are_apart(const pointer_pair pairs[], size_t count);

/* The rank's list of them, in order of their offsets. `lock` guards it. */
typedef struct static_objects {
    ticket_lock lock;
    heap_object *list;
    size_t count, capacity;
} static_objects;

/* Statics share an allocation, so each must be declared, by every rank, before it is used. They are
 * symmetric or on rank 0. The second forgets all that begin in so many bytes. */
void object_declare_static(job_state *job, upl_ptr start, uint64_t bytes);
void objects_forget_statics(job_state *job, upl_ptr start, uint64_t bytes);

/* Before the network starts: lets other hosts ask about allocations here. */
void objects_start(job_state *job);

#endif
