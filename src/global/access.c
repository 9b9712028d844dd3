/* Bulk transfers, and the scalar accesses that the inline path passes on. */
#include <upland/access.h>

#include "base/status.h"
#include "global/queue.h"
#include "global/remote.h"
#include "global/types.h"
#include "global/window.h"

#include <stdlib.h>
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
    void *word =
        window_is_remote(at, size)
            ? NULL
            : window_require(op == UPL_GET ? names[type].get : names[type].put, at, size, size);
    upl_impl_value operands[2] = {{0}};
    if (op == UPL_SET)
        operands[0] = upl_impl_value_of(value, size);
    if (!word) {
        const upl_impl_request request = {op, (uint8_t)type, order != UPL_RELAXED, UPL_BLOCKING};
        remote_access(request, at, operands, op == UPL_GET ? value : NULL, NET_BUFFER);
        return;
    }
    if (order != UPL_RELAXED)
        pending_complete();
    type_execute(type, op, order, word, operands, op == UPL_GET ? value : NULL);
}

/* NULL if it is on another host. */
static void *global_range(const char *call, upl_ptr start, size_t bytes)
{
    queue_drain_if_needed();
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
    void *here = global_range(__func__, to, bytes);
    if (here)
        memmove(here, from, bytes);
    else
        remote_put(to, from, bytes);
}

static upl_handle get(const char *call, void *to, upl_ptr from, size_t bytes, net_urgency urgency)
{
    if (bytes == 0)
        return (upl_handle){0};
    require_buffer(call, to, bytes);
    const void *here = global_range(call, from, bytes);
    if (!here)
        return remote_get(to, from, bytes, urgency);
    memmove(to, here, bytes);
    return (upl_handle){0};
}

void upl_get(void *to, upl_ptr from, size_t bytes)
{
    get(__func__, to, from, bytes, NET_AWAIT);
}

upl_handle upl_get_nb(void *to, upl_ptr from, size_t bytes)
{
    return get(__func__, to, from, bytes, NET_BUFFER);
}

void upl_get_nbi(void *to, upl_ptr from, size_t bytes)
{
    get(__func__, to, from, bytes, NET_BUFFER);
}

/* Different ranks' ranges cannot overlap. */
static void relay(upl_ptr to, upl_ptr from, size_t bytes)
{
    void *buffer = malloc(smaller(bytes, MIB));
    if (!buffer)
        fatal("upl_copy: no memory to carry bytes between two other hosts' ranks");
    for (size_t done = 0; done < bytes; done += MIB) {
        size_t step = smaller(bytes - done, MIB);
        remote_get(buffer, upl_ptr_add_bytes(from, (ptrdiff_t)done), step, NET_AWAIT);
        remote_put(upl_ptr_add_bytes(to, (ptrdiff_t)done), buffer, step);
    }
    free(buffer);
}

void upl_copy(upl_ptr to, upl_ptr from, size_t bytes)
{
    if (bytes == 0)
        return;
    void *target = global_range(__func__, to, bytes);
    const void *source = global_range(__func__, from, bytes);
    if (target && source)
        memmove(target, source, bytes);
    else if (target)
        remote_get(target, from, bytes, NET_AWAIT);
    else if (source)
        remote_put(to, source, bytes);
    else if (to.rank == from.rank)
        remote_ask((remote_request){.kind = RECORD_COPY, .at = to, 2, {bytes, from.offset}},
                   NET_BUFFER);
    else
        relay(to, from, bytes);
}

void upl_fill(upl_ptr to, int byte, size_t bytes)
{
    if (bytes == 0)
        return;
    void *here = global_range(__func__, to, bytes);
    if (here)
        memset(here, byte, bytes);
    else
        remote_ask((remote_request){.kind = RECORD_FILL, .at = to, 2, {bytes, (uint8_t)byte}},
                   NET_BUFFER);
}
