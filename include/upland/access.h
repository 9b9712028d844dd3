/* Reading and writing global memory. Any thread of any rank may do so. docs/ordering.md says when
 * an access takes effect.
 *
 * A null or misaligned address, or one outside the heap, ends the job.
 *
 *     upl_put_double(data, 2.5, UPL_RELAXED);     upl_wait_u64(ready, UPL_EQ, 1);
 *     upl_signal(ready, UPL_SET, 1);              assert(upl_get_double(data, UPL_RELAXED) == 2.5);
 */
#ifndef UPLAND_ACCESS_H
#define UPLAND_ACCESS_H

#include <upland/impl/pending.h>
#include <upland/impl/window.h>
#include <upland/types.h>

UPL_IMPL_BEGIN

/* Bulk transfers. They are relaxed, need no alignment, and may tear. Each global range is `bytes`
 * adjacent bytes of one rank's memory, whatever the array's layout. The two ranges may overlap, as
 * for memmove. */
void upl_put(upl_ptr to, const void *from, size_t bytes);
void upl_get(void *to, upl_ptr from, size_t bytes);
void upl_copy(upl_ptr to, upl_ptr from, size_t bytes);
void upl_fill(upl_ptr to, int byte, size_t bytes);

/* Non-blocking transfers, completed as non-blocking atomics are (atomic.h). Until then, do not use
 * the destination or change the source. Between hosts they proceed while the caller computes, and
 * small ones travel in batches. */
upl_handle upl_put_nb(upl_ptr to, const void *from, size_t bytes);
upl_handle upl_get_nb(void *to, upl_ptr from, size_t bytes);
upl_handle upl_copy_nb(upl_ptr to, upl_ptr from, size_t bytes);
upl_handle upl_fill_nb(upl_ptr to, int byte, size_t bytes);
void upl_put_nbi(upl_ptr to, const void *from, size_t bytes);
void upl_get_nbi(void *to, upl_ptr from, size_t bytes);
void upl_copy_nbi(upl_ptr to, upl_ptr from, size_t bytes);
void upl_fill_nbi(upl_ptr to, int byte, size_t bytes);

/* The general form of a scalar access: `op` is UPL_GET or UPL_SET, to or from `*value`. It takes
 * the pointer in parts, or gcc would keep a whole one ready in the caller's loop. */
void upl_impl_access(upl_type type, upl_op op, uint64_t offset, uint32_t rank, upl_order order,
                     void *value);

UPL_IMPL_HELPER bool upl_impl_access_inline(upl_ptr at, size_t size, upl_order order, void **word)
{
    return !UPL_IMPL_CHECKS && UPL_IMPL_LIKELY(upl_impl_find(at, size, word)) &&
           (order == UPL_RELAXED || UPL_IMPL_LIKELY(!upl_impl_is_incomplete()));
}

/* Scalar accesses, for each type T and its suffix in types.h. Each is one access of T's width, to
 * an address aligned to that width.
 *
 *     T upl_get_i64(upl_ptr from, upl_order order);
 *     void upl_put_i64(upl_ptr to, T value, upl_order order);
 */
#define UPL_IMPL_DEFINE_ACCESS(T, tag, kind, get, put, ...)                                        \
    UPL_IMPL_INLINE T get(upl_ptr from, upl_order order)                                           \
    {                                                                                              \
        void *word;                                                                                \
        if (!upl_impl_access_inline(from, sizeof(T), order, &word)) {                              \
            T slowly;                                                                              \
            upl_impl_access(tag, UPL_GET, from.offset, from.rank, order, &slowly);                 \
            return slowly;                                                                         \
        }                                                                                          \
        const upl_impl_value none = {0};                                                           \
        T value;                                                                                   \
        upl_impl_execute(kind, sizeof(T), UPL_GET, order, word, &none, &none, &value);             \
        return value;                                                                              \
    }                                                                                              \
    UPL_IMPL_INLINE void put(upl_ptr to, T value, upl_order order)                                 \
    {                                                                                              \
        void *word;                                                                                \
        if (!upl_impl_access_inline(to, sizeof(T), order, &word)) {                                \
            T slowly = value;                                                                      \
            upl_impl_access(tag, UPL_SET, to.offset, to.rank, order, &slowly);                     \
            return;                                                                                \
        }                                                                                          \
        const upl_impl_value a = upl_impl_value_of(&value, sizeof(T));                             \
        upl_impl_execute(kind, sizeof(T), UPL_SET, order, word, &a, &a, NULL);                     \
    }
UPL_IMPL_TYPES(UPL_IMPL_DEFINE_ACCESS)
#undef UPL_IMPL_DEFINE_ACCESS

UPL_IMPL_END

#ifdef UPLAND_CHECK
#include <upland/impl/pinned.h>
#endif

#endif
