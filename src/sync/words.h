/* Reading the integers that a wait is on, from any host. Each is read whole, by a seq_cst load, and
 * widened to 64 bits as C would. */
#ifndef SYNC_WORDS_H
#define SYNC_WORDS_H

#include "job/job.h"
#include "memory/types.h"

#include <upland/wait.h>

/* `count` words, `stride` bytes apart in one rank's memory. */
typedef struct word_range {
    upl_ptr first;
    size_t count, stride;
    upl_type type;
} word_range;

static inline bool word_is_integer(uint64_t type)
{
    return type >= UPL_I8 && type <= UPL_U64;
}

static inline uint64_t word_load(upl_type type, const void *word)
{
    switch (type) {
    case UPL_I8: return (uint64_t)atomic_load((const _Atomic int8_t *)word);
    case UPL_U8: return atomic_load((const _Atomic uint8_t *)word);
    case UPL_I16: return (uint64_t)atomic_load((const _Atomic int16_t *)word);
    case UPL_U16: return atomic_load((const _Atomic uint16_t *)word);
    case UPL_I32: return (uint64_t)atomic_load((const _Atomic int32_t *)word);
    case UPL_U32: return atomic_load((const _Atomic uint32_t *)word);
    default: return atomic_load((const _Atomic uint64_t *)word);
    }
}

/* For a set of integers. */
static inline word_range words_of(const upl_wait_set *set)
{
    return (word_range){set->first, set->count,
                        set->stride ? set->stride : type_table[set->type].size, set->type};
}

/* The bytes from the first word to the end of the last, which must exist; at most SIZE_MAX. */
size_t words_span(word_range range);

/* As window_locate, for a range that is not empty and whose type is an integer. */
upl_status words_locate(const char *call, word_range range, void **first);

/* Reads a range of another host in one round trip. It has at most so many words. */
enum { WORDS_PER_FETCH = 128 };
void words_fetch(const job_state *job, word_range range, uint64_t *values);

/* Before the network starts: lets other hosts do that here. */
void words_start(job_state *job);

#endif
