#include "access/index_list.h"

#include "base/status.h"
#include "memory/types.h"
#include "memory/window.h"

void index_list_refuse(const indexed_access *access, size_t position)
{
    const size_t index = access->list.indices[position];
    const phrase value =
        index > PTRDIFF_MAX ? phrase_of("%td", (ptrdiff_t)index) : phrase_of("%zu", index);
    fatal("%s: indices[%zu] is %s, but the array's length is %zu", access->call, position,
          value.text, access->list.length);
}

upl_ptr index_list_element(const indexed_access *access, size_t position)
{
    const upl_index_list *list = &access->list;
    if (list->indices[position] >= list->length)
        index_list_refuse(access, position);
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
static void check_array(const indexed_access *access)
{
    const upl_index_list *list = &access->list;
    const upl_layout layout = list->layout;
    window_require(access->call, list->array, 0, alignment_of(access));
    if (!list->indices)
        fatal("%s: the list has %zu indices at NULL", access->call, list->count);
    if (layout.size == 0 || layout.size % alignment_of(access) != 0)
        fatal("%s: the layout's elements cannot be of %zu bytes", access->call, layout.size);
    if (list->length == 0)
        index_list_refuse(access, 0);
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

void index_list_require_array(const indexed_access *access)
{
    check_array(access);
    map_array(access);
}
