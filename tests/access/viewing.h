/* Arrays whose element i holds i plus a base, and their views as generated code uses them. */
#ifndef TESTS_ACCESS_VIEWING_H
#define TESTS_ACCESS_VIEWING_H

#include "access/array_view.h"
#include "support/ranks.h"

/* An element starts with a uint32_t. */
typedef struct numbered {
    upl_ptr start;
    upl_layout layout;
    size_t count;
} numbered;

static inline upl_ptr element_of(numbered array, size_t i)
{
    return upl_ptr_add(array.start, (ptrdiff_t)i, array.layout);
}

/* These two are collective. */
static inline void renumber(numbered array, uint32_t base)
{
    upl_barrier();
    for (size_t i = 0; i < array.count; i++) {
        if (element_of(array, i).rank == (uint32_t)upl_rank())
            upl_put_u32(element_of(array, i), base + (uint32_t)i, UPL_RELAXED);
    }
    upl_barrier();
}

static inline numbered new_numbered(size_t count, size_t size, uint32_t block)
{
    numbered array = {.layout = {size, block}, count};
    assert_ok(upl_alloc_all(count, array.layout, &array.start));
    renumber(array, 0);
    return array;
}

static inline view_request request_at(numbered array, size_t root)
{
    return (view_request){element_of(array, root), array.layout.size, array.layout.block,
                          .alignment = 2};
}

static inline volatile uint32_t *pick(const view_request *request, const array_view *view, long i)
{
    const uint64_t size = request->size, block = request->block, index = (uint64_t)i;
    if (block == 0)
        return (uint32_t *)((uintptr_t)view->address + index * size);
    if (request->has_one_round)
        return (uint32_t *)(view->parts[index / block] + index * size);
    const uint64_t number = (uint64_t)view->low + index;
    __extension__ const unsigned __int128 product =
        (unsigned __int128)(2 * (number / block) + 1) * (uint64_t)(INT64_MAX / upl_ranks());
    const uint64_t round = (uint64_t)(product >> 64);
    return (uint32_t *)((uintptr_t)view->address +
                        view->parts[(uint64_t)product >> (64 - VIEW_FRACTION_BITS)] +
                        (round * block + number % block) * size);
}

static inline void assert_shows(numbered array, size_t root, const view_request *request,
                                const array_view *view, uint32_t base)
{
    for (size_t i = 0; i < array.count; i++)
        assert_int_equal(*pick(request, view, (long)i - (long)root), base + i);
}

#endif
