/* <bupc_collectivev.h>: collective calls on private values, through one array that grows as needed.
 * Each rank touches only its own part, and no call uses that part after it has returned. */
#include "base/numbers.h"
#include "upc/face.h"

#include <upc/upc_types.h>
#include <upland/arrays.h>
#include <upland/heap.h>

#include <string.h>

/* Any of upc_all_reduceI and its kin. They differ only in the function, which is null here. */
typedef void __upc_allv_reduction(upl_ptr, upl_ptr, upc_op_t, size_t, size_t, void (*)(void),
                                  upc_flag_t);

/* A rank's part has a source and then a destination, of `room` bytes each. */
static upl_ptr source;
static size_t room;

static upl_ptr destination(int rank)
{
    return upl_ptr_add_bytes(upl_ptr_part(source, rank), (ptrdiff_t)room);
}

static size_t for_all(size_t bytes)
{
    return bytes * (size_t)upl_ranks();
}

static void require_thread(int thread)
{
    if (thread < 0 || thread >= upl_ranks())
        fatal("%s: there is no thread %d; the job's last is %d", status_call, thread,
              upl_ranks() - 1);
}

/* `needed` is the same on every rank. */
static void give(size_t needed, const void *value, size_t bytes)
{
    if (needed > room) {
        upl_free_all(source);
        room = round_up(larger(needed, 2 * room), KIB);
        upl_check(upl_alloc_all((size_t)upl_ranks(), (upl_layout){2 * room, 1}, &source));
    }
    if (bytes > 0)
        memcpy(upl_local(upl_ptr_part(source, upl_rank())), value, bytes);
}

static void take(void *value, size_t bytes)
{
    memcpy(value, upl_local(destination(upl_rank())), bytes);
}

static void require_array(const void *array)
{
    if (!array)
        fatal("%s: the array is null", status_call);
}

EXPORTED void __upc_allv_broadcast(void *value, size_t bytes, int root)
{
    FACE("bupc_allv_broadcast");
    require_thread(root);
    give(bytes, value, bytes);
    upl_array_broadcast(destination(0), upl_ptr_part(source, root), bytes, UPL_OWN_DATA);
    take(value, bytes);
}

EXPORTED void __upc_allv_scatter(void *value, size_t bytes, int root, const void *array)
{
    FACE("bupc_allv_scatter");
    require_thread(root);
    if (root == upl_rank())
        require_array(array);
    give(for_all(bytes), array, root == upl_rank() ? for_all(bytes) : 0);
    upl_array_scatter(destination(0), upl_ptr_part(source, root), bytes, UPL_OWN_DATA);
    take(value, bytes);
}

EXPORTED void *__upc_allv_gather(const void *value, size_t bytes, int root, void *array)
{
    FACE("bupc_allv_gather");
    require_thread(root);
    give(for_all(bytes), value, bytes);
    upl_array_gather(destination(root), source, bytes, UPL_OWN_DATA);
    if (root == upl_rank()) {
        require_array(array);
        take(array, for_all(bytes));
    }
    return array;
}

EXPORTED void *__upc_allv_gather_all(const void *value, size_t bytes, void *array)
{
    FACE("bupc_allv_gather_all");
    require_array(array);
    give(for_all(bytes), value, bytes);
    upl_array_gather_all(destination(0), source, bytes, UPL_OWN_DATA);
    take(array, for_all(bytes));
    return array;
}

/* The permutation follows the value. */
EXPORTED void __upc_allv_permute(void *value, size_t bytes, int to)
{
    FACE("bupc_allv_permute");
    size_t place = round_up(bytes, sizeof to);
    give(place + sizeof to, value, bytes);
    upl_ptr order = upl_ptr_add_bytes(source, (ptrdiff_t)place);
    memcpy(upl_local(upl_ptr_part(order, upl_rank())), &to, sizeof to);
    upl_array_permute(destination(0), source, order, bytes, UPL_TOGETHER);
    take(value, bytes);
}

EXPORTED void __upc_allv_reduce(__upc_allv_reduction *reduce, void *value, size_t bytes, int root,
                                upc_op_t op)
{
    FACE("bupc_allv_reduce");
    require_thread(root);
    give(bytes, value, bytes);
    reduce(destination(root), source, op, (size_t)upl_ranks(), 1, NULL,
           UPC_IN_MYSYNC | UPC_OUT_MYSYNC);
    if (root == upl_rank())
        take(value, bytes);
}

EXPORTED void __upc_allv_reduce_each(__upc_allv_reduction *reduce, void *value, size_t bytes,
                                     upc_op_t op)
{
    FACE("bupc_allv_reduce_all or bupc_allv_prefix_reduce");
    give(bytes, value, bytes);
    reduce(destination(0), source, op, (size_t)upl_ranks(), 1, NULL,
           UPC_IN_MYSYNC | UPC_OUT_MYSYNC);
    take(value, bytes);
}
