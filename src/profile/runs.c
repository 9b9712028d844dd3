#include "profile/runs.h"

#include "global/tap.h"

#include <stdatomic.h>

enum {
    SHORTEST_OPENED = 16,    /* a shorter run would not repay the opening */
    WATCHED_FIRST = 1 << 16, /* atomics, before any run is opened */
    UNWATCHED_PER_WATCHED = 256
};

static atomic_bool is_distrusted;

static UPL_IMPL_THREAD_LOCAL struct {
    uint64_t watched, unwatched;
    uint64_t length; /* of the present run, as far as it was watched */
    bool is_open;
} own;

void runs_lengthen(void)
{
    own.watched++;
    if (++own.length == SHORTEST_OPENED && !is_distrusted &&
        own.watched > WATCHED_FIRST + own.unwatched / UNWATCHED_PER_WATCHED) {
        own.is_open = true;
        tap_set_windows(TAP_OPEN);
    }
}

void runs_add_unwatched(uint64_t count)
{
    own.unwatched += count;
}

void runs_end(void)
{
    if (own.is_open)
        tap_set_windows(TAP_CLOSED);
    own.is_open = false;
    own.length = 0;
}

void runs_distrust(void)
{
    atomic_store_explicit(&is_distrusted, true, memory_order_relaxed);
}
