/* The log of an exact inspector, whose last pass *commits*: it performs a nest's relaxed atomics on
 * other hosts early, in order and in bulk. That pass must be a prefix of what the nest then does.
 * So the nest takes the same values for its reads, and the atomics' results, from the log.
 *
 * A thread has one log. It belongs to the nest that filled it until it has been consumed, which
 * makes that nest's next inspection due. Everything here is for the calling thread. */
#ifndef ACCESS_PIPELINE_H
#define ACCESS_PIPELINE_H

#include "access/nest.h"

#include <upland/domain.h>

enum { PIPELINE_SITES = 32, PIPELINE_LARGEST_READ = 16 };

typedef struct pipeline_state {
    size_t unconsumed;      /* reads and atomics */
    unsigned long nest;     /* the bit of the one that they belong to */
    unsigned long wanted;   /* the bits of those that have shown a need for a pass */
    struct commit_log *log; /* NULL until the first pass */
    bool is_committing;
} pipeline_state;

extern UPL_IMPL_THREAD_LOCAL pipeline_state own_pipeline;

/* For nests */

static inline bool pipeline_is_busy(void)
{
    return own_pipeline.unconsumed != 0;
}

/* A fetching atomic is about to take a round trip of its own. */
static inline void pipeline_note_trip(void)
{
    own_pipeline.wanted |= own_nests.open;
    nests_due |= own_nests.open;
}

/* A pass that meets no far atomic is wasted, so there is one only after such a trip, or after a
 * pass that met some. */
static inline bool pipeline_is_wanted(unsigned long nest)
{
    return own_pipeline.wanted & nest;
}

/* These surround a committing pass. If the first returns false there must be none. The second waits
 * for the results. */
bool pipeline_begin(unsigned long nest);
void pipeline_end(void);

/* Drops whatever the innermost nest has left. */
static inline void pipeline_close(unsigned long nest)
{
    if (UPL_IMPL_UNLIKELY(own_pipeline.nest == nest)) {
        pipeline_end();
        own_pipeline.unconsumed = own_pipeline.nest = 0;
    }
    own_pipeline.wanted &= ~nest;
}

/* For a committing pass, which must stop when one returns false */

/* A site's reads all have the same size. */
bool pipeline_log_read(unsigned site, const void *value, size_t bytes);

/* Does nothing for a target on this host. `size` is that of the operands. */
bool pipeline_log_atomic(upl_domain domain, upl_op op, bool fetches, upl_ptr target, size_t size,
                         uint64_t a, uint64_t b);

/* For the nest itself */

/* The site's next value, or NULL. It lasts until the next pass. */
const void *pipeline_replay_read(unsigned site, size_t bytes);

/* Comes before a blocking relaxed atomic that its domain allows, while the pipeline is busy.
 * Returns whether it has been performed already; if so, it has set `*fetched`, unless that is NULL.
 * The three point to values of the domain's type. Operands that `op` does not take are not read. */
bool pipeline_take(upl_domain domain, upl_op op, upl_ptr target, const void *a, const void *b,
                   void *fetched);

#endif
