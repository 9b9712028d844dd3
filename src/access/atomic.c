/* The atomics and scalar accesses that the inline path passes on, from the check of their arguments
 * to the instruction, the thread's queue, a record or the card. */
#include "access/atomic.h"

#include "access/cache.h"
#include "access/card_atomic.h"
#include "access/completion.h"
#include "access/domain.h"
#include "access/pipeline.h"
#include "access/queue.h"
#include "access/run.h"
#include "access/tracer.h"
#include "base/status.h"
#include "memory/types.h"
#include "memory/window.h"
#include "net/onesided.h"

#include <string.h>

/* On another host */

/* Keeps the thread's copies in order with an operation that has been issued. `old` is what that
 * found, or NULL if that is not known. */
static void tell_cache(upl_impl_request request, upl_ptr target, const upl_impl_value operands[2],
                       const void *old)
{
    const size_t size = type_table[request.type].size;
    if (!old && request.op != UPL_SET) {
        cache_forget(target, size);
        return;
    }
    alignas(upl_ptr) upl_impl_value value = old ? upl_impl_value_of(old, size) : operands[0];
    if (old && request.op != UPL_GET)
        kernel_execute_one(request, &value, operands, NULL);
    cache_note_write(target, &value, size);
}

/* Unless it must be waited for, it leaves with `urgency`. Strict accesses fall in one order because
 * each is complete before its thread goes on. */
static upl_handle make_record(upl_impl_request request, upl_ptr target,
                              const upl_impl_value operands[2], void *fetched, net_urgency urgency)
{
    if (request.fenced) {
        completion_complete_all();
        upl_impl_fence();
    }
    if (request.fenced || (fetched && request.completion == UPL_BLOCKING))
        urgency = NET_AWAIT;
    TRACE_ROUND_TRIP(urgency == NET_AWAIT);
    net_ticket ticket = run_send_one(this_job.net, request, target, operands, fetched, urgency);
    return urgency == NET_AWAIT ? (upl_handle){0} : completion_defer(ticket);
}

/* What has a handle is not queued, since that must name its batch and no later one. */
UPL_IMPL_HELPER upl_handle issue(upl_impl_request request, upl_ptr target,
                                 const upl_impl_value operands[2], void *fetched,
                                 net_urgency urgency)
{
    void *far = far_address(target);
    if (far && urgency == NET_BUFFER && !request.fenced && request.type != UPL_PTR) {
        if (request.completion == UPL_BY_SYNC_PENDING)
            return queue_add(request, far, operands[0].bits, operands[1].bits, fetched);
        if (request.completion == UPL_BLOCKING && !fetched &&
            queue_add_ordered(request.type, request.op, far, operands[0].bits, operands[1].bits,
                              NULL))
            return (upl_handle){0};
    }
    return make_record(request, target, operands, fetched, urgency);
}

/* It usually ends in a tail call, since each return after a round trip is slow. */
UPL_IMPL_HELPER upl_handle send_access(upl_impl_request request, upl_ptr target,
                                       const upl_impl_value operands[2], void *fetched,
                                       net_urgency urgency)
{
    if (UPL_IMPL_LIKELY(!own_cache.has_copies))
        return issue(request, target, operands, fetched, urgency);
    const upl_handle handle = issue(request, target, operands, fetched, urgency);
    if (own_cache.has_copies)
        tell_cache(request, target, operands, request.completion == UPL_BLOCKING ? fetched : NULL);
    return handle;
}

/* Without a domain */

#define ACCESS_NAMES(T, tag, kind, get, put, ...) [tag] = {#get, #put},
static const struct {
    const char *get;
    const char *put;
} names[] = {UPL_IMPL_TYPES(ACCESS_NAMES)};

/* Every card reads an aligned word of 8 bytes whole; a software one may tear any other size.
 * Returns false if the card was not used. */
static bool get_by_card(upl_impl_request request, upl_ptr at, const upl_impl_value operands[2],
                        void *fetched)
{
    const size_t size = type_table[request.type].size;
    if (request.op != UPL_GET || size > sizeof(uint64_t))
        return false;
    if (request.fenced) {
        completion_complete_all();
        upl_impl_fence();
    }
    char word[sizeof(uint64_t)];
    const upl_ptr aligned = {round_down(at.offset, sizeof word), at.rank, 0};
    if (!onesided_get(this_job.net, word, aligned, sizeof word, true, &(net_ticket){0}))
        return false;
    memcpy(fetched, word + at.offset % sizeof word, size);
    TRACE_ROUND_TRIP(true);
    if (own_cache.has_copies)
        tell_cache(request, at, operands, fetched);
    return true;
}

static void perform(const char *call, upl_impl_request request, upl_ptr at,
                    const upl_impl_value operands[2], void *fetched)
{
    size_t size = type_table[request.type].size;
    void *word = NULL;
    if (!window_is_remote(at, size) && !window_has_word(at, size, &word))
        word = window_require(call, at, size, size);
    if (!word) {
        if (!this_job.has_card || !get_by_card(request, at, operands, fetched))
            send_access(request, at, operands, fetched, NET_BUFFER);
        return;
    }
    if (request.fenced)
        completion_complete_all();
    kernel_execute_one(request, word, operands, fetched);
}

/* A tracer is not told of those on the caller's own memory, since it would miss the inline ones. */
void access_word(const char *call, upl_type type, upl_op op, upl_order order, upl_ptr at,
                 const upl_impl_value operands[2], void *fetched)
{
    const upl_impl_request request = {op, (uint8_t)type, order != UPL_RELAXED, UPL_BLOCKING};
    if (UPL_IMPL_UNLIKELY(this_job.tracer) && at.rank != (uint32_t)upl_impl_job.rank)
        this_job.tracer->atomic(request, at);
    perform(call, request, at, operands, fetched);
}

void upl_impl_access(upl_type type, upl_op op, uint64_t offset, uint32_t rank, upl_order order,
                     void *value)
{
    const upl_impl_request request = {op, (uint8_t)type, order != UPL_RELAXED, UPL_BLOCKING};
    const size_t size = type_table[type].size;
    void *far;
    if (op == UPL_SET && order == UPL_RELAXED && type != UPL_PTR &&
        upl_impl_find_far((upl_ptr){offset, rank, 0}, size, &far) &&
        queue_add_ordered(type, op, far, word_bits(value, size), 0, NULL)) {
        cache_note_write((upl_ptr){offset, rank, 0}, value, size);
        return;
    }
    upl_impl_value operands[2] = {{0}};
    if (op == UPL_SET)
        operands[0] = upl_impl_value_of(value, size);
    trace_transfer(op == UPL_GET ? TRACE_READ : TRACE_WRITE, rank, size);
    perform(op == UPL_GET ? names[type].get : names[type].put, request, (upl_ptr){offset, rank, 0},
            operands, op == UPL_GET ? value : NULL);
}

/* Through a domain */

phrase atomic_call_name(upl_impl_request request, bool fetches)
{
    const op_facts *op = op_find(request.op);
    if (!op)
        return phrase_of("upl_atomic_start");
    if (request.completion != UPL_BLOCKING)
        return phrase_of("upl_atomic_%s_%s", op->verb,
                         request.completion == UPL_BY_HANDLE ? "nb" : "nbi");
    return phrase_of("upl_atomic_%s%s", fetches && request.op != UPL_GET ? "fetch_" : "", op->verb);
}

/* Ends the job, unless all that was wrong is that the heap had grown. */
UPL_IMPL_COLD static void *examine(upl_domain domain, upl_impl_request request, upl_ptr target,
                                   const void *fetched)
{
    const phrase call = atomic_call_name(request, fetched != NULL);
    domain_require_op(call.text, domain, request.type, request.op);
    size_t size = type_find(request.type)->size;
    return window_require(call.text, target, size, size);
}

/* `word` is NULL if the target is on another host. */
UPL_IMPL_HELPER upl_handle proceed(upl_domain domain, upl_impl_request request, upl_ptr target,
                                   void *word, const upl_impl_value operands[2], void *fetched)
{
    if (!word) {
        if (fetched && request.completion == UPL_BLOCKING)
            pipeline_note_trip();
        return send_access(request, target, operands, fetched,
                           domain_sends_at_once(domain) ? NET_SEND : NET_BUFFER);
    }
    if (upl_impl_may_queue(domain, request))
        return queue_add(request, word, operands[0].bits, operands[1].bits, fetched);
    if (request.fenced)
        completion_complete_all();
    queue_drain_if_needed();
    kernel_execute_one(request, word, operands, fetched);
    return (upl_handle){0};
}

UPL_IMPL_HELPER upl_handle locate_and_proceed(upl_domain domain, upl_impl_request request,
                                              upl_ptr target, const upl_impl_value operands[2],
                                              void *fetched)
{
    size_t size = type_table[request.type].size;
    void *word = NULL;
    if (!window_is_remote(target, size) && !window_has_word(target, size, &word))
        word = examine(domain, request, target, fetched);
    return proceed(domain, request, target, word, operands, fetched);
}

/* For a request that the domain allows, and a target that has passed window_require. */
static upl_handle proceed_by_card(upl_impl_request request, upl_ptr target,
                                  const upl_impl_value operands[2], void *fetched)
{
    const bool is_far = map_is_remote(&this_job.map, target.rank);
    const bool waits = request.fenced || (fetched && request.completion == UPL_BLOCKING);
    if (is_far && fetched && request.completion == UPL_BLOCKING)
        pipeline_note_trip();
    TRACE_ROUND_TRIP(is_far && waits);
    const upl_handle handle =
        card_atomic_start(request, target, operands[0].bits, operands[1].bits, fetched);
    cache_forget(target, type_table[request.type].size);
    return handle;
}

static upl_handle start_by_card(upl_domain domain, upl_impl_request request, upl_ptr target,
                                const upl_impl_value operands[2], void *fetched)
{
    if (UPL_IMPL_UNLIKELY(this_job.tracer))
        this_job.tracer->card_atomic(request, target);
    const size_t size = type_table[request.type].size;
    if (!domain_allows(domain, request.type, request.op) ||
        !(window_is_remote(target, size) || window_has_word(target, size, &(void *){NULL})))
        examine(domain, request, target, fetched);
    return proceed_by_card(request, target, operands, fetched);
}

/* Kept out of its callers, which would otherwise save their arguments around its calls. */
__attribute__((noinline)) static upl_handle start_slowly(upl_domain domain,
                                                         upl_impl_request request, upl_ptr target,
                                                         const upl_impl_value operands[2],
                                                         void *fetched)
{
    if (domain_uses_card(domain))
        return start_by_card(domain, request, target, operands, fetched);
    if (this_job.tracer)
        this_job.tracer->atomic(request, target);
    if (upl_impl_domain_objection(domain, request.type, request.op))
        examine(domain, request, target, fetched);
    return locate_and_proceed(domain, request, target, operands, fetched);
}

upl_handle atomic_start(upl_domain domain, upl_impl_request request, upl_ptr target,
                        const upl_impl_value operands[2], void *fetched)
{
    if (UPL_IMPL_UNLIKELY(this_job.tracer))
        return start_slowly(domain, request, target, operands, fetched);
    return locate_and_proceed(domain, request, target, operands, fetched);
}

upl_handle upl_impl_atomic(upl_domain domain, upl_impl_request request, upl_ptr target,
                           const upl_impl_value operands[2], void *fetched)
{
    if (UPL_IMPL_UNLIKELY(upl_impl_domain_objection(domain, request.type, request.op)))
        return start_slowly(domain, request, target, operands, fetched);
    return atomic_start(domain, request, target, operands, fetched);
}

upl_handle upl_atomic_start_any(upl_domain domain, upl_op op, upl_ptr target, const void *a,
                                const void *b, void *fetched, upl_order order,
                                upl_completion completion)
{
    const upl_type type = domain_type(domain);
    domain_require_op(__func__, domain, type, op);
    domain_require_operands(__func__, op, a, b, fetched);
    if (completion > UPL_BY_SYNC_PENDING)
        fatal("%s: unknown completion %d", __func__, (int)completion);

    size_t size = type_find(type)->size;
    const upl_impl_value none = {0};
    const upl_impl_value operands[2] = {a ? upl_impl_value_of(a, size) : none,
                                        b ? upl_impl_value_of(b, size) : none};
    const upl_impl_request request = {op, (uint8_t)type, order != UPL_RELAXED,
                                      (uint16_t)completion};
    const bool uses_card = domain_uses_card(domain);
    if (UPL_IMPL_UNLIKELY(this_job.tracer))
        (uses_card ? this_job.tracer->card_atomic : this_job.tracer->atomic)(request, target);
    void *word = window_require(__func__, target, size, size);
    return uses_card ? proceed_by_card(request, target, operands, fetched)
                     : proceed(domain, request, target, word, operands, fetched);
}
