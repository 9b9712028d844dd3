/* Copying elements that lie at even distances. */
#ifndef ACCESS_STRIDE_H
#define ACCESS_STRIDE_H

#include <stddef.h>

static inline size_t stride_magnitude(ptrdiff_t stride)
{
    return stride < 0 ? -(size_t)stride : (size_t)stride;
}

/* Strides are in bytes. An aligned element of up to a word is not torn. */
void stride_copy(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                 size_t size, size_t count);

/* The distances from an element to the next of its row, and to the same of the next row. */
typedef struct stride_pair {
    ptrdiff_t element, row;
} stride_pair;

/* The same, for `rows` rows of `count` elements. */
void stride_copy_rows(char *to, stride_pair to_strides, const char *from, stride_pair from_strides,
                      size_t size, size_t count, size_t rows);

#endif
