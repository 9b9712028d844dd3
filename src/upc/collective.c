/* <upc_collective.h>. */
#include "upc/collective.h"

#include "upc/face.h"

#include <upc/upc_collective.h>
#include <upland/arrays.h>

/* NOSYNC is as strong as MYSYNC, which costs no more here. */
static upl_together sync_of(upc_flag_t flags)
{
    const int entries = UPC_IN_NOSYNC | UPC_IN_MYSYNC | UPC_IN_ALLSYNC;
    const int in = flags & entries, out = flags & ~entries;
    if ((in & (in - 1)) || (out & (out - 1)) || (unsigned)out > UPC_OUT_ALLSYNC)
        fatal("%s: the flags are 0x%x; give at most one UPC_IN_ flag and one UPC_OUT_ flag",
              status_call, (unsigned)flags);
    return (upl_together)((in & (UPC_IN_NOSYNC | UPC_IN_MYSYNC) ? 0 : UPL_ENTER_TOGETHER) |
                          (out & (UPC_OUT_NOSYNC | UPC_OUT_MYSYNC) ? 0 : UPL_LEAVE_TOGETHER));
}

EXPORTED void upc_all_broadcast(upl_ptr to, upl_ptr from, size_t bytes, upc_flag_t flags)
{
    COLLECTIVE_FACE(__func__);
    upl_array_broadcast(to, from, bytes, sync_of(flags));
}

EXPORTED void upc_all_scatter(upl_ptr to, upl_ptr from, size_t bytes, upc_flag_t flags)
{
    COLLECTIVE_FACE(__func__);
    upl_array_scatter(to, from, bytes, sync_of(flags));
}

EXPORTED void upc_all_gather(upl_ptr to, upl_ptr from, size_t bytes, upc_flag_t flags)
{
    COLLECTIVE_FACE(__func__);
    upl_array_gather(to, from, bytes, sync_of(flags));
}

EXPORTED void upc_all_gather_all(upl_ptr to, upl_ptr from, size_t bytes, upc_flag_t flags)
{
    COLLECTIVE_FACE(__func__);
    upl_array_gather_all(to, from, bytes, sync_of(flags));
}

EXPORTED void upc_all_exchange(upl_ptr to, upl_ptr from, size_t bytes, upc_flag_t flags)
{
    COLLECTIVE_FACE(__func__);
    upl_array_exchange(to, from, bytes, sync_of(flags));
}

EXPORTED void upc_all_permute(upl_ptr to, upl_ptr from, upl_ptr order, size_t bytes,
                              upc_flag_t flags)
{
    COLLECTIVE_FACE(__func__);
    upl_array_permute(to, from, order, bytes, sync_of(flags));
}

/* Reductions */

typedef void any_function(void);

typedef struct element_type {
    upl_type tag;
    /* A reducer's, whose context points to the program's function. */
    void (*fold)(const void *, void *, const void *, size_t, void *);
} element_type;

upl_reducer upc_built_in_reducer(upl_type type, upc_op_t op)
{
    const upc_op_t bitwise = UPC_AND | UPC_OR | UPC_XOR,
                   others = UPC_ADD | UPC_MULT | UPC_MIN | UPC_MAX | UPC_LOGAND | UPC_LOGOR;
    if (op == UPC_FUNC || op == UPC_NONCOMM_FUNC)
        fatal("%s: UPC_FUNC and UPC_NONCOMM_FUNC need a function, but func is null", status_call);
    if (op <= 0 || (op & (op - 1)) || !(op & (bitwise | others)))
        fatal("%s: 0x%x is not one operation of a reduction; give one such as UPC_ADD", status_call,
              (unsigned)op);
    if ((op & bitwise) && type >= UPL_FLOAT)
        fatal("%s: UPC_AND, UPC_OR and UPC_XOR need an integer type", status_call);
    return upl_reducer_of(type, (upl_op)op); /* the two have the same values */
}

static upl_reducer reducer_for(element_type type, upc_op_t op, any_function *const *function)
{
    if (!*function || (op != UPC_FUNC && op != UPC_NONCOMM_FUNC))
        return upc_built_in_reducer(type.tag, op);
    return (upl_reducer){type.fold, function, upl_reducer_of(type.tag, UPL_ADD).size,
                         op == UPC_FUNC, (uint16_t)type.tag};
}

#define DEFINE_FACE(T, tag, fold, call, runs)                                                      \
    EXPORTED void call(upl_ptr to, upl_ptr from, upc_op_t op, size_t count, size_t block,          \
                       T (*function)(T, T), upc_flag_t flags)                                      \
    {                                                                                              \
        COLLECTIVE_FACE(#call);                                                                    \
        any_function *const any = (any_function *)function;                                        \
        runs(to, from, count, block, reducer_for((element_type){tag, fold}, op, &any),             \
             sync_of(flags));                                                                      \
    }

#define DEFINE_TYPE(T, tag, fold, reduce, prefix_reduce, reduce_all)                               \
    static void fold(const void *context, void *total, const void *elements, size_t count,         \
                     void *running)                                                                \
    {                                                                                              \
        typedef __typeof__(T) __attribute__((aligned(1), may_alias)) element;                      \
        T (*function)(T, T) = (T(*)(T, T))(*(any_function *const *)context);                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            *(element *)total = function(*(element *)total, ((const element *)elements)[i]);       \
            if (running)                                                                           \
                ((element *)running)[i] = *(element *)total;                                       \
        }                                                                                          \
    }                                                                                              \
    DEFINE_FACE(T, tag, fold, reduce, upl_array_reduce)                                            \
    DEFINE_FACE(T, tag, fold, prefix_reduce, upl_array_prefix_reduce)                              \
    DEFINE_FACE(T, tag, fold, reduce_all, upl_array_reduce_all)

/* clang-format off */
DEFINE_TYPE(signed char, UPL_I8, fold_char,
            upc_all_reduceC, upc_all_prefix_reduceC, bupc_all_reduce_allC)
DEFINE_TYPE(unsigned char, UPL_U8, fold_uchar,
            upc_all_reduceUC, upc_all_prefix_reduceUC, bupc_all_reduce_allUC)
DEFINE_TYPE(short, UPL_I16, fold_short,
            upc_all_reduceS, upc_all_prefix_reduceS, bupc_all_reduce_allS)
DEFINE_TYPE(unsigned short, UPL_U16, fold_ushort,
            upc_all_reduceUS, upc_all_prefix_reduceUS, bupc_all_reduce_allUS)
DEFINE_TYPE(int, UPL_I32, fold_int,
            upc_all_reduceI, upc_all_prefix_reduceI, bupc_all_reduce_allI)
DEFINE_TYPE(unsigned, UPL_U32, fold_uint,
            upc_all_reduceUI, upc_all_prefix_reduceUI, bupc_all_reduce_allUI)
DEFINE_TYPE(long, UPL_I64, fold_long,
            upc_all_reduceL, upc_all_prefix_reduceL, bupc_all_reduce_allL)
DEFINE_TYPE(unsigned long, UPL_U64, fold_ulong,
            upc_all_reduceUL, upc_all_prefix_reduceUL, bupc_all_reduce_allUL)
DEFINE_TYPE(float, UPL_FLOAT, fold_float,
            upc_all_reduceF, upc_all_prefix_reduceF, bupc_all_reduce_allF)
DEFINE_TYPE(double, UPL_DOUBLE, fold_double,
            upc_all_reduceD, upc_all_prefix_reduceD, bupc_all_reduce_allD)
DEFINE_TYPE(long double, UPL_LONG_DOUBLE, fold_ldouble,
            upc_all_reduceLD, upc_all_prefix_reduceLD, bupc_all_reduce_allLD)
/* clang-format on */
