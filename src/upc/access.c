/* The shared accesses that generated code passes on, and upc_memcpy with its kin. */
#include "base/numbers.h"
#include "global/queue.h"
#include "global/window.h"
#include "upc/face.h"
#include "upc/loop/foresee.h"
#include "upc/start.h"

#include <upland/access.h>
#include <upland/sync.h>

#include <stdlib.h>

/* The type that moves these bytes in one access, or 0. */
static upl_type word_type(uint64_t offset, size_t bytes)
{
    static const upl_type by_size[sizeof(upl_ptr) + 1] = {
        [1] = UPL_U8, [2] = UPL_U16, [4] = UPL_U32, [8] = UPL_U64, [16] = UPL_PTR};
    return bytes <= sizeof(upl_ptr) && (offset & (bytes - 1)) == 0 ? by_size[bytes] : 0;
}

static void lock_if_strict(uint32_t rank, int order)
{
    if (order == UPL_STRICT)
        upl_lock(start_lock_of(rank));
}

static void unlock_if_strict(uint32_t rank, int order)
{
    if (order == UPL_STRICT)
        upl_unlock(start_lock_of(rank));
}

void __upc_read(void *to, unsigned long offset, unsigned rank, unsigned long bytes, int order)
{
    if (foresee_recall(to, (upl_ptr){offset, rank, 0}, bytes))
        return;
    FACE("a shared read");
    upl_type type = word_type(offset, bytes);
    if (type) {
        upl_impl_access(type, UPL_GET, offset, rank, (upl_order)order, to);
        return;
    }
    lock_if_strict(rank, order);
    upl_get(to, (upl_ptr){offset, rank, 0}, bytes);
    unlock_if_strict(rank, order);
}

void __upc_write(unsigned long offset, unsigned rank, const void *from, unsigned long bytes,
                 int order)
{
    FACE("a shared write");
    upl_type type = word_type(offset, bytes);
    if (type) {
        upl_impl_value value = upl_impl_value_of(from, bytes);
        upl_impl_access(type, UPL_SET, offset, rank, (upl_order)order, &value);
        return;
    }
    lock_if_strict(rank, order);
    upl_put((upl_ptr){offset, rank, 0}, from, bytes);
    unlock_if_strict(rank, order);
}

void __upc_copy(upl_ptr to, upl_ptr from, unsigned long bytes)
{
    FACE("a shared assignment");
    upl_copy(to, from, bytes);
}

void __upc_put_changes(upl_ptr to, const void *changed, const void *old, unsigned long bytes,
                       int order)
{
    const char *now = changed, *before = old;
    size_t first = 0, end = bytes;
    while (first < end && now[first] == before[first])
        first++;
    while (first < end && now[end - 1] == before[end - 1])
        end--;
    FACE("a shared write");
    lock_if_strict(to.rank, order);
    upl_put(upl_ptr_add_bytes(to, (ptrdiff_t)first), now + first, end - first);
    unlock_if_strict(to.rank, order);
}

void *__upc_borrow(unsigned long bytes, unsigned long alignment)
{
    void *room = aligned_alloc(alignment, round_up(bytes, alignment));
    if (!room)
        fatal("a shared access: there is no memory for a copy of a struct of %lu bytes", bytes);
    return room;
}

/* Unlike upl_local, it allows a pointer past the end of the heap's last object. */
void *__upc_local(upl_ptr pointer)
{
    if (upl_ptr_is_null(pointer) || pointer.rank >= (uint32_t)__upc_n ||
        map_is_remote(pointer.rank))
        return NULL;
    queue_drain_if_needed();
    upl_check(window_catch_up("a cast to a local pointer", pointer.rank, zone_of(pointer)));
    return window_base(pointer.rank, zone_of(pointer)) + position_of(pointer);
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
