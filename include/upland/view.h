/* Views: a global array that is found and checked once, for a loop that uses many of its elements.
 *
 * A view holds an array, its layout, its length and a domain. A view and an index stand for the
 * domain and the target in every macro of atomic.h, with the same meaning and the same order. If
 * the whole array is on this host, a blocking operation goes straight to the element's address.
 *
 * There is a view type for each element type in types.h: upl_view_i64, upl_view_double and so on. A
 * view is a value that any thread of the rank that made it may copy and use. It means nothing on
 * another rank, and needs no freeing. A zeroed one is empty. Keep it in a local variable, so that
 * the compiler can keep it in registers.
 *
 * An index that is not below the length ends the job, as does an operation that the domain lacks.
 * Do not use a view once its array or its domain is freed: only a checked program is sure to
 * notice.
 *
 *     const upl_view_i64 bins = upl_view_of(counters, array, layout, length);
 *     for (size_t i = 0; i < n; i++)
 *         upl_atomic_add(bins, keys[i] % length, 1, UPL_RELAXED);
 *     upl_barrier();
 *     int64_t first = upl_view_get(bins, 0, UPL_RELAXED);
 */
#ifndef UPLAND_VIEW_H
#define UPLAND_VIEW_H

#include <upland/impl/generic.h>

/* upl_view_of(domain, array, layout, count): a view of `count` elements from `array`, of the
 * domain's type. It is not collective, and takes time in proportion to the host's ranks. For gets
 * and puts alone, the domain may be a null one.
 *
 * It ends the job unless the layout's size is the type's, the elements are aligned and in the heap,
 * and `array` is the start of a block on rank 0. With a block of 0 it may be anywhere. */
#define upl_view_of(domain, ...) UPL_IMPL_VIEW_OF(domain)(domain, __VA_ARGS__)

/* Scalar accesses, as in access.h: upl_view_get(view, index, order) returns the element, and
 * upl_view_put(view, index, value, order) sets it. They do not use the domain. */
#define upl_view_get(view, index, order) UPL_IMPL_VIEW_GET(view)(view, index, order)
#define upl_view_put(view, index, ...) UPL_IMPL_VIEW_PUT(view)(view, index, __VA_ARGS__)

/* The element's upl_ptr, for any other call. */
#define upl_view_at(view, index) upl_view_at_any((view).any, index)

#ifdef UPLAND_CHECK
#include <upland/impl/pinned.h>
#endif

#endif
