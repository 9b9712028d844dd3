/* The library's side of <upland/impl/window.h>: growing windows, and saying what is wrong with a
 * pointer that is in none. */
#ifndef MEMORY_WINDOW_H
#define MEMORY_WINDOW_H

#include "memory/memory.h"

#include <upland/impl/window.h>
#include <upland/job.h>

typedef enum zone_id { ZONE_SYMMETRIC, ZONE_OWN, ZONES_PER_RANK } zone_id;

static inline upl_ptr pointer_to(uint32_t rank, zone_id zone, uint64_t position)
{
    return (upl_ptr){UPL_IMPL_ORIGIN + ((uint64_t)zone << 63 | position), rank, 0};
}

static inline zone_id zone_of(upl_ptr pointer)
{
    return (zone_id)((pointer.offset - UPL_IMPL_ORIGIN) >> 63);
}

static inline uint64_t position_of(upl_ptr pointer)
{
    return (pointer.offset - UPL_IMPL_ORIGIN) & INT64_MAX;
}

/* The zones of this host's ranks lie in order from `first`. */
void windows_start(job_memory *memory, char *first, uint64_t zone_size);

/* The inline paths pass on to the library whatever falls in a closed window. */
enum { WINDOWS_OF_SELF = 1, WINDOWS_OF_OTHERS = 2, WINDOWS_FOR_QUEUEING = 4 };

/* For good. Only the first kind may be closed after windows_start. */
void windows_close(job_memory *memory, unsigned which);

/* Whether this is an aligned place that another host's rank may have. Only that rank knows if it
 * does. */
static inline bool window_is_remote(upl_ptr pointer, size_t alignment)
{
    return pointer.rank < (uint32_t)upl_impl_job.ranks &&
           map_is_remote(&this_job.map, pointer.rank) &&
           position_of(pointer) < this_job.memory->zone_size &&
           (pointer.offset & (alignment - 1)) == 0;
}

/* A far address (<upland/impl/window.h>) is 1 << 63 | window << FAR_POSITION_BITS | position. */
enum { FAR_POSITION_BITS = 44 };

/* For a pointer that has passed window_is_remote. NULL if it does not fit. */
static inline void *far_address(upl_ptr pointer)
{
    const uint64_t window = upl_impl_window_of(pointer.offset, pointer.rank);
    if (pointer.rank >= UPL_IMPL_WINDOW_RANKS || position_of(pointer) >> FAR_POSITION_BITS)
        return NULL;
    return (void *)(UINT64_C(1) << 63 | window << FAR_POSITION_BITS | position_of(pointer));
}

static inline uint32_t far_rank(uintptr_t address)
{
    return (uint32_t)(address << 1 >> 1 >> FAR_POSITION_BITS) / ZONES_PER_RANK;
}

static inline upl_ptr far_pointer(uintptr_t address)
{
    return pointer_to(far_rank(address), (zone_id)(address >> FAR_POSITION_BITS & 1),
                      address & ((UINT64_C(1) << FAR_POSITION_BITS) - 1));
}

/* As upl_impl_windows->end, but also for the windows that are closed. */
extern uint64_t window_ends[UPL_IMPL_WINDOWS];

/* upl_impl_find, by those. */
static inline bool window_has_word(upl_ptr pointer, size_t size, void **address)
{
    return upl_impl_translate(window_ends, upl_impl_windows->bias, pointer.offset, pointer.rank,
                              size, address);
}

/* The address of a zone's position 0, mapped or not. */
char *window_base(const job_memory *memory, uint32_t rank, zone_id zone);

/* Finds the local rank in whose zones an address lies, with no division. */
typedef struct zone_divider {
    uintptr_t first;
    uint64_t reciprocal; /* of a rank's pages, in units of 2^-64, rounded up */
} zone_divider;

enum { ZONE_DIVIDER_PAGE = 4096 };

zone_divider zone_divider_of(const job_memory *memory);

static inline size_t window_local_rank_at(zone_divider divider, const void *address)
{
    uint64_t page = ((uintptr_t)address - divider.first) / ZONE_DIVIDER_PAGE;
    return (size_t)(__extension__(unsigned __int128) page * divider.reciprocal >> 64);
}

/* Maps all that the zone's heap has reached. */
upl_status window_catch_up(const job_memory *memory, const char *call, uint32_t rank, zone_id zone);

/* Fails, naming `call`, unless `bytes` at `pointer` are in the heap and aligned to `alignment`. On
 * success the whole allocation is mapped, or the address is NULL if it is on another host. */
upl_status window_locate(const char *call, upl_ptr pointer, size_t bytes, size_t alignment,
                         void **address);

/* The same, for calls that return no status. */
void *window_require(const char *call, upl_ptr pointer, size_t bytes, size_t alignment);

/* For a pointer that may be a wrong guess: NULL unless the bytes are in this host's heap. */
char *window_find(upl_ptr pointer, size_t bytes);

/* Whether all these bytes are in this host's heaps. If so, every rank there can find them by their
 * place; that ends the job, naming `call`, if they cannot be mapped. */
bool window_holds(const void *address, size_t bytes);
uint64_t window_place_of(const void *address);
char *window_require_place(const char *call, uint64_t place, size_t bytes);

#endif
