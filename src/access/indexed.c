/* One pass over the list sorts its entries into bins: one for this host, and one for each other
 * rank that is named. A bin is performed or sent as soon as it is full, so the owners work while
 * the pass goes on. A bin keeps the list's order, and an element's entries all share a bin, so the
 * outcome is that of the plain loop. */
#include "access/indexed.h"

#include "access/completion.h"
#include "access/indexed_remote.h"
#include "access/queue.h"
#include "access/remote.h"
#include "access/run.h"
#include "access/tracer.h"
#include "base/numbers.h"
#include "base/status.h"
#include "memory/types.h"

#include <stdlib.h>
#include <string.h>

/* In entries. With more ranks, bins shrink so that they share the pool. */
enum { LARGEST_BIN = 1024, SMALLEST_BIN = 16, POOL = 64 * 1024 };

enum {
    AHEAD = 16,           /* entries between a prefetch and its use */
    PACE_BYTES = 32 * KIB /* of elements pushed between two looks at the network */
};

/* Checks */

UPL_IMPL_COLD static _Noreturn void refuse_index(const indexed_access *access, size_t position)
{
    const size_t index = access->list.indices[position];
    const phrase value =
        index > PTRDIFF_MAX ? phrase_of("%td", (ptrdiff_t)index) : phrase_of("%zu", index);
    fatal("%s: indices[%zu] is %s, but the array's length is %zu", access->call, position,
          value.text, access->list.length);
}

upl_ptr indexed_element(const indexed_access *access, size_t position)
{
    const upl_index_list *list = &access->list;
    if (list->indices[position] >= list->length)
        refuse_index(access, position);
    return upl_ptr_add(list->array, (ptrdiff_t)list->indices[position], list->layout);
}

static size_t alignment_of(const indexed_access *access)
{
    return access->type == INDEXED_BYTES ? 1 : access->size;
}

/* The element with the highest offset: the last, or the end of the block before the last's. */
static upl_ptr highest_element(const upl_index_list *list)
{
    const size_t end = list->length - 1;
    const upl_ptr last = upl_ptr_add(list->array, (ptrdiff_t)end, list->layout);
    if (list->layout.block == 0 || end <= last.phase || last.rank == 0)
        return last;
    return upl_ptr_add(last, -(ptrdiff_t)last.phase - 1, list->layout);
}

/* A symmetric heap is as large on every rank, so if the highest element is in it, all are. */
void indexed_require_array(const indexed_access *access)
{
    const upl_index_list *list = &access->list;
    const upl_layout layout = list->layout;
    window_require(access->call, list->array, 0, alignment_of(access));
    if (!list->indices)
        fatal("%s: the list has %zu indices at NULL", access->call, list->count);
    if (layout.size == 0 || layout.size % alignment_of(access) != 0)
        fatal("%s: the layout's elements cannot be of %zu bytes", access->call, layout.size);
    if (list->length == 0)
        refuse_index(access, 0);
    const uint64_t phase = layout.block > 1 ? list->array.phase : 0;
    if (phase > 0 && (phase >= layout.block || phase > position_of(list->array) / layout.size))
        fatal("%s: %s, with a phase of %u, is not in an array with blocks of %u", access->call,
              pointer_phrase(list->array).text, list->array.phase, layout.block);
    if (zone_of(list->array) == ZONE_OWN && layout.block != 0 && upl_impl_job.ranks > 1 &&
        list->length > layout.block - phase)
        fatal("%s: %s is in one rank's own heap, so its array needs a block of 0, not %u",
              access->call, pointer_phrase(list->array).text, layout.block);

    const uint64_t parts = layout.block == 0 ? 1 : (uint64_t)upl_impl_job.ranks;
    const bool is_possible = (list->length - 1) / parts < this_job.memory->zone_size / layout.size;
    void *unused;
    if (!is_possible ||
        window_locate("", highest_element(list), access->size, 1, &unused) != UPL_OK)
        fatal("%s: %zu elements of %zu bytes from %s are outside the heap; check the length, the "
              "layout and the allocation's size",
              access->call, list->length, layout.size, pointer_phrase(list->array).text);
}

/* Maps every element that this host has. */
static void map_array(const indexed_access *access)
{
    const job_map *map = &this_job.map;
    if (zone_of(access->list.array) == ZONE_OWN)
        return; /* it has one owner, and the checks have mapped that */
    upl_ptr end = upl_ptr_add_bytes(highest_element(&access->list), (ptrdiff_t)access->size - 1);
    for (int local = 0; local < map->local_size; local++) {
        void *unused;
        end.rank = (uint32_t)map_job_rank(map, local);
        if (!window_has_word(end, 1, &unused))
            window_require(access->call, end, 1, 1);
    }
}

/* Bins */

typedef struct entry {
    uint64_t place;  /* the element's address on this host, or its offset on another */
    size_t position; /* in the list */
} entry;

/* Both are NULL until it has room in the pool. */
typedef struct bin {
    entry *next, *end;
} bin;

typedef struct sorter {
    indexed_access access; /* with a number's type for bytes that are a word */
    size_t capacity;       /* of a bin */
    bin *bins;             /* by rank; the caller's own stands for its host */
    entry *pool;
    uint32_t *owners; /* of the bins that have room there, in order */
    size_t opened;

    net_ticket ticket; /* covers all that was sent */
    size_t unpaced;    /* bytes */

    /* A bin's contents, in the forms that its performers take. */
    void *pointers[LARGEST_BIN];
    union {
        uint32_t indices[LARGEST_BIN];
        uint64_t positions[LARGEST_BIN];
        char results[LARGEST_BIN * sizeof(uint64_t)];
    };
    char operands[2][LARGEST_BIN * sizeof(uint64_t)];
} sorter;

static bool is_number(upl_type type)
{
    return type != INDEXED_BYTES && type != UPL_PTR;
}

/* Calls function(size, ...) with a number's size as a constant. */
#define WITH_SIZE(size, function, ...)                                                             \
    ((size) == 8   ? function(8, __VA_ARGS__)                                                      \
     : (size) == 4 ? function(4, __VA_ARGS__)                                                      \
     : (size) == 2 ? function(2, __VA_ARGS__)                                                      \
                   : function(1, __VA_ARGS__))

ALWAYS_INLINE void pack(size_t size, char *to, const char *from, const entry entries[],
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + entries[i].position * size, size);
}

ALWAYS_INLINE void unpack(size_t size, char *to, const char *from, const entry entries[],
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + entries[i].position * size, from + i * size, size);
}

static bool are_adjacent(const entry entries[], size_t count)
{
    return entries[count - 1].position - entries[0].position == count - 1;
}

static const char *operands_of(sorter *self, int which, const entry entries[], size_t count)
{
    const char *all = which == 0 ? self->access.a : self->access.b;
    if (!all || self->access.stride == 0)
        return all;
    if (are_adjacent(entries, count))
        return all + entries[0].position * self->access.stride;
    WITH_SIZE(self->access.size, pack, self->operands[which], all, entries, count);
    return self->operands[which];
}

static run run_of(sorter *self, const entry entries[], size_t count)
{
    return (run){self->access.type,
                 self->access.op,
                 count,
                 operands_of(self, 0, entries, count),
                 operands_of(self, 1, entries, count),
                 self->access.stride};
}

static const char *operand_at(const indexed_access *access, const char *operands, size_t position)
{
    return operands + position * access->stride;
}

static char *result_at(const indexed_access *access, size_t position)
{
    return access->results ? access->results + position * access->size : NULL;
}

static void load_operands(const indexed_access *access, size_t position, upl_impl_value to[2])
{
    memset(to, 0, 2 * sizeof *to);
    if (access->a)
        memcpy(&to[0], operand_at(access, access->a, position), access->size);
    if (access->b)
        memcpy(&to[1], operand_at(access, access->b, position), access->size);
}

/* On this host */

static void perform_numbers(sorter *self, const entry entries[], size_t count)
{
    const indexed_access *access = &self->access;
    const run operations = run_of(self, entries, count);
    for (size_t i = 0; i < count; i++)
        self->pointers[i] = (void *)entries[i].place;
    if (!access->results || are_adjacent(entries, count)) {
        kernel_execute(&operations, self->pointers, result_at(access, entries[0].position));
        return;
    }
    kernel_execute(&operations, self->pointers, self->results);
    WITH_SIZE(access->size, unpack, access->results, self->results, entries, count);
}

static void perform_others(const indexed_access *access, const entry entries[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((void *)entries[smaller(i + AHEAD, count - 1)].place);
        void *element = (void *)entries[i].place;
        const size_t position = entries[i].position;
        if (access->type == UPL_PTR) {
            upl_impl_value operands[2];
            load_operands(access, position, operands);
            upl_impl_execute(UPL_IMPL_POINTER, sizeof(upl_ptr), access->op, UPL_RELAXED, element,
                             &operands[0], &operands[1], result_at(access, position));
        } else if (access->op == UPL_GET) {
            memcpy(result_at(access, position), element, access->size);
        } else {
            memcpy(element, operand_at(access, access->a, position), access->size);
        }
    }
}

/* On another host */

/* A run's indices have 32 bits, so it lies in one segment of the zone of 2^32 elements. Sends the
 * entries up to the first that is in another, and returns how many. */
static size_t push_run(sorter *self, uint32_t rank, const entry entries[], size_t count)
{
    const indexed_access *access = &self->access;
    const unsigned shift = floor_log2(access->size);
    const upl_ptr first = {entries[0].place, rank, 0};
    const upl_ptr base = pointer_to(rank, zone_of(first),
                                    round_down(position_of(first), UINT64_C(1) << 32 << shift));
    size_t taken = 0;
    for (uint64_t index;
         taken < count && (index = (entries[taken].place - base.offset) >> shift) <= UINT32_MAX;)
        self->indices[taken++] = (uint32_t)index;

    char *const results = access->results;
    for (size_t i = 0; results && i < taken; i++)
        self->pointers[i] = results + (entries[i].position << shift);
    const run operations = run_of(self, entries, taken);
    self->ticket = larger(self->ticket, run_push(this_job.net, &operations, base, self->indices,
                                                 results ? self->pointers : NULL));
    return taken;
}

static void push_list(sorter *self, uint32_t rank, const entry entries[], size_t count)
{
    const indexed_access *access = &self->access;
    const bool gets = access->op == UPL_GET;
    for (size_t i = 0; i < count; i++) {
        self->positions[i] = position_of((upl_ptr){.offset = entries[i].place});
        self->pointers[i] =
            gets ? result_at(access, entries[i].position)
                 : (void *)(uintptr_t)operand_at(access, access->a, entries[i].position);
    }
    const remote_list list = {
        rank, zone_of(access->list.array), access->size, count, self->positions, self->pointers};
    self->ticket = larger(self->ticket, gets ? remote_list_get(this_job.net, &list)
                                             : remote_list_put(this_job.net, &list));
}

/* For what has no run or list: a pointer's atomic, or a large element. These wait for credit. */
static void send_alone(sorter *self, uint32_t rank, entry one)
{
    const indexed_access *access = &self->access;
    const upl_ptr element = {one.place, rank, 0};
    char *result = result_at(access, one.position);
    if (access->type == UPL_PTR) {
        const upl_impl_request request = {access->op, UPL_PTR, false, UPL_BY_HANDLE};
        upl_impl_value operands[2];
        load_operands(access, one.position, operands);
        run_send_one(this_job.net, request, element, operands, result, NET_BUFFER);
    } else if (access->op == UPL_GET) {
        remote_get(result, element, access->size, NET_BUFFER);
    } else {
        remote_put(element, operand_at(access, access->a, one.position), access->size);
    }
    self->ticket = net_latest(this_job.net);
}

/* Sends some of the entries, from the first, and returns how many. */
static size_t send_some(sorter *self, uint32_t rank, const entry entries[], size_t count)
{
    const indexed_access *access = &self->access;
    if (is_number(access->type))
        return push_run(self, rank, entries, count);
    if (access->type == UPL_PTR || access->size > REMOTE_LIST_LARGEST) {
        send_alone(self, rank, entries[0]);
        return 1;
    }
    count = smaller(count, PACE_BYTES / access->size);
    push_list(self, rank, entries, count);
    return count;
}

static void send(sorter *self, uint32_t rank, const entry entries[], size_t count)
{
    if (self->ticket == 0)
        net_order(this_job.net);
    for (size_t done = 0, step; done < count; done += step) {
        step = send_some(self, rank, entries + done, count - done);
        self->unpaced += step * larger(self->access.size, sizeof(uint64_t));
        if (self->unpaced >= PACE_BYTES) {
            self->unpaced = 0;
            net_pace(this_job.net);
        }
    }
}

/* Sorting */

static void flush(sorter *self, uint32_t owner)
{
    bin *full = &self->bins[owner];
    entry *entries = full->end - self->capacity;
    const size_t count = (size_t)(full->next - entries);
    full->next = entries;
    if (owner != (uint32_t)upl_impl_job.rank)
        send(self, owner, entries, count);
    else if (is_number(self->access.type))
        perform_numbers(self, entries, count);
    else
        perform_others(&self->access, entries, count);
}

/* An open bin is never empty here. This host's goes last, so that the others need not wait. */
static void flush_all(sorter *self)
{
    const uint32_t own = (uint32_t)upl_impl_job.rank;
    for (size_t i = 0; i < self->opened; i++)
        if (self->owners[i] != own)
            flush(self, self->owners[i]);
    if (self->bins[own].end)
        flush(self, own);
}

__attribute__((noinline)) static void make_room(sorter *self, uint32_t owner)
{
    if (self->bins[owner].end) {
        flush(self, owner);
        return;
    }
    entry *entries = self->pool + self->opened * self->capacity;
    self->bins[owner] = (bin){entries, entries + self->capacity};
    self->owners[self->opened++] = owner;
}

/* upl_ptr_add, for indices that are not negative, with its divisions prepared. Elements are counted
 * from the start of rank 0's block in the array's first round of blocks. */
typedef struct locator {
    uint64_t origin, skipped; /* that block's offset; the elements before the array's first */
    uint64_t size, block, block_reciprocal;
    uint64_t ranks, ranks_reciprocal;
    uint32_t only_rank; /* with a block of 0, which is taken as endless; otherwise 0 */
} locator;

static locator locator_of(const upl_index_list *list)
{
    const upl_ptr array = list->array;
    const uint64_t block = list->layout.block, phase = block > 1 ? array.phase : 0;
    return (locator){.origin = array.offset - phase * list->layout.size,
                     .skipped = array.rank * block + phase,
                     .size = list->layout.size,
                     .block = block ? block : UINT64_MAX,
                     .block_reciprocal = block ? UINT64_MAX / block : 0,
                     .ranks = (uint64_t)upl_impl_job.ranks,
                     .ranks_reciprocal = upl_impl_job.reciprocal,
                     .only_rank = block ? 0 : array.rank};
}

static inline uint64_t multiply_high(uint64_t a, uint64_t b)
{
    return (uint64_t)((__uint128_t)a * b >> 64);
}

/* The quotient by the block starts at most 1 short. That by the ranks is as in <upland/pointer.h>.
 */
ALWAYS_INLINE upl_ptr locate(const locator *in, size_t index, bool is_cyclic)
{
    const uint64_t n = index + in->skipped;
    if (is_cyclic) {
        const uint64_t round = multiply_high(n + 1, in->ranks_reciprocal);
        return (upl_ptr){in->origin + round * in->size, (uint32_t)(n - round * in->ranks), 0};
    }
    uint64_t blocks = multiply_high(n, in->block_reciprocal);
    blocks += n - blocks * in->block >= in->block;
    const uint64_t round = multiply_high(blocks + 1, in->ranks_reciprocal);
    return (upl_ptr){in->origin + (n - (blocks - round) * in->block) * in->size,
                     (uint32_t)(blocks - round * in->ranks) + in->only_rank, 0};
}

/* Another host's ranks have a bias of 0, so one sum gives either kind of place, with no branch. */
ALWAYS_INLINE void sort(sorter *self, bool is_cyclic, bool spans_hosts)
{
    const upl_index_list list = self->access.list;
    const locator array = locator_of(&list);
    const uintptr_t *biases = upl_impl_windows->bias + zone_of(list.array);
    const int *local_ranks = this_job.map.local_ranks;
    const uint32_t own = (uint32_t)upl_impl_job.rank;
    bin *const bins = self->bins;
    for (size_t i = 0; i < list.count; i++) {
        const size_t index = list.indices[i];
        if (UPL_IMPL_UNLIKELY(index >= list.length))
            refuse_index(&self->access, i);
        const upl_ptr at = locate(&array, index, is_cyclic);
        const uint32_t is_far = spans_hosts && local_ranks[at.rank] <= ELSEWHERE;
        const uint32_t owner = own ^ ((own ^ at.rank) & -is_far);
        bin *into = &bins[owner];
        if (UPL_IMPL_UNLIKELY(into->next == into->end))
            make_room(self, owner);
        *into->next++ = (entry){biases[(size_t)at.rank * ZONES_PER_RANK] + at.offset, i};
    }
}

/* Aligned words go as numbers do, which is faster and does not tear. */
static upl_type type_for(const indexed_access *access)
{
    static const upl_type words[] = {[1] = UPL_U8, [2] = UPL_U16, [4] = UPL_U32, [8] = UPL_U64};
    const uint64_t places = access->list.array.offset | access->list.layout.size;
    return access->type == INDEXED_BYTES && access->size < COUNT_OF(words) &&
                   places % access->size == 0
               ? words[access->size]
               : access->type;
}

static sorter *sorter_create(const indexed_access *access)
{
    const size_t count = access->list.count, ranks = (size_t)upl_impl_job.ranks;
    const size_t owners = ranks - (size_t)this_job.map.local_size + 1;
    const size_t share = larger(SMALLEST_BIN, smaller(POOL / owners, LARGEST_BIN));
    const size_t capacity = smaller(share, count);
    const size_t most_opened = smaller(owners, count);
    sorter *self = malloc(sizeof *self + ranks * sizeof(bin) +
                          most_opened * (capacity * sizeof(entry) + sizeof *self->owners));
    if (!self)
        fatal("%s: no memory to sort the indices", access->call);
    self->access = *access;
    self->access.type = type_for(access);
    self->capacity = capacity;
    self->bins = memset(self + 1, 0, ranks * sizeof(bin));
    self->pool = (entry *)(self->bins + ranks);
    self->owners = (uint32_t *)(self->pool + most_opened * capacity);
    self->opened = self->unpaced = self->ticket = 0;
    return self;
}

static void trace(const access_tracer *tracer, const indexed_access *access)
{
    const upl_impl_request request = {access->op, (uint8_t)access->type, false, UPL_BLOCKING};
    for (size_t i = 0; i < access->list.count; i++) {
        const upl_ptr element = indexed_element(access, i);
        if (access->type == INDEXED_BYTES)
            tracer->transfer(access->op == UPL_GET ? TRACE_READ : TRACE_WRITE, element.rank,
                             access->size);
        else
            tracer->atomic(request, element);
    }
}

upl_handle indexed_start(const indexed_access *access)
{
    if (access->list.count == 0)
        return (upl_handle){0};
    indexed_require_array(access);
    map_array(access);
    if (UPL_IMPL_UNLIKELY(this_job.tracer))
        trace(this_job.tracer, access);
    queue_drain_if_needed();

    sorter *self = sorter_create(access);
    const bool is_cyclic = access->list.layout.block == 1;
    if (this_job.map.local_ranks)
        is_cyclic ? sort(self, true, true) : sort(self, false, true);
    else
        is_cyclic ? sort(self, true, false) : sort(self, false, false);
    flush_all(self);
    const net_ticket ticket = self->ticket;
    if (self->unpaced > 0)
        net_pace(this_job.net);
    free(self);
    return ticket ? completion_defer(ticket) : (upl_handle){0};
}
