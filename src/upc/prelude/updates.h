/* The prelude of a file with updates that their owner can perform. It follows atomics.h. `op`,
 * `order` and `type` are constants at every call. */
#include "inline.h"

#include "../compiler_support/update_interface.h"

/* The operations that the translator names. */
enum {
    __upc_op_set = UPL_IMPL_SET,
    __upc_op_and = UPL_IMPL_AND,
    __upc_op_or = UPL_IMPL_OR,
    __upc_op_xor = UPL_IMPL_XOR,
    __upc_op_add = UPL_IMPL_ADD,
    __upc_op_mult = UPL_IMPL_MULT
};

#define CODE(type, op) (unsigned)((type) << __upc_update_type_at | __builtin_ctz((unsigned)(op)))
#define PLAIN_CODE(type, op) (CODE(type, op) | __upc_update_is_plain)

/* While the thread has lanes. No branch depends on the target's host. */
INLINE void __upc_append(__upc_ptr at, unsigned long operand, unsigned long size, unsigned code,
                         int order)
{
    int shift = __builtin_ctzl(size);
    unsigned long place = at.offset - UPL_IMPL_ORIGIN,
                  index = place >> shift | place << (-shift & 63);
    if (__builtin_expect(at.rank < (unsigned)__upc_threads(), 1)) {
        struct __upc_lane *lane =
            __upc_lanes +
            upl_impl_window_of(order == __upc_relaxed_symmetric ? UPL_IMPL_ORIGIN : at.offset,
                               at.rank);
        struct __upc_lane_entry *entry = lane->next;
        if (__builtin_expect(index < lane->ends[shift], 1) &&
            __builtin_expect(entry < __atomic_load_n(&lane->stop, __ATOMIC_RELAXED), 1)) {
            entry->index = (unsigned)index;
            entry->code = code;
            entry->operand = operand;
            __atomic_store_n(&lane->next, entry + 1, __ATOMIC_RELEASE);
            return;
        }
    }
    __upc_defer(at.offset, at.rank, operand, code);
}

/* A plain update that is not made in place, and the same where it is marked. */

INLINE void __upc_send(__upc_ptr at, unsigned long operand, int type, int op)
{
    __upc_update(at.offset, at.rank, operand, PLAIN_CODE(type, op));
    __asm__ __volatile__(""); /* a tail call would hide its line from a profile and from errors */
}

INLINE void __upc_send_marked(__upc_ptr at, unsigned long operand, int type, int op, int order)
{
    if (__upc_lanes)
        __upc_append(at, operand, __upc_size_of(type), PLAIN_CODE(type, op), order);
    else
        __upc_send(at, operand, type, op);
}

/* __upc_atomic, where it is marked. The library keeps in order what no lane takes here. */
INLINE void __upc_marked_atomic(__upc_ptr domain, void *fetched, int op, __upc_ptr target,
                                const void *a, const void *b, __upc_atomic_function *library,
                                int order, int lookup, int has_variables, int type)
{
    unsigned long size = __upc_size_of(type);
    if (!__upc_lanes)
        __upc_atomic(domain, fetched, op, target, a, b, library, order, type, lookup,
                     has_variables);
    else if (op != UPL_IMPL_CSWAP && __upc_is_well_formed(op, fetched, a, b) &&
             __builtin_expect(
                 !upl_impl_key_mismatch(__upc_domain_keys, domain.offset, type, (unsigned)op), 1))
        __upc_append(target, __upc_bits(a, size), size, CODE(type, op), lookup);
    else
        __upc_pass_on(domain, fetched, op, target, a, b, library, size);
}

#define DEFINE_MOVES(T, load, store)                                                               \
    INLINE T load(const void *word)                                                                \
    {                                                                                              \
        T value;                                                                                   \
        LOAD(value, word);                                                                         \
        return value;                                                                              \
    }                                                                                              \
    INLINE void store(void *word, T value)                                                         \
    {                                                                                              \
        STORE(word, value);                                                                        \
    }
DEFINE_MOVES(unsigned char, __upc_load_u8, __upc_store_u8)
DEFINE_MOVES(unsigned short, __upc_load_u16, __upc_store_u16)
DEFINE_MOVES(unsigned, __upc_load_u32, __upc_store_u32)
DEFINE_MOVES(unsigned long, __upc_load_u64, __upc_store_u64)
DEFINE_MOVES(float, __upc_load_float, __upc_store_float)
DEFINE_MOVES(double, __upc_load_double, __upc_store_double)
