#include "access/update.h"

#include "access/completion.h"
#include "access/run.h"
#include "access/tracer.h"

uint64_t update_apply(update_code code, uint64_t old, uint64_t operand)
{
    const type_facts *type = &type_table[update_type(code)];
    return upl_impl_apply(type->kind, type->size, update_op(code), old, operand, 0);
}

/* This follows the sending, since forgetting may read the bytes again. */
static void update_cached_copy(update_code code, upl_ptr at, uint64_t operand)
{
    const size_t size = update_size(code);
    uint64_t value = 0;
    if (update_op(code) == UPL_SET || cache_try_read(&value, at, size)) {
        value = update_apply(code, value, operand);
        cache_note_write(at, &value, size);
    } else {
        cache_forget(at, size);
    }
}

/* A tracer sees the read and the write that it stands for. */
bool update_send(update_code code, upl_ptr at, uint64_t operand)
{
    const upl_type type = update_type(code);
    const upl_op op = update_op(code);
    const size_t size = update_size(code);
    if (!window_is_remote(at, size))
        return false;
    if (op != UPL_SET)
        trace_transfer(TRACE_READ, at.rank, size);
    trace_transfer(TRACE_WRITE, at.rank, size);
    void *far = far_address(at);
    if (!far || !queue_add_ordered(type, op, far, operand, 0, NULL)) {
        const upl_impl_request request = {op, (uint8_t)type, false, UPL_BLOCKING};
        completion_defer(run_send_one(this_job.net, request, at,
                                      (const upl_impl_value[2]){{operand}}, NULL, NET_BUFFER));
    }
    if (own_cache.has_copies)
        update_cached_copy(code, at, operand);
    return true;
}
