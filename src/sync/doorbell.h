/* Where a host's threads sleep while they wait on words of its memory: an event for each rank's
 * words, and in it a channel for each word, by a hash. */
#ifndef SYNC_DOORBELL_H
#define SYNC_DOORBELL_H

#include "base/wait.h"
#include "job/job.h"

#include <upland/pointer.h>

#include <stdalign.h>

/* In the host's control words, by local rank. Its line is written only around a sleep. */
typedef struct doorbell {
    alignas(CACHE_LINE) wait_event event;
} doorbell;

/* For a word of this host. The parts of an aligned 64-bit word share its slot. */
static inline wait_slot doorbell_of(const job_state *job, upl_ptr word)
{
    return (wait_slot){&job->doorbells[map_local_rank(&job->map, word.rank)].event,
                       UINT32_C(1) << hash_word(word.offset / sizeof(uint64_t)) % 32};
}

/* Call after changing the word, and a full fence. */
static inline void doorbell_ring(const job_state *job, upl_ptr word)
{
    const wait_slot slot = doorbell_of(job, word);
    wait_wake(slot.event, slot.channel);
}

#endif
