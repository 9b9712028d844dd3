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

#include <string.h>

enum { PIPELINE_SITES = 32, PIPELINE_LARGEST_READ = 16 };

/* A site's values lie side by side. Those from `first` up to `end` are unconsumed. Zeroed, it has
 * no room. */
typedef struct site_log {
    char *first, *end;
    char *limit; /* no value may start here or later */
} site_log;

typedef struct pipeline_state {
    size_t unconsumed;      /* reads and atomics */
    unsigned long nest;     /* the bit of the one that they belong to */
    unsigned long wanted;   /* the bits of those that have shown a need for a pass */
    struct commit_log *log; /* NULL until the first pass */
    site_log *sites;        /* in that */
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

/* These surround a committing pass. If the first returns false there must be none. */
bool pipeline_begin(unsigned long nest);
void pipeline_end(void);

void pipeline_drop(void);

/* Drops whatever the innermost nest has left. */
static inline void pipeline_close(unsigned long nest)
{
    if (UPL_IMPL_UNLIKELY(own_pipeline.nest == nest))
        pipeline_drop();
    own_pipeline.wanted &= ~nest;
}

/* For a committing pass, which must stop when one returns false */

/* Gives a site its room. Returns false if it has had it, or memory is short. */
bool pipeline_open_site(unsigned site);

/* A site's reads all have the same size. */
UPL_IMPL_HELPER bool pipeline_log_read(unsigned site, const void *value, size_t bytes)
{
    if (!own_pipeline.is_committing || site >= PIPELINE_SITES || bytes - 1 >= PIPELINE_LARGEST_READ)
        return false;
    site_log *own = &own_pipeline.sites[site];
    if (UPL_IMPL_UNLIKELY((uintptr_t)own->end >= (uintptr_t)own->limit) &&
        !pipeline_open_site(site))
        return false;
    memcpy(own->end, value, bytes);
    own->end += bytes;
    own_pipeline.unconsumed++;
    return true;
}

/* Does nothing for a target on this host. `size` is that of the operands. */
bool pipeline_log_atomic(upl_domain domain, upl_op op, bool fetches, upl_ptr target, size_t size,
                         uint64_t a, uint64_t b);

/* For the nest itself */

static inline void pipeline_consume_one(void)
{
    if (--own_pipeline.unconsumed == 0)
        nests_due |= own_pipeline.nest;
}

/* The site's next value, which lasts until the next pass; or NULL. A nest within the log's own has
 * other sites of the same numbers. */
static inline const void *pipeline_replay_read(unsigned site, size_t bytes)
{
    if (!pipeline_is_busy() || nest_innermost() != own_pipeline.nest)
        return NULL;
    site_log *own = &own_pipeline.sites[site];
    if (own->first == own->end)
        return NULL;
    own->first += bytes;
    pipeline_consume_one();
    return own->first - bytes;
}

/* Comes before a blocking relaxed atomic on a number, which its domain allows, while the pipeline
 * is busy. Returns NULL, unless it has been performed already; then its result, if it fetches. */
const uint64_t *pipeline_take(upl_domain domain, upl_op op, bool fetches, upl_ptr target,
                              uint64_t a, uint64_t b);

#endif
