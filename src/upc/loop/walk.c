/* The arithmetic of stepping through a layout. src/upc/prelude/loops.h has its common cases. */
#include "upc/loop/walk.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { SHORTEST_CONTIGUOUS = 4 };

static size_t common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static size_t magnitude(long slope)
{
    return slope < 0 ? -(size_t)slope : (size_t)slope;
}

/* The elements in one block of every thread. */
static size_t round_of(size_t block)
{
    return block * (size_t)__upc_n;
}

unsigned long __upc_period(unsigned long step)
{
    return round_of(1) / common_divisor(magnitude((long)step), round_of(1));
}

/* Places are counted from the start of this thread's block, modulo a round. A step from place p
 * keeps p modulo the common divisor, which may rule the block out for good. */
unsigned long __upc_search_own(unsigned long left, unsigned rank, unsigned phase, long slope,
                               unsigned long block)
{
    size_t round = round_of(block), speed = magnitude(slope) % round;
    size_t place = ((rank + (size_t)(__upc_n - __upc_me)) * block + phase) % round;
    if (slope < 0)
        place = (round + block - 1 - place) % round;
    if (place % common_divisor(speed, round) >= block)
        return left;
    size_t skipped = 0;
    while (place >= block && skipped < left) {
        size_t steps = (round - place + speed - 1) / speed;
        place += steps * speed - round;
        skipped += steps;
    }
    return smaller(larger(skipped, 1), left);
}

upl_ptr stream_element(const stream *self, size_t k)
{
    upl_ptr first = {self->offset, self->rank, self->block > 1 ? self->phase : 0};
    return upl_ptr_add(first, (ptrdiff_t)k * self->slope, (upl_layout){self->size, self->block});
}

static bool is_rounds(const stream *self)
{
    return self->block != 0 && magnitude(self->slope) % round_of(self->block) == 0;
}

static size_t stay_from(const stream *self, upl_ptr at, size_t count)
{
    if (self->block == 0 || __upc_n == 1 || is_rounds(self))
        return count;
    size_t room = self->slope < 0 ? at.phase : self->block - 1 - at.phase;
    return smaller(count, room / magnitude(self->slope) + 1);
}

size_t stream_stay(const stream *self, size_t count)
{
    return stay_from(self, stream_element(self, 0), count);
}

ptrdiff_t stream_pace(const stream *self)
{
    return is_rounds(self) ? self->slope / __upc_n : self->slope;
}

bool stream_is_shorter(const stream *self, size_t iterations)
{
    return self->block / iterations < magnitude(self->slope);
}

walk walk_begin(const stream *of, size_t count)
{
    walk made = {of, of->slope == 0 ? 1 : count, .period = 0};
    size_t round = round_of(of->block);
    if (stream_stay(of, count) < count && stream_is_shorter(of, SHORTEST_CONTIGUOUS))
        made.period = smaller(round / common_divisor(magnitude(of->slope), round), count);
    return made;
}

bool walk_on(walk *self, strand *next)
{
    const stream *of = self->of;
    size_t k = self->next, period = self->period;
    if (k == (period ? period : self->count))
        return false;
    upl_ptr at = stream_element(of, k);
    size_t count = period ? (self->count - k - 1) / period + 1 : stay_from(of, at, self->count - k);
    ptrdiff_t pace = period ? of->slope * (ptrdiff_t)period / __upc_n : stream_pace(of);
    *next = (strand){at, count == 1 ? of->size : magnitude(pace) * of->size, (ptrdiff_t)k,
                     period ? (ptrdiff_t)period : 1, count};
    if (pace < 0) {
        next->at.offset -= (count - 1) * next->stride;
        next->first += (ptrdiff_t)(count - 1) * next->step;
        next->step = -next->step;
    }
    self->next += period ? 1 : count;
    return true;
}
