#include "access/drain.h"

#include "access/completion.h"
#include "access/run.h"
#include "access/tracer.h"
#include "memory/types.h"
#include "memory/window.h"

#include <string.h>

enum {
    SHORTEST_STRETCH = 16, /* of entries with one tag, that is worth sorting */
    PREFETCH_BURST = 128,  /* for the entries between those */
    MOST_FAR_BUCKETS = 128
};

/* Entries with one tag. */
typedef struct stretch {
    run operations;
    void *const *targets;
    void *const *fetched; /* or NULL */
} stretch;

/* A run for this host */

static void perform(drain_space *space, const stretch *near)
{
    const size_t size = type_table[near->operations.type].size;
    char *results = near->fetched ? (char *)space->results : NULL;
    kernel_execute(&near->operations, near->targets, results);
    for (size_t i = 0; results && i < near->operations.count; i++) {
        if (size == sizeof(uint64_t))
            memcpy(near->fetched[i], results + i * size, sizeof(uint64_t));
        else
            memcpy(near->fetched[i], results + i * size, size);
    }
}

/* Runs for other hosts. The low bits of a far address make its index, and the high ones its base.
 */

static net_ticket push(drain_space *space, const stretch *far)
{
    const size_t count = far->operations.count;
    const unsigned shift = floor_log2(type_table[far->operations.type].size);
    const uintptr_t base_mask = UINTPTR_MAX << 32 << shift;
    uintptr_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        space->indices[i] = (uint32_t)((uintptr_t)far->targets[i] >> shift);
        differing |= (uintptr_t)far->targets[i] ^ (uintptr_t)far->targets[0];
    }
    net_ticket ticket = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const uintptr_t base = (uintptr_t)far->targets[first] & base_mask;
        end = differing & base_mask ? first + 1 : count;
        while (end < count && ((uintptr_t)far->targets[end] & base_mask) == base)
            end++;
        const run part = run_slice(&far->operations, first, end - first);
        ticket =
            larger(ticket, run_push(this_job.net, &part, far_pointer(base), space->indices + first,
                                    far->fetched ? far->fetched + first : NULL));
    }
    return ticket;
}

/* Sorting by destination, in one pass with no branch on it. Bucket 0 is for this host. The ranks of
 * others take turns at the rest, and one that fills is emptied there and then. */

typedef struct bucket {
    uint16_t next, end; /* slots */
} bucket;

typedef struct sorter {
    drain_space *space;
    const stretch *whole;
    size_t far_buckets; /* a power of two */
    size_t capacity;    /* of each of those */
    net_ticket ticket;
    bucket buckets[1 + MOST_FAR_BUCKETS];
} sorter;

static size_t first_slot(const sorter *self, size_t number)
{
    return number == 0 ? 0 : QUEUE_CAPACITY + (number - 1) * self->capacity;
}

static const char *gather(uint64_t *to, const char *operands, const uint16_t *origins, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(&to[i], operands + origins[i] * sizeof *to, sizeof *to);
    return (const char *)to;
}

static void empty_bucket(sorter *self, size_t number)
{
    drain_space *space = self->space;
    const size_t first = first_slot(self, number), count = self->buckets[number].next - first;
    if (count == 0)
        return;
    self->buckets[number].next = (uint16_t)first;

    const uint16_t *origins = space->origins + first;
    stretch part = {self->whole->operations, space->targets + first, NULL};
    part.operations.count = count;
    if (part.operations.stride != 0)
        part.operations.a = gather(space->a, part.operations.a, origins, count);
    if (part.operations.stride != 0 && part.operations.op == UPL_CSWAP)
        part.operations.b = gather(space->b, part.operations.b, origins, count);
    if (self->whole->fetched) {
        for (size_t i = 0; i < count; i++)
            space->fetched[i] = self->whole->fetched[origins[i]];
        part.fetched = space->fetched;
    }
    if (number == 0)
        perform(space, &part);
    else
        self->ticket = larger(self->ticket, push(space, &part));
}

ALWAYS_INLINE void fill_buckets(sorter *self, bool notes_origins)
{
    drain_space *space = self->space;
    void *const *targets = self->whole->targets;
    const size_t count = self->whole->operations.count, mask = self->far_buckets - 1;
    for (size_t i = 0; i < count; i++) {
        void *target = targets[i];
        const size_t number =
            (1 + (far_rank((uintptr_t)target) & mask)) & -(size_t)upl_impl_is_far(target);
        bucket *chosen = &self->buckets[number];
        const size_t slot = chosen->next++;
        space->targets[slot] = target;
        if (notes_origins)
            space->origins[slot] = (uint16_t)i;
        if (UPL_IMPL_UNLIKELY(slot + 1 == chosen->end))
            empty_bucket(self, number);
    }
}

static net_ticket sort_and_drain(drain_space *space, const stretch *whole)
{
    sorter self; /* most buckets are not used */
    self.space = space;
    self.whole = whole;
    self.far_buckets =
        smaller(UINT64_C(2) << floor_log2((uint64_t)this_job.ranks - 1), MOST_FAR_BUCKETS);
    self.capacity = smaller((DRAIN_SLOTS - QUEUE_CAPACITY) / self.far_buckets, QUEUE_CAPACITY);
    self.ticket = 0;
    for (size_t number = 0; number <= self.far_buckets; number++)
        self.buckets[number] =
            (bucket){(uint16_t)first_slot(&self, number), (uint16_t)first_slot(&self, number + 1)};

    if (whole->operations.stride != 0 || whole->fetched)
        fill_buckets(&self, true);
    else
        fill_buckets(&self, false);
    for (size_t number = 0; number <= self.far_buckets; number++)
        empty_bucket(&self, number);
    return self.ticket;
}

/* Finding stretches */

/* Whether `count` elements, not 0, are all the same. */
static bool repeats(const void *elements, size_t size, size_t count)
{
    return memcmp(elements, (const char *)elements + size, (count - 1) * size) == 0;
}

static size_t count_alike(const uint32_t *tags, size_t most)
{
    size_t count = 1;
    for (; count < most && tags[count] == tags[0]; count++)
        if (count == SHORTEST_STRETCH && repeats(tags, sizeof *tags, most))
            return most;
    return count;
}

static net_ticket drain_stretch(drain_space *space, const upl_impl_queue *ring, size_t first,
                                size_t count)
{
    const uint32_t tag = ring->tags[first];
    const size_t operands = operand_count(tag_op(tag));
    const uint64_t *a = ring->a + first, *b = ring->b + first;
    const bool varies = (operands > 0 && !repeats(a, sizeof *a, count)) ||
                        (operands > 1 && !repeats(b, sizeof *b, count));
    const stretch whole = {{tag_type(tag), tag_op(tag), count, (const char *)a, (const char *)b,
                            varies ? sizeof *a : 0},
                           ring->targets + first,
                           tag & UPL_IMPL_TAG_FETCHES ? ring->fetched + first : NULL};
    if (this_job.map.hosts > 1)
        return sort_and_drain(space, &whole);
    perform(space, &whole);
    return 0;
}

net_ticket drain_one(uint32_t tag, void *target, uint64_t a, uint64_t b, void *fetched)
{
    if (upl_impl_is_far(target)) {
        const run one = {tag_type(tag), tag_op(tag), 1, (const char *)&a, (const char *)&b, 0};
        return run_push(this_job.net, &one, far_pointer((uintptr_t)target), &(uint32_t){0},
                        fetched ? &fetched : NULL);
    }
    const upl_impl_value x = {a}, y = {b};
#define PERFORM(T, type, kind, ...)                                                                \
    case type:                                                                                     \
        upl_impl_execute(kind, sizeof(T), tag_op(tag), UPL_RELAXED, target, &x, &y, fetched);      \
        break;
    switch (tag_type(tag)) {
        UPL_IMPL_NUMBER_TYPES(PERFORM)
    default: __builtin_unreachable();
    }
    return 0;
}

static net_ticket drain_entry(const upl_impl_queue *ring, size_t i)
{
    const uint32_t tag = ring->tags[i];
    const size_t operands = operand_count(tag_op(tag));
    return drain_one(tag, ring->targets[i], operands > 0 ? ring->a[i] : 0,
                     operands > 1 ? ring->b[i] : 0,
                     tag & UPL_IMPL_TAG_FETCHES ? ring->fetched[i] : NULL);
}

void drain_entries(drain_space *space, const upl_impl_queue *ring, size_t first, size_t count)
{
    if (UPL_IMPL_UNLIKELY(this_job.tracer))
        this_job.tracer->queue_drains(ring, first, count);
    net_ticket ticket = 0;
    for (size_t next = first, prefetched = first, end = first + count; next < end;) {
        const size_t alike = count_alike(ring->tags + next, end - next);
        if (alike >= SHORTEST_STRETCH) {
            ticket = larger(ticket, drain_stretch(space, ring, next, alike));
            next += alike;
            continue;
        }
        if (prefetched <= next) /* harmless for a far address */
            for (prefetched = next; prefetched < smaller(next + PREFETCH_BURST, end); prefetched++)
                __builtin_prefetch(ring->targets[prefetched], 1);
        for (const size_t stop = next + alike; next < stop; next++)
            ticket = larger(ticket, drain_entry(ring, next));
    }
    if (ticket != 0)
        completion_defer_implicit(this_job.access, ticket);
}
