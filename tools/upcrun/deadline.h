/* Times on the monotonic clock, for loops that poll. */
#ifndef UPCRUN_DEADLINE_H
#define UPCRUN_DEADLINE_H

#include "base/clock.h"
#include "base/numbers.h"

#include <stdbool.h>

#define NEVER UINT64_MAX

enum { MS_PER_SECOND = 1000, NS_PER_MS = NS_PER_SECOND / MS_PER_SECOND };

static inline uint64_t deadline_in(int ms)
{
    return clock_now() + (uint64_t)ms * NS_PER_MS;
}

static inline bool deadline_has_passed(uint64_t deadline)
{
    return clock_now() >= deadline;
}

/* As poll takes it. */
static inline int deadline_timeout(uint64_t deadline)
{
    uint64_t now = clock_now();
    return deadline == NEVER ? -1
                             : (int)((larger(now, deadline) - now + NS_PER_MS - 1) / NS_PER_MS);
}

#endif
