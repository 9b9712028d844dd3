#include "access/cache_ahead.h"

#include "access/cache_lines.h"

/* A lone miss fetches a block, which costs little more than a word does. A stream's fetches grow
 * quickly, since a round trip costs as much as hundreds of lines. */
enum {
    BLOCK = 4 * LINE_BYTES,
    GROWTH = 4,
    GAP = 2 * BLOCK, /* that a sequential stream may pass over */
    REGION = 64 * KIB,
    LARGEST_BLOCK = 16 * KIB
};

static ahead_plan range(ahead_key first, uint64_t bytes)
{
    return (ahead_plan){first, 0, 1, (uint32_t)bytes, true};
}

/* Streams. A miss just past the latest fetch makes the next larger. */

/* One within it has found its lines expired. The next is smaller if little of it had been used, so
 * that polling a word soon fetches little else. */
static uint64_t after_expiry(uint64_t size, uint64_t used, uint64_t least)
{
    return used >= size / (2 * (uint64_t)GROWTH) ? size : larger(size / 2, least);
}

static bool follow_sequence(ahead_stream *stream, ahead_key key, size_t bytes)
{
    const ahead_plan *latest = &stream->latest;
    uint64_t next = smaller((uint64_t)latest->bytes * GROWTH, AHEAD_MOST_BYTES);
    const uint64_t into = key - latest->first;
    if (into < latest->bytes)
        next = after_expiry(latest->bytes, stream->descends ? latest->bytes - into : into, BLOCK);
    else if (key - (latest->first + latest->bytes) < GAP)
        stream->descends = false;
    else if (latest->first - key <= GAP + bytes)
        stream->descends = true;
    else
        return false;
    const ahead_key first =
        stream->descends ? round_up(key + bytes, LINE_BYTES) - next : round_down(key, LINE_BYTES);
    stream->latest = range(first, next);
    return true;
}

static bool follow_stride(ahead_stream *stream, ahead_key key)
{
    ahead_plan *latest = &stream->latest;
    const int64_t distance = (int64_t)(key - latest->first);
    const uint64_t steps = (uint64_t)(distance / latest->stride);
    if (distance % latest->stride != 0 || steps > latest->count + GROWTH)
        return false;
    const uint64_t most = AHEAD_MOST_BYTES / round_up(latest->bytes, LINE_BYTES);
    latest->first = key;
    latest->count =
        (uint32_t)(steps < latest->count ? after_expiry(latest->count, steps, 1)
                                         : smaller((uint64_t)latest->count * GROWTH, most));
    return true;
}

static ahead_stream *find_stream(read_ahead *self, ahead_key key, size_t bytes)
{
    for (ahead_stream *each = self->streams; each < self->streams + AHEAD_STREAMS; each++)
        if (each->last_used != 0 &&
            (each->latest.stride ? follow_stride(each, key) : follow_sequence(each, key, bytes)))
            return each;
    return NULL;
}

/* A stream begins with two lone misses in neighbouring blocks, or three at equal distances. Those
 * on different ranks are usually of a cyclic array, which will come round again. */
static bool begin_stream(const read_ahead *self, ahead_key key, size_t bytes, ahead_stream *made)
{
    const size_t known = smaller(self->lone_misses, AHEAD_HISTORY);
    for (size_t i = 0; i < known; i++) {
        const ahead_key block = round_down(self->history[i], BLOCK);
        *made = (ahead_stream){.latest = range(block, round_up(bytes, BLOCK))};
        const bool is_beside = key - (block + BLOCK) < round_up(bytes, BLOCK) ||
                               block - key - 1 < round_up(bytes, BLOCK);
        if (is_beside && follow_sequence(made, key, bytes))
            return true;
    }
    for (size_t i = 0; i < known; i++) {
        const int64_t stride = (int64_t)(key - self->history[i]);
        const bool changes_rank = (key ^ self->history[i]) >> KEY_RANK_AT != 0;
        for (size_t j = 0; j < known && (uint64_t)stride + BLOCK > 2 * (uint64_t)BLOCK; j++) {
            if (self->history[i] - self->history[j] != (uint64_t)stride)
                continue;
            const uint64_t each = changes_rank ? larger(bytes, BLOCK) : bytes;
            *made = (ahead_stream){.latest = {key, stride, GROWTH, (uint32_t)each, true}};
            return true;
        }
    }
    return false;
}

static ahead_stream *stalest_stream(read_ahead *self)
{
    ahead_stream *stalest = self->streams;
    for (ahead_stream *each = self->streams; each < self->streams + AHEAD_STREAMS; each++)
        stalest = each->last_used < stalest->last_used ? each : stalest;
    return stalest;
}

/* The regions that are remembered would just fill the cache. So blocks grow only where misses keep
 * to a part of memory that fits in it; and not at once, which would hide a stride. */
static ahead_plan plan_block(read_ahead *self, ahead_key key)
{
    const uint64_t number = key / REGION;
    ahead_region *region = &self->regions[hash_word(number) >> (32 - AHEAD_REGION_BITS)];
    if (region->number != number)
        *region = (ahead_region){number, 0};
    uint64_t bytes = BLOCK;
    for (unsigned n = region->misses++; n > 1 && bytes < LARGEST_BLOCK; n--)
        bytes *= GROWTH;
    return (ahead_plan){round_down(key, bytes), 0, 1, (uint32_t)bytes, false};
}

ahead_plan ahead_note_miss(read_ahead *self, upl_ptr at, size_t bytes)
{
    const ahead_key key = ahead_key_of(at);
    ahead_stream made, *stream = find_stream(self, key, bytes);
    if (!stream && begin_stream(self, key, bytes, &made))
        *(stream = stalest_stream(self)) = made;
    if (stream) {
        stream->last_used = ++self->misses;
        return stream->latest;
    }
    for (size_t i = 0; i < smaller(self->lone_misses, AHEAD_HISTORY); i++)
        if (self->history[i] == key) /* it has expired, which says nothing of its neighbours */
            return (ahead_plan){round_down(key, BLOCK), 0, 1, BLOCK, false};
    self->history[self->lone_misses++ % AHEAD_HISTORY] = key;
    return plan_block(self, key);
}
