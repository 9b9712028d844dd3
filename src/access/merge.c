/* Draining several ordered queues as one, so that each entry follows those that happened before it.
 *
 * Owners go on adding, so the merge must choose a consistent cut. It notes each queue's length,
 * then reads the clock, and then notes the lengths again. It takes every entry of the first look,
 * and those of the second that are stamped no later than its reading. Whatever happened before one
 * of these was published before that reading, and so is taken too.
 *
 * A non-blocking atomic has no stamp. It goes as late as it can: just before its thread's next
 * ordered entry, or else last. */
#include "access/queue_list.h"

#include "base/clock.h"
#include "memory/types.h"

#define LAST (UINT64_MAX - 1)
#define NEVER UINT64_MAX

/* Finds when the queue's next entry goes. */
static void look_ahead(queue *q, uint64_t cutoff)
{
    uint64_t n = larger(q->merge.next, q->merge.stamped);
    while (n < q->merge.most && q->ring.tags[n % QUEUE_CAPACITY] & UPL_IMPL_TAG_NON_BLOCKING)
        n++;
    q->merge.stamped = n;
    uint64_t stamp = NEVER;
    if (n < q->merge.most)
        stamp = q->ring.tags[n % QUEUE_CAPACITY] & TAG_STAMPED ? q->stamps[n % QUEUE_CAPACITY] : 0;
    q->merge.stamp = stamp <= cutoff ? stamp : q->merge.next < q->merge.least ? LAST : NEVER;
}

static queue *earliest(const queue_list *list)
{
    queue *found = NULL;
    uint64_t stamp = NEVER;
    for (queue *q = list->first; q; q = q->next) {
        if (q->is_ordered && q->merge.stamp < stamp) {
            found = q;
            stamp = q->merge.stamp;
        }
    }
    return found;
}

static void copy_entry(upl_impl_queue *to, size_t j, const upl_impl_queue *from, size_t i)
{
    const uint32_t tag = to->tags[j] = from->tags[i];
    to->targets[j] = from->targets[i];
    if (operand_count(tag_op(tag)) > 0)
        to->a[j] = from->a[i];
    if (tag & UPL_CSWAP)
        to->b[j] = from->b[i];
    if (tag & UPL_IMPL_TAG_FETCHES)
        to->fetched[j] = from->fetched[i];
}

static uint64_t choose_cut(const queue_list *list)
{
    for (queue *q = list->first; q; q = q->next) {
        if (q->is_ordered) {
            queue_acquire(&q->lock);
            q->merge.stamped = q->merge.next = q->done;
            q->merge.least = started_in(q);
        }
    }
    const uint64_t cutoff = clock_now();
    upl_impl_fence();
    for (queue *q = list->first; q; q = q->next) {
        if (q->is_ordered) {
            q->merge.most = started_in(q);
            look_ahead(q, cutoff);
        }
    }
    return cutoff;
}

void queues_merge(queue_list *list)
{
    merged_queue *merged = list->merged;
    const uint64_t cutoff = choose_cut(list);
    size_t count = 0;
    for (queue *q; (q = earliest(list)); look_ahead(q, cutoff)) {
        copy_entry(&merged->ring, count++, &q->ring, q->merge.next++ % QUEUE_CAPACITY);
        if (count == QUEUE_CAPACITY) {
            drain_entries(&merged->space, &merged->ring, 0, count);
            count = 0;
        }
    }
    if (count > 0)
        drain_entries(&merged->space, &merged->ring, 0, count);
    for (queue *q = list->first; q; q = q->next) {
        if (q->is_ordered) {
            atomic_store_explicit(&q->done, q->merge.next, memory_order_release);
            ticket_release(&q->lock);
        }
    }
}
