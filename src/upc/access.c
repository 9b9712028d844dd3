/* The shared accesses that generated code passes on, and upc_memcpy with its kin. */
#include "access/cache_store.h"
#include "access/nest.h"
#include "access/queue.h"
#include "access/update.h"
#include "job/job.h"
#include "memory/window.h"
#include "upc/face.h"
#include "upc/state.h"

#include <upland/access.h>

/* Apart, so that a hit in the cache needs no stack frame. */
__attribute__((noinline)) static void read_slowly(void *to, uint64_t offset, uint32_t rank,
                                                  size_t bytes, upl_order order)
{
    const upl_ptr from = {offset, rank, 0};
    FACE("a shared read");
    if (!nest_is_open() || order != UPL_RELAXED || !cache_read(to, from, bytes))
        wide_get(&this_job.upc->wide_locks, to, from, bytes, order);
}

__attribute__((noinline)) static void read_beside_mirrors(void *to, uint64_t offset, uint32_t rank,
                                                          size_t bytes)
{
    const upl_ptr from = {offset, rank, 0};
    if (!(bytes == 4 ? cache_hit_beside_mirrors(to, from, 4)
                     : bytes == 8 && cache_hit_beside_mirrors(to, from, 8)))
        read_slowly(to, offset, rank, bytes, UPL_RELAXED);
}

void __upc_read(void *to, unsigned long offset, unsigned rank, unsigned long bytes, int order)
{
    if (order == UPL_RELAXED && own_cache.overlay)
        read_beside_mirrors(to, offset, rank, bytes);
    else if (order != UPL_RELAXED ||
             !cache_hit_if_word(own_cache.active, to, (upl_ptr){offset, rank, 0}, bytes))
        read_slowly(to, offset, rank, bytes, (upl_order)order);
}

upl_ptr __upc_read_pointer(unsigned long offset, unsigned rank, int order)
{
    upl_ptr pointer;
    __upc_read(&pointer, offset, rank, sizeof pointer, order);
    return pointer;
}

/* Apart too, for a word that joins the thread's queue. */
__attribute__((noinline)) static void write_slowly(uint64_t offset, uint32_t rank, const void *from,
                                                   size_t bytes, upl_order order)
{
    FACE("a shared write");
    wide_put(&this_job.upc->wide_locks, (upl_ptr){offset, rank, 0}, from, bytes, order);
}

void __upc_write(unsigned long offset, unsigned rank, const void *from, unsigned long bytes,
                 int order)
{
    if (order != UPL_RELAXED || !update_try_write((upl_ptr){offset, rank, 0}, from, bytes))
        write_slowly(offset, rank, from, bytes, (upl_order)order);
}

void __upc_copy(upl_ptr to, upl_ptr from, unsigned long bytes)
{
    FACE("a shared assignment");
    char record[4 * KIB];
    if (nest_is_open() && bytes <= sizeof record && cache_read(record, from, bytes))
        upl_put(to, record, bytes);
    else
        upl_copy(to, from, bytes);
}

/* Casts and the functions of <upc.h> */

/* Unlike upl_local, it allows a pointer past the end of the heap's last object. */
void *__upc_local(upl_ptr pointer)
{
    if (upl_ptr_is_null(pointer) || pointer.rank >= (uint32_t)__upc_n ||
        map_is_remote(&this_job.map, pointer.rank))
        return NULL;
    queue_drain_if_needed();
    upl_check(window_catch_up(this_job.memory, "a cast to a local pointer", pointer.rank,
                              zone_of(pointer)));
    return window_base(this_job.memory, pointer.rank, zone_of(pointer)) + position_of(pointer);
}

EXPORTED void upc_memcpy(upl_ptr to, upl_ptr from, size_t bytes)
{
    FACE(__func__);
    upl_copy(to, from, bytes);
}

EXPORTED void upc_memget(void *to, upl_ptr from, size_t bytes)
{
    FACE(__func__);
    upl_get(to, from, bytes);
}

EXPORTED void upc_memput(upl_ptr to, const void *from, size_t bytes)
{
    FACE(__func__);
    upl_put(to, from, bytes);
}

EXPORTED void upc_memset(upl_ptr to, int byte, size_t bytes)
{
    FACE(__func__);
    upl_fill(to, byte, bytes);
}
