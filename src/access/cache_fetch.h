/* Fetching words and lines for the read cache. Requests are gathered into a list for each rank,
 * zone and size, which leaves as one record when it is full or waited for. The network writes the
 * answers aside, on any thread, and the cache's own thread installs them when it waits. */
#ifndef ACCESS_CACHE_FETCH_H
#define ACCESS_CACHE_FETCH_H

#include "access/cache_lines.h"
#include "memory/window.h"
#include "net/net.h"

enum {
    MOST_REQUESTS = 8192,                   /* between two waits */
    LIST_BYTES = 16 * KIB - 4 * LINE_BYTES, /* of a record's values, so that four share a batch */
    LISTS_PER_RANK = 2 * ZONES_PER_RANK
};

/* A list's indices have 32 bits, so it is within one aligned span of this many bytes. */
#define LIST_SPAN ((uint64_t)WORD_BYTES << 32)

typedef struct fetch_request {
    uint16_t line;
    uint16_t word; /* within it; 0 for the whole line */
    uint32_t next; /* in its list */
} fetch_request;

typedef struct fetch_list {
    uint64_t base; /* the offset that its span begins at */
    uint32_t first, count;
} fetch_list;

/* A list that has left. */
typedef struct sent_list {
    uint32_t first;
    uint16_t count;
    uint8_t size;
    bool has_pairs;
} sent_list;

/* Zeroed, with `lists` set, it is empty. */
typedef struct fetch_queue {
    size_t count; /* of requests since the last wait */
    size_t begun_count, sent_count, answer_bytes;
    bool wants_pairs;   /* lines must have `has_pairs`, which is slow on some processors */
    bool is_to_several; /* of the ranks, and not only `latest_rank` */
    uint32_t latest_rank;
    fetch_list *lists; /* LISTS_PER_RANK for each of the job's ranks */
    fetch_request requests[MOST_REQUESTS];
    uint32_t begun[MOST_REQUESTS]; /* the numbers of the lists that may have requests */
    sent_list sent[MOST_REQUESTS];
    char answers[MOST_REQUESTS * (LINE_BYTES + sizeof(uint64_t))];
} fetch_queue;

void fetch_send(fetch_queue *self, const line_table *lines, uint32_t list_number,
                net_urgency urgency);

/* Asks for the word or the line, as `size` says, that has the byte `at`. That has passed
 * window_is_remote, and belongs to the line of this number. The queue has room. */
ALWAYS_INLINE void fetch_ask(fetch_queue *self, line_table *lines, uint16_t line, upl_ptr at,
                             size_t size)
{
    const bool is_line = size == LINE_BYTES;
    const uint32_t number = at.rank * LISTS_PER_RANK + zone_of(at) * 2 + is_line;
    const uint64_t base = at.offset - position_of(at) % LIST_SPAN;
    const uint16_t word = is_line ? 0 : (uint16_t)(place_in_line(at) / WORD_BYTES);
    fetch_list *list = &self->lists[number];
    if (UPL_IMPL_UNLIKELY(list->count == LIST_BYTES / size || (list->count && list->base != base)))
        fetch_send(self, lines, number, is_line ? NET_BUFFER : NET_SEND);
    if (UPL_IMPL_UNLIKELY(list->count++ == 0)) {
        list->base = base;
        self->begun[self->begun_count++] = number;
    }
    self->requests[self->count] = (fetch_request){line, word, list->first};
    list->first = (uint32_t)self->count++;
    lines->tags[line].asked |= (uint8_t)(is_line ? ALL_WORDS : 1 << word);
}

/* Waits for all that was asked for, and installs it. What is outside the heap stays invalid.
 * Returns how many bytes came. */
size_t fetch_await(fetch_queue *self, line_table *lines);

/* Before the network starts: lets other hosts fetch from this one. */
void fetches_start(network *net);

#endif
