/* <bupc_collectivev.h>: collective calls on one private value of each thread. */
#include "base/numbers.h"
#include "collective/reduce/fixed_tree.h"
#include "collective/relocate.h"
#include "upc/collective.h"
#include "upc/face.h"

#include <upland/relocation.h>

EXPORTED void __upc_allv_broadcast(void *value, size_t bytes, int root)
{
    COLLECTIVE_FACE("bupc_allv_broadcast");
    upl_team_broadcast(upl_team_world(), value, bytes, root);
}

EXPORTED void __upc_allv_scatter(void *value, size_t bytes, int root, const void *array)
{
    COLLECTIVE_FACE("bupc_allv_scatter");
    upl_team_scatter(upl_team_world(), value, array, bytes, root);
}

EXPORTED void *__upc_allv_gather(const void *value, size_t bytes, int root, void *array)
{
    COLLECTIVE_FACE("bupc_allv_gather");
    upl_team_gather(upl_team_world(), array, value, bytes, root);
    return array;
}

EXPORTED void *__upc_allv_gather_all(const void *value, size_t bytes, void *array)
{
    COLLECTIVE_FACE("bupc_allv_gather_all");
    upl_team_allgather(upl_team_world(), array, value, bytes);
    return array;
}

EXPORTED void __upc_allv_permute(void *value, size_t bytes, int to)
{
    COLLECTIVE_FACE("bupc_allv_permute");
    relocate_permute_value(value, bytes, to);
}

/* Reductions. A program names the type and the call by the function that does the same for arrays.
 * Their addresses are taken here, away from their definitions, so that they are the program's. */

typedef void __upc_allv_reduction(upl_ptr, upl_ptr, upc_op_t, size_t, size_t, void (*)(void),
                                  upc_flag_t);

/* clang-format off */
#define FAMILIES(X)                                                                                \
    X(UPL_I8,          upc_all_reduceC,  upc_all_prefix_reduceC,  bupc_all_reduce_allC)            \
    X(UPL_U8,          upc_all_reduceUC, upc_all_prefix_reduceUC, bupc_all_reduce_allUC)           \
    X(UPL_I16,         upc_all_reduceS,  upc_all_prefix_reduceS,  bupc_all_reduce_allS)            \
    X(UPL_U16,         upc_all_reduceUS, upc_all_prefix_reduceUS, bupc_all_reduce_allUS)           \
    X(UPL_I32,         upc_all_reduceI,  upc_all_prefix_reduceI,  bupc_all_reduce_allI)            \
    X(UPL_U32,         upc_all_reduceUI, upc_all_prefix_reduceUI, bupc_all_reduce_allUI)           \
    X(UPL_I64,         upc_all_reduceL,  upc_all_prefix_reduceL,  bupc_all_reduce_allL)            \
    X(UPL_U64,         upc_all_reduceUL, upc_all_prefix_reduceUL, bupc_all_reduce_allUL)           \
    X(UPL_FLOAT,       upc_all_reduceF,  upc_all_prefix_reduceF,  bupc_all_reduce_allF)            \
    X(UPL_DOUBLE,      upc_all_reduceD,  upc_all_prefix_reduceD,  bupc_all_reduce_allD)            \
    X(UPL_LONG_DOUBLE, upc_all_reduceLD, upc_all_prefix_reduceLD, bupc_all_reduce_allLD)
/* clang-format on */

#define DECLARE(type, ...) EXPORTED __upc_allv_reduction __VA_ARGS__;
FAMILIES(DECLARE)

typedef struct family {
    upl_type type;
    __upc_allv_reduction *reduce, *prefix_reduce, *reduce_all;
} family;

#define ROW(...) {__VA_ARGS__},
static const family families[] = {FAMILIES(ROW)};

static const family *family_of(const char *call, __upc_allv_reduction *function)
{
    for (const family *each = families; each < families + COUNT_OF(families); each++) {
        if (function == each->reduce || function == each->prefix_reduce ||
            function == each->reduce_all)
            return each;
    }
    fatal("%s: the function is not one of <upc_collective.h>'s reductions", call);
}

EXPORTED void __upc_allv_reduce(__upc_allv_reduction *function, void *value, size_t bytes, int root,
                                upc_op_t op)
{
    COLLECTIVE_FACE("bupc_allv_reduce");
    (void)bytes;
    if (root < 0 || root >= upl_ranks())
        fatal("%s: there is no thread %d; the job's last is %d", status_call, root,
              upl_ranks() - 1);
    const upl_reducer how = upc_built_in_reducer(family_of(status_call, function)->type, op);
    fixed_tree_call(CALL_VALUE_REDUCE, value, &how, root);
}

EXPORTED void __upc_allv_reduce_each(__upc_allv_reduction *function, void *value, size_t bytes,
                                     upc_op_t op)
{
    const family *found = family_of("bupc_allv_reduce_all or bupc_allv_prefix_reduce", function);
    const call_kind kind =
        function == found->reduce_all ? CALL_VALUE_REDUCE_ALL : CALL_VALUE_PREFIX_REDUCE;
    COLLECTIVE_FACE(call_name(kind));
    (void)bytes;
    const upl_reducer how = upc_built_in_reducer(found->type, op);
    fixed_tree_call(kind, value, &how, 0);
}
