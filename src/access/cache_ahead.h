/* Read-ahead: what else to fetch at a miss, judging only by earlier misses. It finds sequential and
 * strided streams, in either direction, and regions that are read densely. Zeroed, it knows none.
 */
#ifndef ACCESS_CACHE_AHEAD_H
#define ACCESS_CACHE_AHEAD_H

#include "memory/window.h"

enum { AHEAD_MOST_BYTES = 64 * KIB };

/* Numbers all ranks' bytes, so that the same offset on each next rank is a constant stride too. */
typedef uint64_t ahead_key;
enum { KEY_ZONE_AT = 45, KEY_RANK_AT = 46 };

static inline ahead_key ahead_key_of(upl_ptr at)
{
    return (uint64_t)at.rank << KEY_RANK_AT | (uint64_t)zone_of(at) << KEY_ZONE_AT |
           position_of(at);
}

static inline upl_ptr ahead_pointer_of(ahead_key key)
{
    return pointer_to((uint32_t)(key >> KEY_RANK_AT), (zone_id)(key >> KEY_ZONE_AT & 1),
                      key % (UINT64_C(1) << KEY_ZONE_AT));
}

/* `count` ranges of `bytes`, which may lie anywhere. They take about AHEAD_MOST_BYTES at most. */
typedef struct ahead_plan {
    ahead_key first;
    int64_t stride; /* 0 if there is one */
    uint32_t count, bytes;
    bool is_stream;
} ahead_plan;

typedef struct ahead_stream {
    ahead_plan latest;
    bool descends; /* if it is sequential */
    uint64_t last_used;
} ahead_stream;

typedef struct ahead_region {
    uint64_t number;
    unsigned misses;
} ahead_region;

enum { AHEAD_STREAMS = 32, AHEAD_HISTORY = 32, AHEAD_REGION_BITS = 6 };

typedef struct read_ahead {
    uint64_t misses, lone_misses;
    ahead_stream streams[AHEAD_STREAMS];
    ahead_key history[AHEAD_HISTORY]; /* the latest misses that were in no stream */
    ahead_region regions[1 << AHEAD_REGION_BITS];
} read_ahead;

/* A read lacks `bytes`, not 0, from `at`. */
ahead_plan ahead_note_miss(read_ahead *self, upl_ptr at, size_t bytes);

#endif
