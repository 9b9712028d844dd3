#include "access/nest.h"

#include "access/cache.h"
#include "access/lanes.h"
#include "access/mirror.h"
#include "access/pipeline.h"

UPL_IMPL_THREAD_LOCAL nest_stack own_nests;
UPL_IMPL_THREAD_LOCAL unsigned long nests_due;

enum { NEST_DEFERS = NEST_DEFERS_MARKED | NEST_DEFERS_ATOMICS, DEEPEST = 1 << (NEST_LEVELS - 1) };

static nest_level *level_of(unsigned long bit)
{
    return &own_nests.levels[__builtin_ctzl(bit)];
}

/* An inner nest's licences say nothing of what an outer one reads, and may have copies of. */
unsigned long nest_open(unsigned licences, const pointer_pair *pairs, unsigned count)
{
    const unsigned long bit = own_nests.open + 1;
    lanes_close();
    if (UPL_IMPL_UNLIKELY(bit > DEEPEST))
        return 0;
    if (bit == DEEPEST)
        licences = 0;
    else if (own_cache.has_copies)
        licences &= ~(unsigned)NEST_DEFERS;
    *level_of(bit) = (nest_level){pairs, count, (uint16_t)licences, 0};
    own_nests.open |= bit;
    own_nests.serial += bit == NEST_OUTERMOST;
    return bit;
}

/* What was deferred did not tell the cache, so an outer nest must not find it as it was. */
static void close_innermost(void)
{
    const unsigned long bit = nest_innermost();
    pipeline_close(bit);
    lanes_close();
    if (UPL_IMPL_UNLIKELY(level_of(bit)->granted & NEST_DEFERS) && bit != NEST_OUTERMOST) {
        cache_empty();
        if (own_cache.overlay)
            mirrors_refresh();
    }
    if (UPL_IMPL_UNLIKELY(own_cache.has_copies) && bit == NEST_OUTERMOST)
        cache_close();
    own_nests.open = bit - 1;
    nests_due &= bit - 1;
}

void nest_close(unsigned long bit)
{
    while (own_nests.open & bit)
        close_innermost();
}

bool nest_allows(nest_licence licence)
{
    if (!nest_is_open())
        return false;
    nest_level *level = level_of(nest_innermost());
    if (level->granted & licence)
        return true;
    if (!(level->allowed & licence))
        return false;
    if (level->untested > 0 && !objects_are_apart(level->pairs, level->untested))
        level->allowed = 0;
    level->untested = 0;
    level->granted |= (uint16_t)(level->allowed & licence);
    return level->granted & licence;
}
