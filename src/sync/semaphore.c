/* A semaphore is a pointer to its 64-bit count. That is the first word of a 16-byte
 * allocation, or for a boolean one the second, so a poster knows the kind without asking.
 *
 * No post is missed: a waiter sleeps only while the count is the value that it saw, and a post is
 * a signal, which wakes the word's waiters after it has changed the count. */
#include "sync/semaphore.h"

#include "access/atomic.h"
#include "base/status.h"
#include "base/wait.h"
#include "memory/types.h"
#include "observe/awaiting.h"
#include "sync/futex.h"

#include <upland/heap.h>
#include <upland/sync.h>

enum { ALLOCATION = 16, BOOLEAN_AT = 8 };

bool global_semaphore_is_boolean(upl_ptr semaphore)
{
    return semaphore.offset % ALLOCATION == BOOLEAN_AT;
}

upl_status global_semaphore_create(bool is_boolean, upl_ptr *semaphore)
{
    upl_ptr memory;
    TRY(upl_alloc(ALLOCATION, &memory));
    *semaphore = upl_ptr_add_bytes(memory, is_boolean ? BOOLEAN_AT : 0);
    return UPL_OK;
}

void global_semaphore_destroy(upl_ptr semaphore)
{
    upl_free(
        upl_ptr_add_bytes(semaphore, global_semaphore_is_boolean(semaphore) ? -BOOLEAN_AT : 0));
}

void global_semaphore_post(const char *call, upl_ptr semaphore, uint64_t count)
{
    global_semaphore_post_after(call, (signal_data){.bytes = 0}, semaphore, count);
}

void global_semaphore_post_after(const char *call, signal_data data, upl_ptr semaphore,
                                 uint64_t count)
{
    const upl_op op = count == 1 && global_semaphore_is_boolean(semaphore) ? UPL_SET : UPL_ADD;
    upl_fence();
    signal_put(call, data, (word_signal){semaphore, op, count});
}

/* If there are too few, `*seen` is how many. The first guess spares a read where it is right. */
static bool take(const char *call, upl_ptr semaphore, uint64_t count, uint64_t *seen)
{
    for (uint64_t guess = count; guess >= count; guess = *seen) {
        access_word(call, UPL_U64, UPL_CSWAP, UPL_STRICT, semaphore,
                    (upl_impl_value[]){{guess}, {guess - count}}, seen);
        if (*seen == guess)
            return true;
    }
    return false;
}

static bool describe_wait(void *semaphore, wait_description *out)
{
    out->what = phrase_of("for a post to the semaphore at %s",
                          pointer_phrase(*(const upl_ptr *)semaphore).text);
    return true;
}

void global_semaphore_wait(const char *call, upl_ptr semaphore, uint64_t count)
{
    awaiting_require_allowed(call);
    for (uint64_t seen = 0; !take(call, semaphore, count, &seen);) {
        AWAITING(AWAITED_SEMAPHORE, describe_wait, &semaphore);
        global_futex_wait(this_job.futexes, semaphore, seen, WAIT_FOREVER);
    }
}

/* A caller that fails is likely to be in a loop. */
bool global_semaphore_try_wait(const char *call, upl_ptr semaphore, uint64_t count)
{
    bool taken = take(call, semaphore, count, &(uint64_t){0});
    if (!taken)
        wait_poll();
    return taken;
}
