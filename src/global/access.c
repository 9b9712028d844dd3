/* Bulk transfers, and the scalar accesses that the inline path passes on. */
#include <upland/access.h>

#include "base/status.h"
#include "global/queue.h"
#include "global/types.h"
#include "global/window.h"

#include <string.h>

#define ACCESS_NAMES(T, tag, kind, get, put, ...) [tag] = {#get, #put},
static const struct {
    const char *get;
    const char *put;
} names[] = {UPL_IMPL_TYPES(ACCESS_NAMES)};

void upl_impl_access(upl_type type, upl_op op, uint64_t offset, uint32_t rank, upl_order order,
                     void *value)
{
    const upl_ptr at = {offset, rank, 0};
    size_t size = type_find(type)->size;
    void *word = window_require(op == UPL_GET ? names[type].get : names[type].put, at, size, size);
    upl_impl_value operands[2] = {{0}};
    if (op == UPL_SET)
        operands[0] = upl_impl_value_of(value, size);
    if (order != UPL_RELAXED)
        pending_complete();
    type_execute(type, op, order, word, operands, op == UPL_GET ? value : NULL);
}

static void *global_range(const char *call, upl_ptr start, size_t bytes)
{
    pending_complete();
    return window_require(call, start, bytes, 1);
}

static void require_buffer(const char *call, const void *buffer, size_t bytes)
{
    if (!buffer)
        fatal("%s: the local buffer of %zu bytes is at NULL", call, bytes);
}

void upl_put(upl_ptr to, const void *from, size_t bytes)
{
    if (bytes == 0)
        return;
    require_buffer(__func__, from, bytes);
    memmove(global_range(__func__, to, bytes), from, bytes);
}

void upl_get(void *to, upl_ptr from, size_t bytes)
{
    if (bytes == 0)
        return;
    require_buffer(__func__, to, bytes);
    memmove(to, global_range(__func__, from, bytes), bytes);
}

void upl_copy(upl_ptr to, upl_ptr from, size_t bytes)
{
    if (bytes > 0)
        memmove(global_range(__func__, to, bytes), global_range(__func__, from, bytes), bytes);
}

void upl_fill(upl_ptr to, int byte, size_t bytes)
{
    if (bytes > 0)
        memset(global_range(__func__, to, bytes), byte, bytes);
}
