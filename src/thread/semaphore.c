/* The word's low half is the count, and the futex. Its high half is the number of waiters that may
 * be asleep. One update therefore both posts and learns whether to wake, and the poster need not
 * touch the semaphore again. A waiter takes from the count only when it is positive, so a timed-out
 * wait has nothing to give back. */
#include <upland/semaphore.h>

#include "base/pending.h"
#include "base/sanitizer.h"
#include "base/status.h"
#include "observe/awaiting.h"
#include "thread/semaphore.h"

#include <inttypes.h>

#define SLEEPER (UINT64_C(1) << 32)

static _Atomic uint64_t *word_of(upl_semaphore *semaphore)
{
    return (_Atomic uint64_t *)&semaphore->upl_impl_word;
}

/* Only the kernel reads through this. */
static const _Atomic uint32_t *count_of(upl_semaphore *semaphore)
{
    return (const _Atomic uint32_t *)&semaphore->upl_impl_word;
}

void upl_semaphore_post(upl_semaphore *semaphore)
{
    pending_complete();
    sanitizer_release(semaphore);
    uint64_t before = atomic_fetch_add_explicit(word_of(semaphore), 1, memory_order_release);
    if ((uint32_t)before == UINT32_MAX)
        fatal("upl_semaphore_post: the count of the semaphore at %p would pass %" PRIu32,
              (void *)semaphore, UINT32_MAX);
    if (before >= SLEEPER)
        wait_wake_one(count_of(semaphore));
}

static bool take(void *semaphore)
{
    uint64_t word = atomic_load_explicit(word_of(semaphore), memory_order_relaxed);
    while ((uint32_t)word > 0) {
        if (atomic_compare_exchange_weak_explicit(word_of(semaphore), &word, word - 1,
                                                  memory_order_acquire, memory_order_relaxed)) {
            sanitizer_acquire(semaphore);
            return true;
        }
    }
    return false;
}

bool upl_semaphore_try_wait(upl_semaphore *semaphore)
{
    pending_pause();
    return take(semaphore);
}

/* A sleeper that is woken always tries to take, even at its deadline, so no wake-up is wasted. */
static bool await(upl_semaphore *semaphore, uint64_t deadline)
{
    if (wait_briefly(take, semaphore, deadline))
        return true;
    atomic_fetch_add_explicit(word_of(semaphore), SLEEPER, memory_order_relaxed);
    bool taken, in_time = true;
    while (!(taken = take(semaphore)) && in_time)
        in_time = wait_sleep(count_of(semaphore), 0, deadline);
    atomic_fetch_sub_explicit(word_of(semaphore), SLEEPER, memory_order_relaxed);
    return taken;
}

static bool describe_wait(void *semaphore, wait_description *out)
{
    out->what = phrase_of("for a post to the semaphore at %p", semaphore);
    return true;
}

bool upl_semaphore_wait_until(upl_semaphore *semaphore, uint64_t deadline)
{
    awaiting_require_allowed("upl_semaphore_wait");
    if (upl_semaphore_try_wait(semaphore))
        return true;
    AWAITING(AWAITED_SEMAPHORE, describe_wait, semaphore);
    return await(semaphore, deadline);
}

static bool describe_words(void *what, wait_description *out)
{
    out->what = phrase_of("%s", *(const char **)what);
    return true;
}

void semaphore_wait_as(upl_semaphore *semaphore, awaited_kind kind, const char *what)
{
    AWAITING(kind, describe_words, &what);
    await(semaphore, WAIT_FOREVER);
}

void upl_semaphore_wait(upl_semaphore *semaphore)
{
    upl_semaphore_wait_until(semaphore, WAIT_FOREVER);
}
