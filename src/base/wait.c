#include "base/wait.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SPINS = 128,           /* a few microseconds: several cache-line round trips */
    YIELD_NS = 200 * 1000, /* a few times what sleeping and being woken costs */
    YIELDS_AT_LEAST = 8,   /* on a crowded core a single yield may outlast YIELD_NS */
};

static atomic_bool cores_are_crowded;

void wait_set_crowded(bool crowded)
{
    atomic_store_explicit(&cores_are_crowded, crowded, memory_order_relaxed);
}

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ __volatile__("isb");
#endif
}

static void futex(_Atomic uint32_t *word, int operation, uint32_t value, wait_channels channels)
{
    int callers_errno = errno;
    syscall(SYS_futex, word, operation, value, NULL, NULL, channels);
    errno = callers_errno;
}

static bool spin_until(wait_condition *holds, void *context)
{
    int spins = atomic_load_explicit(&cores_are_crowded, memory_order_relaxed) ? 0 : SPINS;
    for (; !holds(context); spins--) {
        if (spins == 0)
            return false;
        relax();
    }
    return true;
}

static bool yield_until(wait_condition *holds, void *context)
{
    uint64_t limit = 0;
    for (int yields = 1;; yields++) {
        sched_yield();
        if (holds(context))
            return true;
        if (yields == YIELDS_AT_LEAST)
            limit = clock_now() + YIELD_NS;
        else if (yields > YIELDS_AT_LEAST && clock_now() > limit)
            return false;
    }
}

static void sleep_until(wait_event *event, wait_channels channels, wait_condition *holds,
                        void *context)
{
    atomic_fetch_add(&event->sleepers, 1);
    for (uint32_t epoch = atomic_load(&event->epoch); !holds(context);
         epoch = atomic_load(&event->epoch))
        futex(&event->epoch, FUTEX_WAIT_BITSET, epoch, channels);
    atomic_fetch_sub(&event->sleepers, 1);
}

void wait_until(wait_event *event, wait_channels channels, wait_condition *holds, void *context)
{
    if (!spin_until(holds, context) && !yield_until(holds, context))
        sleep_until(event, channels, holds, context);
}

void wait_wake_sleepers(wait_event *event, wait_channels channels)
{
    atomic_fetch_add(&event->epoch, 1);
    futex(&event->epoch, FUTEX_WAKE_BITSET, INT_MAX, channels);
}
