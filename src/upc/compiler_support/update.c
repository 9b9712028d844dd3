/* The updates that inline code passes on. */
#include "access/atomic.h"
#include "access/lanes.h"
#include "upc/compiler_support/update_interface.h"
#include "upc/face.h"

#include <assert.h>

#define SAME(ours, theirs) ((int)(ours) == (int)(theirs))
static_assert(SAME(__upc_update_type_at, UPDATE_TYPE_AT) &&
                  SAME(__upc_update_is_plain, UPDATE_IS_PLAIN) &&
                  sizeof(struct __upc_lane_entry) == sizeof(lane_entry) &&
                  sizeof(struct __upc_lane) == sizeof(update_lane) &&
                  offsetof(struct __upc_lane, stop) == offsetof(update_lane, stop) &&
                  offsetof(struct __upc_lane, ends) == offsetof(update_lane, ends),
              "generated code must append as the library does");

/* What cannot be sent is a read and a write, which also say what is wrong with a bad pointer. */
__attribute__((noinline)) static void update_anywhere(uint64_t offset, uint32_t rank,
                                                      uint64_t operand, update_code code)
{
    if (update_send(code, (upl_ptr){offset, rank, 0}, operand)) {
        lanes_count_sent();
        return;
    }
    uint64_t value = 0;
    if (update_op(code) != UPL_SET)
        __upc_read(&value, offset, rank, update_size(code), __upc_relaxed);
    value = update_apply(code, value, operand);
    __upc_write(offset, rank, &value, update_size(code), __upc_relaxed);
}

void __upc_update(unsigned long offset, unsigned rank, unsigned long operand, unsigned code)
{
    if (update_try_send(update_type(code), update_size(code), update_op(code),
                        (upl_ptr){offset, rank, 0}, operand))
        lanes_count_sent();
    else
        update_anywhere(offset, rank, operand, code);
}

void __upc_defer(unsigned long offset, unsigned rank, unsigned long operand, unsigned code)
{
    const upl_ptr at = {offset, rank, 0};
    if (lanes_append(code, at, operand))
        return;
    if (code & UPDATE_IS_PLAIN)
        update_anywhere(offset, rank, operand, code);
    else
        access_word("upc_atomic_relaxed", update_type(code), update_op(code), UPL_RELAXED, at,
                    (const upl_impl_value[2]){{operand}}, NULL);
}
