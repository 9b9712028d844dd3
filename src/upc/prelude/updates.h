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
INLINE void __upc_append(struct __upc_lane *lanes, __upc_ptr at, unsigned long operand,
                         unsigned long size, unsigned code, int order)
{
    int shift = __builtin_ctzl(size);
    unsigned long place = at.offset - UPL_IMPL_ORIGIN,
                  index = place >> shift | place << (-shift & 63);
    if (__builtin_expect(at.rank < (unsigned)__upc_threads(), 1)) {
        struct __upc_lane *lane =
            lanes + upl_impl_window_of(
                        order == __upc_relaxed_symmetric ? UPL_IMPL_ORIGIN : at.offset, at.rank);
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

/* A plain update, and the same where it is marked. An integer's operand is widened, so that no
 * arithmetic is signed. */
#define DEFINE_UPDATE(T, Operand, type, update, marked, BITS, RESULT)                              \
    INLINE void update(__upc_ptr at, Operand y, int op, int order)                                 \
    {                                                                                              \
        void *word;                                                                                \
        T x;                                                                                       \
        if (!__upc_find(at, sizeof(T), order, &word)) {                                            \
            __upc_update(at.offset, at.rank, BITS(T), PLAIN_CODE(type, op));                       \
            return;                                                                                \
        }                                                                                          \
        if (op != __upc_op_set)                                                                    \
            LOAD(x, word);                                                                         \
        x = (T)(op == __upc_op_set ? y : RESULT);                                                  \
        STORE(word, x);                                                                            \
    }                                                                                              \
    INLINE void marked(__upc_ptr at, Operand y, int op, int order)                                 \
    {                                                                                              \
        if (__upc_lanes)                                                                           \
            __upc_append(__upc_lanes, at, BITS(T), sizeof(T), PLAIN_CODE(type, op), order);        \
        else                                                                                       \
            update(at, y, op, order);                                                              \
    }

#define INTEGER_BITS(T) (T) y
#define INTEGER_RESULT                                                                             \
    (op == __upc_op_add   ? x + y                                                                  \
     : op == __upc_op_xor ? x ^ y                                                                  \
     : op == __upc_op_or  ? x | y                                                                  \
     : op == __upc_op_and ? x & y                                                                  \
                          : x * y)
#define INTEGER_UPDATE(T, type, update, marked)                                                    \
    DEFINE_UPDATE(T, unsigned long, type, update, marked, INTEGER_BITS, INTEGER_RESULT)

#define REAL_BITS(T) upl_impl_bits(&y, sizeof(T))
#define REAL_UPDATE(T, type, update, marked)                                                       \
    DEFINE_UPDATE(T, T, type, update, marked, REAL_BITS, (op == __upc_op_add ? x + y : x * y))

INTEGER_UPDATE(unsigned char, __upc_type_u8, __upc_update_u8, __upc_marked_u8)
INTEGER_UPDATE(unsigned short, __upc_type_u16, __upc_update_u16, __upc_marked_u16)
INTEGER_UPDATE(unsigned, __upc_type_u32, __upc_update_u32, __upc_marked_u32)
INTEGER_UPDATE(unsigned long, __upc_type_u64, __upc_update_u64, __upc_marked_u64)
REAL_UPDATE(float, __upc_type_float, __upc_update_float, __upc_marked_float)
REAL_UPDATE(double, __upc_type_double, __upc_update_double, __upc_marked_double)
