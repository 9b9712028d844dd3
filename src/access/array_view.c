/* A rank's *bias* is what turns its offsets into addresses: in the heap, or in a mirror. Both kinds
 * of table are made of biases. */
#include "access/array_view.h"

#include "access/access.h"
#include "access/mirror_policy.h"
#include "memory/heap.h"

#include <stdlib.h>

/* Rank r's bias is biases[r * step]. With two fractions or more to a rank, the middle of the one
 * that holds (r + 1/2) / ranks is between r / ranks and (r + 1) / ranks. */
static void fill_by_fraction(uint64_t parts[], const uintptr_t biases[], size_t step)
{
    for (size_t i = 0; i < VIEW_FRACTIONS; i++)
        parts[i] = biases[(2 * i + 1) * (size_t)this_job.ranks / 2 / VIEW_FRACTIONS * step];
}

static bool has_enough_fractions(void)
{
    return this_job.ranks <= VIEW_FRACTIONS / 2;
}

/* The table of an array with one round. */
typedef struct round_table {
    struct round_table *next;
    uint64_t offset, block_bytes;
    uint64_t parts[]; /* by rank */
} round_table;

static size_t round_table_bytes(void)
{
    return sizeof(round_table) + (size_t)this_job.ranks * sizeof(uint64_t);
}

static void fill_by_block(round_table *table, const view_request *request, const uintptr_t biases[],
                          size_t step)
{
    table->offset = request->root.offset;
    table->block_bytes = request->block * request->size;
    for (size_t rank = 0; rank < (size_t)this_job.ranks; rank++)
        table->parts[rank] = biases[rank * step] + table->offset - rank * table->block_bytes;
}

static const round_table *find_table(const round_table *first, const view_request *request)
{
    while (first && (first->offset != request->root.offset ||
                     first->block_bytes != request->block * request->size))
        first = first->next;
    return first;
}

/* No element may have a negative number, so the root's round is taken to be at least as many as
 * would fit below it. A shift bounds that, and saves a division. */
static array_view view_by_fraction(const view_request *request, const uint64_t parts[])
{
    const upl_ptr root = request->root;
    const uint64_t phase = request->block == 1 ? 0 : root.phase;
    const uint64_t block_bytes = request->block * request->size;
    const uint64_t round = position_of(root) >> floor_log2(block_bytes);
    return (array_view){
        (char *)(root.offset - phase * request->size - round * block_bytes),
        (int64_t)((round * (uint64_t)this_job.ranks + root.rank) * request->block + phase), parts};
}

/* In place */

void array_views_start(job_state *job)
{
    for (zone_id zone = 0; zone < ZONES_PER_RANK && job->map.hosts == 1 && has_enough_fractions();
         zone++)
        fill_by_fraction(job->access->views.by_fraction[zone], &upl_impl_windows->bias[zone],
                         ZONES_PER_RANK);
}

static bool map_every_rank(zone_id zone)
{
    for (uint32_t rank = 0; rank < (uint32_t)this_job.ranks; rank++) {
        if (window_catch_up(this_job.memory, "a shared access", rank, zone) != UPL_OK)
            return false;
    }
    return true;
}

/* Whether the root is in the heap, and its array mapped on every rank. A team's allocation is in
 * several ranks' own zones. */
static bool map_array(view_tables *tables, upl_ptr root)
{
    if (UPL_IMPL_UNLIKELY(zone_of(root) == ZONE_OWN))
        return window_find(root, 1) && map_every_rank(ZONE_OWN);
    const uint64_t extent = heap_extent(this_job.memory, 0, ZONE_SYMMETRIC);
    if (UPL_IMPL_UNLIKELY(atomic_load_explicit(&tables->mapped_everywhere, memory_order_acquire) <
                          extent)) {
        if (!map_every_rank(ZONE_SYMMETRIC))
            return false;
        atomic_store_explicit(&tables->mapped_everywhere, extent, memory_order_release);
    }
    return position_of(root) < extent;
}

/* There is one for each static array that is viewed, so they are kept. Threads that race may each
 * add their own. NULL if there is no memory. */
static const round_table *table_in_place(view_tables *tables, const view_request *request)
{
    round_table *_Atomic *list =
        &tables->by_block[(hash_word(request->root.offset) >> 24) % COUNT_OF(tables->by_block)];
    const round_table *found =
        find_table(atomic_load_explicit(list, memory_order_acquire), request);
    if (UPL_IMPL_LIKELY(found))
        return found;
    round_table *made = malloc(round_table_bytes());
    if (!made)
        return NULL;
    fill_by_block(made, request, &upl_impl_windows->bias[zone_of(request->root)], ZONES_PER_RANK);
    made->next = *list;
    while (!atomic_compare_exchange_weak(list, &made->next, made)) {}
    return made;
}

static view_outcome open_in_place(const view_request *request, array_view *view)
{
    view_tables *tables = &this_job.access->views;
    if (!map_array(tables, request->root))
        return VIEW_CLOSED;
    if (!request->has_one_round) {
        *view = view_by_fraction(request, tables->by_fraction[zone_of(request->root)]);
        return VIEW_IN_PLACE;
    }
    const round_table *table = table_in_place(tables, request);
    if (!table)
        return VIEW_CLOSED;
    *view = (array_view){.parts = table->parts};
    return VIEW_IN_PLACE;
}

static view_outcome open_one_part(upl_ptr root, array_view *view)
{
    char *address = window_find(root, 1);
    if (!address)
        return VIEW_CLOSED;
    *view = (array_view){.address = address};
    return VIEW_IN_PLACE;
}

/* Through a mirror. Its tables are made when they are first needed, and last as long as it does. */

static const uint64_t *mirrored_by_fraction(mirror *copy)
{
    if (!copy->by_fraction && (copy->by_fraction = mirror_take(VIEW_FRACTIONS * sizeof(uint64_t))))
        fill_by_fraction(copy->by_fraction, copy->biases, 1);
    return copy->by_fraction;
}

static const uint64_t *mirrored_by_block(mirror *copy, const view_request *request)
{
    const round_table *found = find_table(copy->by_block, request);
    if (found)
        return found->parts;
    round_table *made = mirror_take(round_table_bytes());
    if (!made)
        return NULL;
    fill_by_block(made, request, copy->biases, 1);
    made->next = copy->by_block;
    copy->by_block = made;
    return made->parts;
}

/* An element that may hold a global pointer needs peeks that do not tear one. */
#ifdef __x86_64__
enum { MOST_MIRRORED_ALIGNMENT = MIRROR_ALIGNMENT };
#else
enum { MOST_MIRRORED_ALIGNMENT = sizeof(uint64_t) };
#endif

static view_outcome open_mirrored(const view_request *request, array_view *view)
{
    const upl_ptr root = request->root;
    if (!request->reader || UINT64_C(1) << request->alignment > MOST_MIRRORED_ALIGNMENT ||
        (request->block != 0 && zone_of(root) != ZONE_SYMMETRIC))
        return VIEW_CLOSED;
    mirror *copy;
    const view_outcome outcome =
        mirror_if_it_pays(request->reader, root, request->block ? ALL_PARTS : root.rank, &copy);
    if (outcome != VIEW_MIRRORED)
        return outcome;
    if (request->block == 0) {
        *view = (array_view){.address = (char *)(copy->biases[root.rank] + root.offset)};
        return VIEW_MIRRORED;
    }
    const uint64_t *parts =
        request->has_one_round ? mirrored_by_block(copy, request) : mirrored_by_fraction(copy);
    if (!parts)
        return VIEW_CLOSED;
    *view =
        request->has_one_round ? (array_view){.parts = parts} : view_by_fraction(request, parts);
    return VIEW_MIRRORED;
}

/* Either */

static bool is_plausible(const view_request *request)
{
    const upl_ptr root = request->root;
    return root.rank < (uint32_t)this_job.ranks && request->size != 0 &&
           (root.offset & ((UINT64_C(1) << request->alignment) - 1)) == 0 &&
           (request->block <= 1 || root.phase < request->block) &&
           (request->block == 0 || request->has_one_round || has_enough_fractions());
}

/* A profile must see each access to another rank's memory. */
view_outcome array_view_open(const view_request *request, array_view *view)
{
    const upl_ptr root = request->root;
    if (!is_plausible(request) ||
        (this_job.tracer && (request->block != 0 || root.rank != (uint32_t)this_job.rank)))
        return VIEW_CLOSED;
    if (request->block == 0 && !map_is_remote(&this_job.map, root.rank))
        return open_one_part(root, view);
    return this_job.map.hosts == 1 ? open_in_place(request, view) : open_mirrored(request, view);
}

/* How many bytes from the root's offset on every rank of the view has, mapped or copied. */
static uint64_t readable_bytes(const view_request *request, view_outcome outcome)
{
    const upl_ptr root = request->root;
    if (outcome == VIEW_MIRRORED)
        return mirror_holding(root)->of.end - root.offset;
    if (outcome != VIEW_IN_PLACE || (request->block != 0 && zone_of(root) != ZONE_SYMMETRIC))
        return 0;
    const uint64_t extent =
        request->block != 0
            ? atomic_load_explicit(&this_job.access->views.mapped_everywhere, memory_order_acquire)
            : heap_extent(this_job.memory, root.rank, zone_of(root));
    const uint64_t bytes = extent - smaller(extent, position_of(root));
    return bytes > 0 && window_find(root, bytes) ? bytes : 0;
}

/* Only whole rounds count, and only from the start of a block. */
uint64_t array_view_readable(const view_request *request, view_outcome outcome)
{
    if (!view_is_open(outcome) || (request->block > 1 && request->root.phase != 0))
        return 0;
    const uint64_t each = readable_bytes(request, outcome) / request->size;
    if (request->block == 0)
        return each;
    const uint64_t rounds = smaller(each / request->block, request->has_one_round ? 1 : each);
    return rounds == 0 ? 0
                       : (rounds * (uint64_t)this_job.ranks - request->root.rank) * request->block;
}
