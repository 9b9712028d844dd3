#include "access/stride.h"

#include "base/numbers.h"

#include <string.h>

/* The processor's own prefetching stops at each page's end, which wide strides soon reach. */
enum { WIDE_STRIDE = 2 * CACHE_LINE, ELEMENTS_AHEAD = 48 };

/* It goes past the last element, where the next row often lies. That is harmless anywhere. */
static inline void prefetch_ahead(const char *element, ptrdiff_t stride)
{
    __builtin_prefetch((const void *)((uintptr_t)element + ELEMENTS_AHEAD * (uintptr_t)stride), 0,
                       2);
}

/* With a constant size, each copy is one load and one store. */
__attribute__((always_inline)) static inline void copy_each(char *to, ptrdiff_t to_stride,
                                                            const char *from, ptrdiff_t from_stride,
                                                            size_t size, size_t count)
{
    if (stride_magnitude(to_stride) > WIDE_STRIDE || stride_magnitude(from_stride) > WIDE_STRIDE) {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
            prefetch_ahead(from + i * from_stride, from_stride);
            prefetch_ahead(to + i * to_stride, to_stride);
            memcpy(to + i * to_stride, from + i * from_stride, size);
        }
        return;
    }
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

void stride_copy(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                 size_t size, size_t count)
{
    if (count > 1 && to_stride == (ptrdiff_t)size && from_stride == to_stride) {
        memcpy(to, from, count * size);
        return;
    }
    switch (size) {
    case 1: copy_each(to, to_stride, from, from_stride, 1, count); break;
    case 2: copy_each(to, to_stride, from, from_stride, 2, count); break;
    case 4: copy_each(to, to_stride, from, from_stride, 4, count); break;
    case 8: copy_each(to, to_stride, from, from_stride, 8, count); break;
    case 16: copy_each(to, to_stride, from, from_stride, 16, count); break;
    default: copy_each(to, to_stride, from, from_stride, size, count);
    }
}
