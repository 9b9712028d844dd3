#include "global/collective.h"

#include "base/status.h"
#include "job/job.h"

#include <upland/collective.h>

#include <string.h>

#define REDUCTIONS (UPL_ADD | UPL_MULT | UPL_MIN | UPL_MAX | UPL_AND | UPL_OR | UPL_XOR)

void collective_share(const collective_call *call, void *value, size_t bytes, int root)
{
    bool sending = upl_impl_job.rank == root;
    size_t done = 0;
    do {
        size_t step = smaller(bytes - done, BARRIER_VALUE_SIZE);
        char *piece = step > 0 ? (char *)value + done : NULL;
        upl_check(barrier_meet(call, piece, sending ? step : 0));
        if (piece && !sending)
            memcpy(piece, barrier_value(root), step);
        done += step;
    } while (done < bytes);
}

upl_status collective_status(call_id id, upl_status mine)
{
    const collective_call call = {id, {0}};
    upl_check(barrier_meet(&call, &mine, sizeof mine));
    for (int rank = 0; rank < upl_impl_job.ranks; rank++) {
        upl_status theirs;
        memcpy(&theirs, barrier_value(rank), sizeof theirs);
        if (theirs != UPL_OK) {
            collective_share(&call, status_message(), STATUS_MESSAGE_SIZE, rank);
            return theirs;
        }
    }
    return UPL_OK;
}

void upl_broadcast(void *value, size_t bytes, int root)
{
    job_require(__func__);
    if (root < 0 || root >= upl_impl_job.ranks)
        fatal("upl_broadcast: the root is %d, but the job's ranks are 0 to %d", root,
              upl_impl_job.ranks - 1);
    if (!value && bytes > 0)
        fatal("upl_broadcast: the value of %zu bytes is at NULL", bytes);
    const collective_call call = {CALL_BROADCAST, {bytes, (uint64_t)root}};
    collective_share(&call, value, bytes, root);
}

uint64_t upl_impl_reduce(upl_type type, upl_op op, uint64_t bits)
{
    if (!op_find(op) || !(op & REDUCTIONS))
        fatal("upl_reduce: %s is not a reduction; use one of %s", ops_phrase(op).text,
              ops_phrase(REDUCTIONS).text);
    upl_check(type_check_ops("upl_reduce", type, op));
    const collective_call call = {CALL_REDUCE, {type, op}};
    upl_check(barrier_meet(&call, &bits, sizeof bits));

    const type_facts *facts = type_find(type);
    uint64_t total = upl_impl_bits(barrier_value(0), sizeof bits);
    for (int rank = 1; rank < upl_impl_job.ranks; rank++) {
        uint64_t next = upl_impl_bits(barrier_value(rank), sizeof bits);
        total = upl_impl_apply(facts->kind, facts->size, op, total, next, 0);
    }
    return total;
}
