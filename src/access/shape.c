#include "access/shape.h"

#include "access/stride.h"
#include "base/numbers.h"
#include "base/status.h"

#include <assert.h>

/* Measuring */

static bool measure_side(transfer_shape *self, shape_side side)
{
    shape_span span = {0, self->size};
    for (size_t d = 0; d < self->count; d++) {
        ptrdiff_t stride = self->dimensions[d].stride[side];
        size_t reach;
        if (__builtin_mul_overflow(self->dimensions[d].extent - 1, stride_magnitude(stride),
                                   &reach) ||
            __builtin_add_overflow(span.bytes, reach, &span.bytes))
            return false;
        span.below += stride < 0 ? reach : 0;
    }
    self->span[side] = span;
    return span.bytes <= PTRDIFF_MAX / 2; /* nor does one stride more overflow */
}

bool shape_measure(transfer_shape *self)
{
    self->bytes = self->size;
    for (size_t d = 0; d < self->count; d++)
        if (__builtin_mul_overflow(self->bytes, self->dimensions[d].extent, &self->bytes))
            return false;
    return self->bytes <= PTRDIFF_MAX && measure_side(self, SHAPE_TO) &&
           measure_side(self, SHAPE_FROM);
}

/* Simplifying. No byte is written twice, so the order of the dimensions is free. */

/* Keeps them sorted, so that writes are as near to each other as can be. */
static void insert(transfer_shape *self, upl_dimension added)
{
    size_t d = self->count++;
    for (; d > 0 && stride_magnitude(self->dimensions[d - 1].stride[SHAPE_TO]) >
                        stride_magnitude(added.to_stride);
         d--)
        self->dimensions[d] = self->dimensions[d - 1];
    self->dimensions[d] = (shape_dimension){added.extent, {added.to_stride, added.from_stride}};
}

/* Whether `outer` goes on where `inner` ends. */
static bool continues(const shape_dimension *inner, const shape_dimension *outer)
{
    return outer->stride[SHAPE_TO] == inner->stride[SHAPE_TO] * (ptrdiff_t)inner->extent &&
           outer->stride[SHAPE_FROM] == inner->stride[SHAPE_FROM] * (ptrdiff_t)inner->extent;
}

static void merge(transfer_shape *self)
{
    shape_dimension element = {self->size, {1, 1}}, *last = &element;
    size_t kept = 0;
    for (size_t d = 0; d < self->count; d++) {
        if (continues(last, &self->dimensions[d])) {
            last->extent *= self->dimensions[d].extent;
        } else {
            last = &self->dimensions[kept++];
            *last = self->dimensions[d];
        }
    }
    self->size = element.extent;
    self->count = larger(kept, 1);
    if (kept == 0)
        self->dimensions[0] = (shape_dimension){1, {(ptrdiff_t)self->size, (ptrdiff_t)self->size}};
}

static bool is_empty(size_t size, const upl_dimension *dimensions, size_t count)
{
    for (size_t d = 0; d < count; d++)
        if (dimensions[d].extent == 0)
            return true;
    return size == 0;
}

void shape_require(const char *call, transfer_shape *self, size_t size,
                   const upl_dimension *dimensions, size_t count)
{
    if (count > UPL_MAX_DIMENSIONS)
        fatal("%s: the section has %zu dimensions, but the most is %d", call, count,
              UPL_MAX_DIMENSIONS);
    if (count > 0 && !dimensions)
        fatal("%s: the %zu dimensions are at NULL", call, count);
    self->bytes = self->count = 0;
    self->size = size;
    if (is_empty(size, dimensions, count))
        return;
    for (size_t d = 0; d < count; d++) {
        if (dimensions[d].extent == 1)
            continue;
        if (stride_magnitude(dimensions[d].to_stride) < size)
            fatal("%s: elements of %zu bytes overlap in the destination, where dimension %zu has a "
                  "stride of %td; give strides in bytes",
                  call, size, d, dimensions[d].to_stride);
        insert(self, dimensions[d]);
    }
    if (!shape_measure(self))
        fatal("%s: the section is larger than any memory; check its size, extents and strides",
              call);
    merge(self);
}

void shape_make_packed(transfer_shape *self, shape_side side)
{
    size_t stride = self->size;
    for (size_t d = 0; d < self->count; stride *= self->dimensions[d++].extent)
        self->dimensions[d].stride[side] = (ptrdiff_t)stride;
    self->span[side] = (shape_span){0, self->bytes};
}

bool shape_is_packed(const transfer_shape *self, shape_side side)
{
    size_t stride = self->size;
    for (size_t d = 0; d < self->count; stride *= self->dimensions[d++].extent)
        if (self->dimensions[d].stride[side] != (ptrdiff_t)stride)
            return false;
    return true;
}

/* Walking */

static inline void move_along(shape_cursor *self, size_t d, ptrdiff_t steps)
{
    self->index[d] += (size_t)steps;
    self->offset[SHAPE_TO] += steps * self->of->dimensions[d].stride[SHAPE_TO];
    self->offset[SHAPE_FROM] += steps * self->of->dimensions[d].stride[SHAPE_FROM];
}

void shape_seek(shape_cursor *self, const transfer_shape *of, size_t start)
{
    self->of = of;
    self->within = start % of->size;
    self->offset[SHAPE_TO] = self->offset[SHAPE_FROM] = 0;
    size_t element = start / of->size;
    assert(of->count > 0);
    for (size_t d = 0; d < of->count; element /= of->dimensions[d++].extent) {
        self->index[d] = 0;
        move_along(self, d, (ptrdiff_t)(element % of->dimensions[d].extent));
    }
}

/* After the last element it is at the first again. */
static inline void pass_elements(shape_cursor *self, size_t steps)
{
    for (size_t d = 0; d < self->of->count; d++, steps = 1) {
        if (self->index[d] + steps < self->of->dimensions[d].extent) {
            move_along(self, d, (ptrdiff_t)steps);
            return;
        }
        move_along(self, d, -(ptrdiff_t)self->index[d]);
    }
}

/* Elements along the first dimension, or a part of one. */
typedef struct shape_row {
    ptrdiff_t offset[SHAPE_SIDES];
    size_t size, count;
} shape_row;

/* Moves past the next row, which has at least one byte and at most `limit`. */
static inline shape_row next_row(shape_cursor *self, size_t limit)
{
    size_t size = self->of->size;
    ptrdiff_t within = (ptrdiff_t)self->within;
    shape_row row = {{self->offset[SHAPE_TO] + within, self->offset[SHAPE_FROM] + within}, size, 1};
    if (within > 0 || limit < size) {
        row.size = smaller(size - self->within, limit);
        self->within = (self->within + row.size) % size;
        pass_elements(self, self->within == 0);
        return row;
    }
    row.count = self->of->dimensions[0].extent - self->index[0];
    if (row.count * size > limit)
        row.count = limit / size;
    pass_elements(self, row.count);
    return row;
}

bool shape_visit(const transfer_shape *self, shape_side side, shape_visitor *visit, void *context)
{
    shape_cursor cursor;
    shape_seek(&cursor, self, 0);
    for (size_t done = 0; done < self->bytes; done += self->size, pass_elements(&cursor, 1))
        if (!visit(context, cursor.offset[side], self->size))
            return false;
    return true;
}

/* Copying */

void shape_copy(const transfer_shape *self, char *to, const char *from)
{
    const ptrdiff_t *stride = self->dimensions[0].stride;
    shape_cursor cursor;
    shape_seek(&cursor, self, 0);
    for (size_t left = self->bytes; left > 0;) {
        shape_row row = next_row(&cursor, left);
        stride_copy(to + row.offset[SHAPE_TO], stride[SHAPE_TO], from + row.offset[SHAPE_FROM],
                    stride[SHAPE_FROM], row.size, row.count);
        left -= row.size * row.count;
    }
}

void shape_pack(shape_cursor *self, char *packed, const char *from, size_t bytes)
{
    ptrdiff_t stride = self->of->dimensions[0].stride[SHAPE_FROM];
    for (const char *end = packed + bytes; packed < end;) {
        shape_row row = next_row(self, (size_t)(end - packed));
        stride_copy(packed, (ptrdiff_t)row.size, from + row.offset[SHAPE_FROM], stride, row.size,
                    row.count);
        packed += row.size * row.count;
    }
}

void shape_unpack(shape_cursor *self, char *to, const char *packed, size_t bytes)
{
    ptrdiff_t stride = self->of->dimensions[0].stride[SHAPE_TO];
    for (const char *end = packed + bytes; packed < end;) {
        shape_row row = next_row(self, (size_t)(end - packed));
        stride_copy(to + row.offset[SHAPE_TO], stride, packed, (ptrdiff_t)row.size, row.size,
                    row.count);
        packed += row.size * row.count;
    }
}
