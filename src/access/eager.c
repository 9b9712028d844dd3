#include "access/eager.h"

#include "access/completion.h"
#include "access/queue.h"
#include "access/run.h"
#include "base/numbers.h"
#include "memory/window.h"

enum { LONG_STREAK = 8, FEW_ENTRIES = 4, LARGEST_GRANT = 128 };

static bool completes_each(eager_state *self, uint64_t started)
{
    if (upl_impl_is_incomplete())
        return false;
    const bool was_queued = self->streak < LONG_STREAK;
    const net_ticket ticket = net_latest(this_job.net);
    const bool was_alone = started == self->started + was_queued && ticket == self->ticket + 1;
    self->started = started;
    self->ticket = ticket;
    self->streak = was_alone ? self->streak + 1 : 0;
    return self->streak >= LONG_STREAK;
}

static bool use_grant(eager_state *self)
{
    const unsigned left = atomic_load_explicit(&self->left, memory_order_relaxed);
    if (left > 0)
        atomic_store_explicit(&self->left, left - 1, memory_order_relaxed);
    return left > 0;
}

bool eager_note_timer(eager_state *self, uint64_t entries)
{
    const uint64_t doubled =
        2 * (uint64_t)atomic_load_explicit(&self->granted, memory_order_relaxed);
    const bool grants = entries <= FEW_ENTRIES;
    eager_grant(self, grants ? (unsigned)smaller(larger(doubled, FEW_ENTRIES), LARGEST_GRANT) : 0);
    return grants;
}

bool eager_try_send(eager_state *self, uint64_t started, uint32_t tag, void *target, uint64_t a,
                    uint64_t b, void *fetched)
{
    const bool is_awaited = completes_each(self, started);
    if (!is_awaited && (fetched || !use_grant(self)))
        return false;
    const upl_impl_request request = {.op = tag_op(tag), .type = (uint8_t)tag_type(tag)};
    const net_ticket ticket =
        run_send_one(this_job.net, request, far_pointer((uintptr_t)target),
                     (const upl_impl_value[]){{a}, {b}}, fetched, is_awaited ? NET_SEND : NET_POST);
    completion_defer_implicit(this_job.access, ticket);
    return true;
}
