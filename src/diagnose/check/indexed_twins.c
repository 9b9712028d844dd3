/* What a checked file calls in the place of <upland/indexed.h>. Each listed element is an access of
 * its own. No source is watched, since a call has read it when it returns. */
#include "access/indexed_calls.h"
#include "diagnose/check/buffers.h"
#include "diagnose/check/owner.h"
#include "diagnose/check/twins.h"

static void refuse_overlap(buffer results, buffer input, const char *role)
{
    const uintptr_t a = (uintptr_t)results.address, b = (uintptr_t)input.address;
    if (a && (a - b < input.bytes || b - a < results.bytes))
        report_mistake(origin_here(results.caller),
                       "this call's results, %zu bytes at %p, overlap its %s at %p; give each a "
                       "buffer of its own",
                       results.bytes, results.address, role, input.address);
}

static void check_input(buffer results, const void *address, size_t bytes, const char *role)
{
    if (!address)
        return;
    results_access(results.caller, address, bytes, false);
    refuse_overlap(results, (buffer){results.caller, address, bytes, NULL}, role);
}

static upl_handle perform(uintptr_t caller, indexed_call call)
{
    const indexed_access *access = &call.access;
    const size_t count = access->list.count;
    if (count == 0)
        return indexed_perform(call);
    index_list_require_array(access);

    const buffer results = {caller, access->results, count * access->size, NULL};
    const size_t operand_bytes = access->stride ? results.bytes : access->size;
    check_input(results, access->list.indices, count * sizeof(size_t), "indices");
    check_input(results, access->a, operand_bytes, "operands");
    check_input(results, access->b, operand_bytes, "operands");

    const touch_kind what = access->type != INDEXED_BYTES ? TOUCH_ATOMIC
                            : access->op == UPL_GET       ? TOUCH_READ
                                                          : TOUCH_WRITE;
    for (size_t i = 0; i < count; i++)
        owner_touch(caller, what, index_list_element(access, i), access->size,
                    call.domain.upl_impl_key);

    if (!access->results)
        return indexed_perform(call);
    if (call.completion == UPL_BLOCKING) {
        results_access(caller, results.address, results.bytes, true);
        return indexed_perform(call);
    }
    const withheld_result got = result_begin(results);
    call.access.results = got.room;
    return result_withhold(got, indexed_perform(call), call.completion);
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
UPL_IMPL_BEGIN

void upl_impl_checked_get_indexed(void *to, upl_index_list from)
{
    perform(CALLER, indexed_get(to, from, UPL_BLOCKING));
}

upl_handle upl_impl_checked_get_indexed_nb(void *to, upl_index_list from)
{
    return perform(CALLER, indexed_get(to, from, UPL_BY_HANDLE));
}

void upl_impl_checked_get_indexed_nbi(void *to, upl_index_list from)
{
    perform(CALLER, indexed_get(to, from, UPL_BY_SYNC_PENDING));
}

void upl_impl_checked_put_indexed(upl_index_list to, const void *from)
{
    perform(CALLER, indexed_put(to, from, UPL_BLOCKING));
}

upl_handle upl_impl_checked_put_indexed_nb(upl_index_list to, const void *from)
{
    return perform(CALLER, indexed_put(to, from, UPL_BY_HANDLE));
}

void upl_impl_checked_put_indexed_nbi(upl_index_list to, const void *from)
{
    perform(CALLER, indexed_put(to, from, UPL_BY_SYNC_PENDING));
}

upl_handle upl_impl_checked_atomic_indexed(upl_domain domain, upl_type type, upl_op op,
                                           upl_index_list list, const void *a, const void *b,
                                           void *fetched, bool is_uniform,
                                           upl_completion completion)
{
    return perform(CALLER,
                   indexed_atomic(domain, type, op, list, a, b, fetched, is_uniform, completion));
}

upl_handle upl_impl_checked_atomic_indexed_any(upl_domain domain, upl_op op, upl_index_list list,
                                               const void *a, const void *b, void *fetched,
                                               bool is_uniform, upl_completion completion)
{
    return perform(CALLER,
                   indexed_atomic(domain, 0, op, list, a, b, fetched, is_uniform, completion));
}

UPL_IMPL_END
