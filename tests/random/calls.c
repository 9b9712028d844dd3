#include "random/calls.h"

#include <string.h>

static upl_ptr element_of(const step *access, size_t i)
{
    const upl_index_list *list = &access->list;
    return upl_ptr_add(list->array, (ptrdiff_t)list->indices[i], list->layout);
}

static void keep(const step *access, size_t i, upl_handle handle)
{
    if (access->handles)
        access->handles[i] = handle;
}

/* The inline paths, by pointer and by view. */
#define DEFINE_LOOP(T, tag, kind_of_type, get, put, domain_type, fetch, start, reduce, view_type,  \
                    view_of, view_get, view_put, view_fetch, view_start)                           \
    static void loop_##get(const step *s, upl_domain any)                                          \
    {                                                                                              \
        const domain_type domain = {any};                                                          \
        const bool by_view = s->kind == STEP_VIEW;                                                 \
        const view_type view = view_of(domain, s->list.array, s->list.layout, s->list.length);     \
        for (size_t i = 0; i < s->list.count; i++) {                                               \
            const size_t index = s->list.indices[i];                                               \
            const upl_ptr at = element_of(s, i);                                                   \
            const T a = s->a ? ((const T *)s->a)[i] : 0, b = s->b ? ((const T *)s->b)[i] : 0;      \
            __typeof__(T) *old = s->results ? (__typeof__(T) *)s->results + i : NULL;              \
            if (s->is_atomic && by_view)                                                           \
                keep(s, i, view_start(view, s->op, index, a, b, old, s->order, s->completion));    \
            else if (s->is_atomic)                                                                 \
                keep(s, i, start(domain, s->op, at, a, b, old, s->order, s->completion));          \
            else if (old)                                                                          \
                *old = by_view ? view_get(view, index, s->order) : get(at, s->order);              \
            else if (by_view)                                                                      \
                view_put(view, index, a, s->order);                                                \
            else                                                                                   \
                put(at, a, s->order);                                                              \
        }                                                                                          \
    }
UPL_IMPL_NUMBER_TYPES(DEFINE_LOOP)

#define LOOP_ENTRY(T, tag, kind, get, ...) [tag] = loop_##get,
static void (*const loops[])(const step *, upl_domain) = {UPL_IMPL_NUMBER_TYPES(LOOP_ENTRY)};

/* Calls the form of `function` that the step's completion names. */
#define CALL(access, i, function, ...)                                                             \
    ((access)->completion == UPL_BLOCKING    ? function(__VA_ARGS__)                               \
     : (access)->completion == UPL_BY_HANDLE ? keep(access, i, function##_nb(__VA_ARGS__))         \
                                             : function##_nbi(__VA_ARGS__))

static void call_bulk(const step *s)
{
    const step_signal signal = s->signal;
    for (size_t i = 0; i < s->list.count; i++) {
        const upl_ptr at = element_of(s, i);
        if (s->op == UPL_GET)
            CALL(s, i, upl_get, s->results + i * s->pitch, at, s->size);
        else if (upl_ptr_is_null(signal.word))
            CALL(s, i, upl_put, at, s->a + i * s->pitch, s->size);
        else
            CALL(s, i, upl_put_signal, at, s->a, s->size, signal.word, signal.op, signal.value);
    }
}

static void call_list(const step *s, upl_domain domain)
{
    if (s->is_atomic)
        keep(s, 0,
             upl_atomic_indexed_any(domain, s->op, s->list, s->a, s->b, s->results, s->is_uniform,
                                    s->completion));
    else if (s->op == UPL_GET)
        CALL(s, 0, upl_get_indexed, s->results, s->list);
    else
        CALL(s, 0, upl_put_indexed, s->list, s->a);
}

static void call_strided(const step *s)
{
    const step_signal signal = s->signal;
    const upl_ptr first = element_of(s, 0);
    if (s->op == UPL_GET)
        CALL(s, 0, upl_get_strided, s->results, first, s->size, s->dimensions, s->dimension_count);
    else if (upl_ptr_is_null(signal.word))
        CALL(s, 0, upl_put_strided, first, s->a, s->size, s->dimensions, s->dimension_count);
    else
        CALL(s, 0, upl_put_strided_signal, first, s->a, s->size, s->dimensions, s->dimension_count,
             signal.word, signal.op, signal.value);
}

void call_access(const step *access, upl_domain domain)
{
    switch (access->kind) {
    case STEP_BULK: call_bulk(access); break;
    case STEP_LIST: call_list(access, domain); break;
    case STEP_STRIDED: call_strided(access); break;
    default: loops[access->type](access, domain);
    }
    /* These calls have read their sources, so a late read must show. */
    if (access->a && (access->completion == UPL_BLOCKING || access->kind == STEP_LIST))
        memset(access->a, 0, access->list.count * access->pitch);
}
