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

#endif
