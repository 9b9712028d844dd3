/* Barriers, the fence and locks. */
#include "base/wait.h"
#include "upc/face.h"
#include "upc/state.h"

#include <upland/collective.h>
#include <upland/heap.h>
#include <upland/sync.h>

void __upc_notify(void)
{
    COLLECTIVE_FACE("upc_notify");
    upl_barrier_notify(UPL_ANY_ID);
}

void __upc_notify_with(int value)
{
    COLLECTIVE_FACE("upc_notify");
    upl_barrier_notify(value);
}

void __upc_wait(void)
{
    FACE("upc_wait");
    upl_barrier_wait(UPL_ANY_ID);
}

void __upc_wait_with(int value)
{
    FACE("upc_wait");
    upl_barrier_wait(value);
}

HOT void __upc_barrier(void)
{
    COLLECTIVE_FACE("upc_barrier");
    upl_barrier();
}

void __upc_barrier_with(int value)
{
    COLLECTIVE_FACE("upc_barrier");
    upl_barrier_notify(value);
    upl_barrier_wait(value);
}

void __upc_fence(void)
{
    FACE("upc_fence");
    upl_fence();
}

EXPORTED upl_ptr upc_global_lock_alloc(void)
{
    FACE(__func__);
    upl_ptr lock;
    upl_check(upl_alloc(sizeof(upl_lock_state), &lock));
    return lock;
}

/* The ranks take turns to own them, so that no rank serves them all. */
EXPORTED upl_ptr upc_all_lock_alloc(void)
{
    UPL_IMPL_COLLECTIVE_FACE(__func__, 0);
    job_upc *state = upc_state();
    const int owner = state->next_lock_owner;
    upl_ptr lock = upl_rank() == owner ? upc_global_lock_alloc() : UPL_NULL;
    upl_broadcast(&lock, sizeof lock, owner);
    state->next_lock_owner = (owner + 1) % upl_ranks();
    return lock;
}

EXPORTED void upc_lock_free(upl_ptr lock)
{
    FACE(__func__);
    upl_free(lock);
}

EXPORTED void upc_all_lock_free(upl_ptr lock)
{
    COLLECTIVE_FACE(__func__);
    upl_free_all(lock);
}

EXPORTED void upc_lock(upl_ptr lock)
{
    FACE(__func__);
    upl_lock(lock);
}

/* Programs spin on this, so a failure lets the holder run. */
EXPORTED int upc_lock_attempt(upl_ptr lock)
{
    FACE(__func__);
    bool is_taken = upl_try_lock(lock);
    if (!is_taken)
        wait_poll();
    return is_taken;
}

EXPORTED void upc_unlock(upl_ptr lock)
{
    FACE(__func__);
    upl_unlock(lock);
}
