#include "access/pipeline.h"

#include "access/cache.h"
#include "access/domain.h"
#include "access/lanes.h"
#include "access/queue.h"
#include "access/tracer.h"
#include "base/exit_key.h"
#include "memory/types.h"
#include "memory/window.h"

#include <stdlib.h>
#include <string.h>

/* Enough to hide a round trip, and few enough to stay in the processor's cache. */
enum { MOST_ATOMICS = 16 * 1024, SITE_BYTES = MOST_ATOMICS * sizeof(uint64_t) };

/* What the nest must ask for, to be given an entry's result. Unused operands are 0. */
typedef struct atomic_call {
    void *target; /* a far address; NULL once it is consumed */
    uint64_t a, b;
    uint32_t tag; /* as in a queue */
} atomic_call;

/* Its values lie side by side. Those from byte `first` up to `end` are unconsumed. */
typedef struct site_log {
    char *values; /* SITE_BYTES of them, or NULL */
    uint32_t first, end;
} site_log;

/* Only its thread touches it, but for the network, which writes `results` until pipeline_end. */
typedef struct commit_log {
    site_log sites[PIPELINE_SITES];
    size_t first, end; /* of the calls; the first is unconsumed, unless it is the end */
    atomic_call calls[MOST_ATOMICS];
    uint64_t results[MOST_ATOMICS];
} commit_log;

UPL_IMPL_THREAD_LOCAL pipeline_state own_pipeline;

static void free_log(void *own)
{
    commit_log *log = own;
    pipeline_end();
    for (size_t i = 0; i < PIPELINE_SITES; i++)
        free(log->sites[i].values);
    free(log);
    own_pipeline = (pipeline_state){0};
}

static commit_log *make_log(void)
{
    static exit_key key = {.destructor = free_log};
    commit_log *log = calloc(1, sizeof *log);
    if (log && exit_key_set(&key, log) == 0)
        return log;
    free(log);
    return NULL;
}

bool pipeline_begin(unsigned long nest)
{
    pipeline_state *self = &own_pipeline;
    if (pipeline_is_busy() || (!self->log && !(self->log = make_log())))
        return false;
    lanes_close(); /* what they hold comes first */
    self->nest = nest;
    self->is_committing = true;
    self->log->first = self->log->end = 0;
    for (size_t i = 0; i < PIPELINE_SITES; i++)
        self->log->sites[i].first = self->log->sites[i].end = 0;
    return true;
}

void pipeline_end(void)
{
    if (!own_pipeline.is_committing)
        return;
    own_pipeline.is_committing = false;
    if (own_pipeline.log->end == 0) {
        own_pipeline.wanted &= ~own_pipeline.nest;
        return;
    }
    queue_drain();
    net_complete(this_job.net, net_latest(this_job.net));
}

static void consume_one(void)
{
    if (--own_pipeline.unconsumed == 0)
        nests_due |= own_pipeline.nest;
}

/* Reads */

bool pipeline_log_read(unsigned site, const void *value, size_t bytes)
{
    if (!own_pipeline.is_committing || site >= PIPELINE_SITES || bytes - 1 >= PIPELINE_LARGEST_READ)
        return false;
    site_log *own = &own_pipeline.log->sites[site];
    if (own->end + bytes > SITE_BYTES || (!own->values && !(own->values = malloc(SITE_BYTES))))
        return false;
    memcpy(own->values + own->end, value, bytes);
    own->end += (uint32_t)bytes;
    own_pipeline.unconsumed++;
    return true;
}

/* A nest within the log's own has other sites of the same numbers. */
const void *pipeline_replay_read(unsigned site, size_t bytes)
{
    if (!pipeline_is_busy() || nest_innermost() != own_pipeline.nest)
        return NULL;
    site_log *own = &own_pipeline.log->sites[site];
    if (own->first == own->end)
        return NULL;
    own->first += (uint32_t)bytes;
    consume_one();
    return own->values + own->first - bytes;
}

/* Atomics */

static inline atomic_call call_of(upl_type type, upl_op op, bool fetches, void *far, const void *a,
                                  const void *b)
{
    const size_t size = type_table[type].size, operands = operand_count(op);
    return (atomic_call){far, operands > 0 ? word_bits(a, size) : 0,
                         operands > 1 ? word_bits(b, size) : 0,
                         op | (uint32_t)type << UPL_IMPL_TAG_TYPE_AT |
                             (fetches ? (uint32_t)UPL_IMPL_TAG_FETCHES : 0)};
}

static inline bool is_valid(upl_domain domain, upl_op op, bool fetches, size_t size)
{
    const upl_type type = domain_type(domain);
    const bool is_one_op = op != 0 && (op & (op - 1)) == 0;
    return is_one_op && (op & domain_ops(domain)) && (fetches || op != UPL_GET) &&
           size <= sizeof(uint64_t) && size == type_table[type].size &&
           !upl_impl_domain_objection(domain, type, op);
}

bool pipeline_log_atomic(upl_domain domain, upl_op op, bool fetches, upl_ptr target, size_t size,
                         uint64_t a, uint64_t b)
{
    commit_log *log = own_pipeline.log;
    if (!own_pipeline.is_committing || log->end == MOST_ATOMICS ||
        !is_valid(domain, op, fetches, size))
        return false;
    if (!window_is_remote(target, size))
        return window_has_word(target, size, &(void *){NULL}) ||
               (target.offset % size == 0 && window_find(target, size));

    const upl_type type = domain_type(domain);
    const atomic_call call = call_of(type, op, fetches, far_address(target), &a, &b);
    if (!call.target || !queue_add_ordered(type, op, call.target, call.a, call.b,
                                           fetches ? &log->results[log->end] : NULL))
        return false;
    log->calls[log->end++] = call;
    own_pipeline.unconsumed++;
    if (UPL_IMPL_UNLIKELY(this_job.tracer))
        this_job.tracer->atomic((upl_impl_request){op, (uint8_t)type, false, UPL_BY_SYNC_PENDING},
                                target);
    cache_forget(target, size);
    return true;
}

static inline bool is_same(const atomic_call *one, const atomic_call *other)
{
    return one->target == other->target && one->tag == other->tag && one->a == other->a &&
           one->b == other->b;
}

/* It is the first, unless the nest's compiler has put two unsequenced calls in another order. */
bool pipeline_take(upl_domain domain, upl_op op, upl_ptr target, const void *a, const void *b,
                   void *fetched)
{
    commit_log *log = own_pipeline.log;
    const upl_type type = domain_type(domain);
    void *far = window_is_remote(target, 1) ? far_address(target) : NULL;
    if (!far)
        return false;
    const atomic_call call = call_of(type, op, fetched, far, a, b);
    size_t found = log->first;
    while (found < log->end && !is_same(&log->calls[found], &call))
        found++;
    if (found == log->end)
        return false;

    if (fetched)
        memcpy(fetched, &log->results[found], type_table[type].size);
    log->calls[found].target = NULL;
    while (log->first < log->end && !log->calls[log->first].target)
        log->first++;
    consume_one();
    return true;
}
