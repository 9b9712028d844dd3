/* Relaxed updates of a number that return nothing, as compiled code asks for them: `x op= y`,
 * `x = y`, and atomics that do not fetch. One for another host is sent to its owner. */
#ifndef ACCESS_UPDATE_H
#define ACCESS_UPDATE_H

#include "access/cache.h"
#include "access/queue.h"
#include "memory/types.h"
#include "memory/window.h"

/* An update's code is the number of its operation's bit, and then these. The operation takes at
 * most one operand. A *plain* update is a read and then a write, and need not be atomic. */
enum { UPDATE_TYPE_AT = 4, UPDATE_IS_PLAIN = 1 << 8 };
typedef uint32_t update_code;

static inline update_code update_code_of(upl_type type, upl_op op)
{
    return (update_code)type << UPDATE_TYPE_AT | (update_code)__builtin_ctz(op);
}

static inline upl_op update_op(update_code code)
{
    return (upl_op)(1 << (code & 15));
}

static inline upl_type update_type(update_code code)
{
    return (upl_type)(code >> UPDATE_TYPE_AT & 15);
}

static inline size_t update_size(update_code code)
{
    return type_table[update_type(code)].size;
}

/* What it leaves in a number that held `old`. Numbers travel as in <upland/impl/core.h>. */
uint64_t update_apply(update_code code, uint64_t old, uint64_t operand);

/* Sends a plain update under ordering.md's rules 2 and 3, and applies it to the thread's cached
 * copy. Returns false, having done nothing, unless the place is aligned and another host's. */
bool update_send(update_code code, upl_ptr at, uint64_t operand);

/* These two do the same with no call, or else nothing. The first is for any update. */

UPL_IMPL_HELPER bool update_try_send(upl_type type, size_t size, upl_op op, upl_ptr at,
                                     uint64_t operand)
{
    const upl_impl_request request = {op, (uint8_t)type, false, UPL_BLOCKING};
    void *far;
    return !own_cache.has_copies && upl_impl_find_far(at, size, &far) &&
           upl_impl_queue_try_ordered(upl_impl_tag_of(request, NULL), far, operand, 0, NULL);
}

static inline bool update_try_write(upl_ptr at, const void *from, size_t bytes)
{
    if (bytes == sizeof(uint64_t))
        return update_try_send(UPL_U64, sizeof(uint64_t), UPL_SET, at, word_bits(from, bytes));
    return word_type(bytes) &&
           update_try_send(word_type(bytes), bytes, UPL_SET, at, word_bits(from, bytes));
}

#endif
