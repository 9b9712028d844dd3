/* From the names in atomic.h and view.h to one function per type. The type of the first argument, a
 * domain or a view, chooses: by overloads in C++, and by _Generic in C. */
#ifndef UPLAND_IMPL_GENERIC_H
#define UPLAND_IMPL_GENERIC_H

#include <upland/impl/dispatch.h>
#include <upland/impl/view.h>

#ifdef __cplusplus

#define UPL_IMPL_DEFINE_ATOMIC_OVERLOADS(T, through, target_type, fetch, start)                    \
    UPL_IMPL_HELPER T upl_impl_fetch(through d, upl_op op, target_type p, T a, T b, upl_order o)   \
    {                                                                                              \
        return fetch(d, op, p, a, b, o);                                                           \
    }                                                                                              \
    UPL_IMPL_HELPER upl_handle upl_impl_start(through d, upl_op op, target_type p, T a, T b,       \
                                              __typeof__(T) *f, upl_order o, upl_completion c)     \
    {                                                                                              \
        return start(d, op, p, a, b, f, o, c);                                                     \
    }
#define UPL_IMPL_DEFINE_OVERLOADS(T, tag, kind, get, put, domain_type, fetch, start, reduce,       \
                                  view_type, view_of, view_get, view_put, view_fetch, view_start)  \
    UPL_IMPL_DEFINE_ATOMIC_OVERLOADS(T, domain_type, upl_ptr, fetch, start)                        \
    UPL_IMPL_DEFINE_ATOMIC_OVERLOADS(T, view_type, size_t, view_fetch, view_start)                 \
    UPL_IMPL_HELPER view_type upl_impl_view_of(domain_type d, upl_ptr array, upl_layout layout,    \
                                               size_t count)                                       \
    {                                                                                              \
        return view_of(d, array, layout, count);                                                   \
    }                                                                                              \
    UPL_IMPL_HELPER T upl_impl_view_get(view_type v, size_t index, upl_order o)                    \
    {                                                                                              \
        return view_get(v, index, o);                                                              \
    }                                                                                              \
    UPL_IMPL_HELPER void upl_impl_view_put(view_type v, size_t index, T value, upl_order o)        \
    {                                                                                              \
        view_put(v, index, value, o);                                                              \
    }
UPL_IMPL_TYPES(UPL_IMPL_DEFINE_OVERLOADS)
#undef UPL_IMPL_DEFINE_OVERLOADS
#undef UPL_IMPL_DEFINE_ATOMIC_OVERLOADS

/* clang-format off */
#define UPL_IMPL_FETCH(d)     upl_impl_fetch
#define UPL_IMPL_START(d)     upl_impl_start
#define UPL_IMPL_VIEW_OF(d)   upl_impl_view_of
#define UPL_IMPL_VIEW_GET(v)  upl_impl_view_get
#define UPL_IMPL_VIEW_PUT(v)  upl_impl_view_put
#define UPL_IMPL_RESULT(d, f) (f)
#define UPL_IMPL_NONE(d)      {}

#else

#define UPL_IMPL_FETCH_CASES(T, tag, kind, get, put, domain_type, fetch, start, reduce, view_type, \
                             view_of, view_get, view_put, view_fetch, ...)                         \
    , domain_type: fetch, view_type: view_fetch
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define UPL_IMPL_START_CASES(T, tag, kind, get, put, domain_type, fetch, start, reduce, view_type, \
                             view_of, view_get, view_put, view_fetch, view_start)                  \
    , domain_type: start, view_type: view_start
/* NOLINTEND(bugprone-macro-parentheses) */
#define UPL_IMPL_VIEW_OF_CASE(T, tag, kind, get, put, domain_type, fetch, start, reduce,           \
                              view_type, view_of, ...)                                             \
    , domain_type: view_of
#define UPL_IMPL_VIEW_GET_CASE(T, tag, kind, get, put, domain_type, fetch, start, reduce,          \
                               view_type, view_of, view_get, ...)                                  \
    , view_type: view_get
#define UPL_IMPL_VIEW_PUT_CASE(T, tag, kind, get, put, domain_type, fetch, start, reduce,          \
                               view_type, view_of, view_get, view_put, ...)                        \
    , view_type: view_put

#define UPL_IMPL_CHOOSE(x, CASES) (__extension__ _Generic((x) UPL_IMPL_TYPES(CASES)))
#define UPL_IMPL_FETCH(d)    UPL_IMPL_CHOOSE(d, UPL_IMPL_FETCH_CASES)
#define UPL_IMPL_START(d)    UPL_IMPL_CHOOSE(d, UPL_IMPL_START_CASES)
#define UPL_IMPL_VIEW_OF(d)  UPL_IMPL_CHOOSE(d, UPL_IMPL_VIEW_OF_CASE)
#define UPL_IMPL_VIEW_GET(v) UPL_IMPL_CHOOSE(v, UPL_IMPL_VIEW_GET_CASE)
#define UPL_IMPL_VIEW_PUT(v) UPL_IMPL_CHOOSE(v, UPL_IMPL_VIEW_PUT_CASE)

/* Makes a result pointer of the wrong type an error, where C would only warn. */
#define UPL_IMPL_RESULT(d, f) (__extension__ _Generic((f), __typeof__(*(d).upl_impl_element) *: (f), void *: (f)))
#define UPL_IMPL_NONE(d) ((__typeof__(*(d).upl_impl_element)){0})
/* clang-format on */

#endif

/* The four forms, by the number of operands. */
#define UPL_IMPL_FETCH2(op, d, p, a, b, o) UPL_IMPL_FETCH(d)(d, op, p, a, b, o)
#define UPL_IMPL_FETCH1(op, d, p, a, o) UPL_IMPL_FETCH2(op, d, p, a, UPL_IMPL_NONE(d), o)
#define UPL_IMPL_FETCH0(op, d, p, o) UPL_IMPL_FETCH1(op, d, p, UPL_IMPL_NONE(d), o)

#define UPL_IMPL_UPDATE2(op, d, p, a, b, o)                                                        \
    ((void)UPL_IMPL_START(d)(d, op, p, a, b, NULL, o, UPL_BLOCKING))
#define UPL_IMPL_UPDATE1(op, d, p, a, o) UPL_IMPL_UPDATE2(op, d, p, a, UPL_IMPL_NONE(d), o)
#define UPL_IMPL_UPDATE0(op, d, p, o) UPL_IMPL_UPDATE1(op, d, p, UPL_IMPL_NONE(d), o)

#define UPL_IMPL_NB2(op, d, p, a, b, f, o)                                                         \
    UPL_IMPL_START(d)(d, op, p, a, b, UPL_IMPL_RESULT(d, f), o, UPL_BY_HANDLE)
#define UPL_IMPL_NB1(op, d, p, a, f, o) UPL_IMPL_NB2(op, d, p, a, UPL_IMPL_NONE(d), f, o)
#define UPL_IMPL_NB0(op, d, p, f, o) UPL_IMPL_NB1(op, d, p, UPL_IMPL_NONE(d), f, o)

#define UPL_IMPL_NBI2(op, d, p, a, b, f, o)                                                        \
    ((void)UPL_IMPL_START(d)(d, op, p, a, b, UPL_IMPL_RESULT(d, f), o, UPL_BY_SYNC_PENDING))
#define UPL_IMPL_NBI1(op, d, p, a, f, o) UPL_IMPL_NBI2(op, d, p, a, UPL_IMPL_NONE(d), f, o)
#define UPL_IMPL_NBI0(op, d, p, f, o) UPL_IMPL_NBI1(op, d, p, UPL_IMPL_NONE(d), f, o)

#endif
