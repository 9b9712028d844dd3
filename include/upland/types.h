/* The vocabulary of accesses: element types, operations, memory orders and completion. */
#ifndef UPLAND_TYPES_H
#define UPLAND_TYPES_H

#include <upland/impl/core.h>
#include <upland/pointer.h>

typedef enum upl_type {
    UPL_I8 = 1,
    UPL_U8,
    UPL_I16,
    UPL_U16,
    UPL_I32,
    UPL_U32,
    UPL_I64,
    UPL_U64,
    UPL_FLOAT,
    UPL_DOUBLE,
    UPL_PTR,
    /* Only for reducers (reducer.h). */
    UPL_LONG_DOUBLE,
    UPL_FLOAT_COMPLEX,
    UPL_DOUBLE_COMPLEX,
    UPL_LONG_DOUBLE_COMPLEX
} upl_type;

/* What each operation stores, where `x` is the target's value and `a` and `b` are the operands.
 * Integers wrap, signed ones too. */
typedef enum upl_op {
    /* Every type. */
    UPL_GET = 1 << 0,   /* nothing */
    UPL_SET = 1 << 1,   /* a */
    UPL_CSWAP = 1 << 2, /* b if x == a, as C or upl_ptr_equal compares; never fails spuriously */
    /* Integers. */
    UPL_AND = 1 << 3, /* x & a */
    UPL_OR = 1 << 4,  /* x | a */
    UPL_XOR = 1 << 5, /* x ^ a */
    /* Integers, float and double. */
    UPL_ADD = 1 << 6,  /* x + a */
    UPL_SUB = 1 << 7,  /* x - a */
    UPL_MULT = 1 << 8, /* x * a */
    UPL_INC = 1 << 9,  /* x + 1 */
    UPL_DEC = 1 << 10, /* x - 1 */
    UPL_MIN = 1 << 11, /* x < a ? x : a */
    UPL_MAX = 1 << 12, /* x > a ? x : a */
    /* Only for reducers (reducer.h). */
    UPL_LOGAND = 1 << 13, /* x && a */
    UPL_LOGOR = 1 << 14,  /* x || a */
    UPL_LOGXOR = 1 << 15, /* !x != !a */
    UPL_MINLOC = 1 << 16, /* the UPL_LOCATED pair with the lesser value */
    UPL_MAXLOC = 1 << 17  /* the one with the greater */
} upl_op;

/* A set of operations, such as UPL_GET | UPL_ADD. */
typedef uint32_t upl_ops;

typedef enum upl_order {
    /* Ordered only with the same thread's accesses to the same location. It never tears, and a
     * loop that polls a location sees it change. */
    UPL_RELAXED,
    /* Completes everything that the thread issued before it, and precedes everything after it.
     * All strict accesses of the job fall in one order. */
    UPL_STRICT
} upl_order;

/* How the caller learns that an operation is complete. */
typedef enum upl_completion {
    UPL_BLOCKING,       /* any result is there when the call returns */
    UPL_BY_HANDLE,      /* by upl_sync or upl_test */
    UPL_BY_SYNC_PENDING /* by upl_sync_pending */
} upl_completion;

/* A non-blocking operation. It needs no freeing, and a zeroed one is complete. */
typedef struct upl_handle {
    uint64_t upl_impl_ticket;
} upl_handle;

/* The one table of types. Each header expands it into the functions that its columns name.
 *
 *    C type, tag, kind, access functions,
 *    domain type, its functions, reduction,
 *    view type, its functions */
/* clang-format off */
#define UPL_IMPL_NUMBER_TYPES(X)                                                                   \
    X(int8_t,   UPL_I8,     UPL_IMPL_SIGNED,   upl_get_i8,     upl_put_i8,                         \
      upl_domain_i8,     upl_atomic_fetch_i8,     upl_atomic_start_i8,     upl_reduce_i8,          \
      upl_view_i8,     upl_view_of_i8,     upl_view_get_i8,     upl_view_put_i8,                   \
      upl_view_fetch_i8,     upl_view_start_i8)                                                    \
    X(uint8_t,  UPL_U8,     UPL_IMPL_UNSIGNED, upl_get_u8,     upl_put_u8,                         \
      upl_domain_u8,     upl_atomic_fetch_u8,     upl_atomic_start_u8,     upl_reduce_u8,          \
      upl_view_u8,     upl_view_of_u8,     upl_view_get_u8,     upl_view_put_u8,                   \
      upl_view_fetch_u8,     upl_view_start_u8)                                                    \
    X(int16_t,  UPL_I16,    UPL_IMPL_SIGNED,   upl_get_i16,    upl_put_i16,                        \
      upl_domain_i16,    upl_atomic_fetch_i16,    upl_atomic_start_i16,    upl_reduce_i16,         \
      upl_view_i16,    upl_view_of_i16,    upl_view_get_i16,    upl_view_put_i16,                  \
      upl_view_fetch_i16,    upl_view_start_i16)                                                   \
    X(uint16_t, UPL_U16,    UPL_IMPL_UNSIGNED, upl_get_u16,    upl_put_u16,                        \
      upl_domain_u16,    upl_atomic_fetch_u16,    upl_atomic_start_u16,    upl_reduce_u16,         \
      upl_view_u16,    upl_view_of_u16,    upl_view_get_u16,    upl_view_put_u16,                  \
      upl_view_fetch_u16,    upl_view_start_u16)                                                   \
    X(int32_t,  UPL_I32,    UPL_IMPL_SIGNED,   upl_get_i32,    upl_put_i32,                        \
      upl_domain_i32,    upl_atomic_fetch_i32,    upl_atomic_start_i32,    upl_reduce_i32,         \
      upl_view_i32,    upl_view_of_i32,    upl_view_get_i32,    upl_view_put_i32,                  \
      upl_view_fetch_i32,    upl_view_start_i32)                                                   \
    X(uint32_t, UPL_U32,    UPL_IMPL_UNSIGNED, upl_get_u32,    upl_put_u32,                        \
      upl_domain_u32,    upl_atomic_fetch_u32,    upl_atomic_start_u32,    upl_reduce_u32,         \
      upl_view_u32,    upl_view_of_u32,    upl_view_get_u32,    upl_view_put_u32,                  \
      upl_view_fetch_u32,    upl_view_start_u32)                                                   \
    X(int64_t,  UPL_I64,    UPL_IMPL_SIGNED,   upl_get_i64,    upl_put_i64,                        \
      upl_domain_i64,    upl_atomic_fetch_i64,    upl_atomic_start_i64,    upl_reduce_i64,         \
      upl_view_i64,    upl_view_of_i64,    upl_view_get_i64,    upl_view_put_i64,                  \
      upl_view_fetch_i64,    upl_view_start_i64)                                                   \
    X(uint64_t, UPL_U64,    UPL_IMPL_UNSIGNED, upl_get_u64,    upl_put_u64,                        \
      upl_domain_u64,    upl_atomic_fetch_u64,    upl_atomic_start_u64,    upl_reduce_u64,         \
      upl_view_u64,    upl_view_of_u64,    upl_view_get_u64,    upl_view_put_u64,                  \
      upl_view_fetch_u64,    upl_view_start_u64)                                                   \
    X(float,    UPL_FLOAT,  UPL_IMPL_FLOATING, upl_get_float,  upl_put_float,                      \
      upl_domain_float,  upl_atomic_fetch_float,  upl_atomic_start_float,  upl_reduce_float,       \
      upl_view_float,  upl_view_of_float,  upl_view_get_float,  upl_view_put_float,                \
      upl_view_fetch_float,  upl_view_start_float)                                                 \
    X(double,   UPL_DOUBLE, UPL_IMPL_FLOATING, upl_get_double, upl_put_double,                     \
      upl_domain_double, upl_atomic_fetch_double, upl_atomic_start_double, upl_reduce_double,      \
      upl_view_double, upl_view_of_double, upl_view_get_double, upl_view_put_double,               \
      upl_view_fetch_double, upl_view_start_double)

#define UPL_IMPL_TYPES(X)                                                                          \
    UPL_IMPL_NUMBER_TYPES(X)                                                                       \
    X(upl_ptr,  UPL_PTR,    UPL_IMPL_POINTER,  upl_get_ptr,    upl_put_ptr,                        \
      upl_domain_ptr,    upl_atomic_fetch_ptr,    upl_atomic_start_ptr,    /* none */,             \
      upl_view_ptr,    upl_view_of_ptr,    upl_view_get_ptr,    upl_view_put_ptr,                  \
      upl_view_fetch_ptr,    upl_view_start_ptr)
/* clang-format on */

#endif
