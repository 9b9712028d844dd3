/* Locks in global memory: a ticket lock that knows its holder. */
#include <upland/sync.h>

#include "base/status.h"
#include "base/ticket.h"
#include "global/queue.h"
#include "global/types.h"
#include "global/window.h"

#include <assert.h>
#include <stdalign.h>

typedef struct lock_words {
    ticket_lock tickets;
    /* The holder's identity, or 0. Only the holder writes it, so a thread that reads its own
     * identity here holds the lock, whatever the memory order. */
    _Atomic uint64_t holder;
} lock_words;

static_assert(sizeof(lock_words) <= sizeof(upl_lock_state), "a lock must fit its public type");

/* The rank in the high half, and in the low half a number that no other of its threads has had. */
static uint64_t identity(void)
{
    static _Atomic uint32_t threads;
    static UPL_IMPL_THREAD_LOCAL uint64_t mine;
    if (mine == 0)
        mine = (uint64_t)upl_impl_job.rank << 32 | ++threads;
    return mine;
}

static lock_words *find_lock(const char *call, upl_ptr lock)
{
    pending_complete();
    return window_require(call, lock, sizeof(upl_lock_state), alignof(upl_lock_state));
}

static lock_words *find_lock_to_take(const char *call, upl_ptr lock)
{
    pending_pause();
    lock_words *words = find_lock(call, lock);
    if (atomic_load_explicit(&words->holder, memory_order_relaxed) == identity())
        fatal("%s: this thread already holds the lock at %s; unlock it first", call,
              pointer_phrase(lock).text);
    return words;
}

static void hold(lock_words *words)
{
    atomic_store_explicit(&words->holder, identity(), memory_order_relaxed);
    upl_impl_fence_unless_x86();
}

void upl_lock(upl_ptr lock)
{
    lock_words *words = find_lock_to_take(__func__, lock);
    ticket_acquire(&words->tickets);
    hold(words);
}

bool upl_trylock(upl_ptr lock)
{
    lock_words *words = find_lock_to_take(__func__, lock);
    bool taken = ticket_try_acquire(&words->tickets);
    if (taken)
        hold(words);
    return taken;
}

void upl_unlock(upl_ptr lock)
{
    lock_words *words = find_lock(__func__, lock);
    uint64_t holder = atomic_load_explicit(&words->holder, memory_order_relaxed);
    if (holder != identity())
        fatal("upl_unlock: this thread does not hold the lock at %s; %s does",
              pointer_phrase(lock).text,
              holder ? phrase_of("a thread of rank %d", (int)(holder >> 32)).text : "nobody");
    atomic_store_explicit(&words->holder, 0, memory_order_relaxed);
    ticket_release(&words->tickets);
    upl_impl_fence_unless_x86();
}
