#include "access/stride.h"

#include "base/numbers.h"

#include <upland/impl/compiler.h>

#include <string.h>

/* The processor's own prefetching stops at each page's end, which wide strides soon reach. */
enum { WIDE_STRIDE = 2 * CACHE_LINE, ELEMENTS_AHEAD = 48 };

/* Elements of these sizes are prefetched whole, so many ahead. */
enum { SHORTEST_LONG = 4 * CACHE_LINE, LONGEST_LONG = 4 * KIB, LONG_AHEAD = 2 };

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
    if (count > ELEMENTS_AHEAD &&
        larger(stride_magnitude(to_stride), stride_magnitude(from_stride)) > WIDE_STRIDE) {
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

/* An element of many lines is over before the processor has noticed the stream. */
static void copy_long(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                      size_t size, size_t count)
{
    for (ptrdiff_t i = 0, next = LONG_AHEAD; i < (ptrdiff_t)count; i++, next++) {
        for (size_t at = 0; next < (ptrdiff_t)count && at < size; at += CACHE_LINE) {
            upl_impl_prefetch_to_write(to + next * to_stride + at);
            __builtin_prefetch(from + next * from_stride + at);
        }
        memcpy(to + i * to_stride, from + i * from_stride, size);
    }
}

void stride_copy(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                 size_t size, size_t count)
{
    if (count > 1 && to_stride == (ptrdiff_t)size && from_stride == to_stride) {
        memcpy(to, from, count * size);
        return;
    }
    if (size >= SHORTEST_LONG && size <= LONGEST_LONG) {
        copy_long(to, to_stride, from, from_stride, size, count);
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

/* Short rows of words would spend as long on being dispatched as on being copied. */
void stride_copy_rows(char *to, stride_pair to_strides, const char *from, stride_pair from_strides,
                      size_t size, size_t count, size_t rows)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        char *to_row = to + row * to_strides.row;
        const char *from_row = from + row * from_strides.row;
        if (size == sizeof(uint64_t) && count <= ELEMENTS_AHEAD)
            copy_each(to_row, to_strides.element, from_row, from_strides.element, sizeof(uint64_t),
                      count);
        else
            stride_copy(to_row, to_strides.element, from_row, from_strides.element, size, count);
    }
}
