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
    self->within = 0;
    self->offset[SHAPE_TO] = self->offset[SHAPE_FROM] = 0;
    assert(of->count > 0);
    for (size_t d = 0; d < of->count; d++)
        self->index[d] = 0;
    if (start == 0)
        return;
    self->within = start % of->size;
    size_t element = start / of->size;
    for (size_t d = 0; d < of->count; element /= of->dimensions[d++].extent)
        move_along(self, d, (ptrdiff_t)(element % of->dimensions[d].extent));
}

/* Takes steps along one dimension, at most to its end. After the last element it is at the first
 * again. */
static inline void pass(shape_cursor *self, size_t dimension, size_t steps)
{
    for (size_t d = dimension; d < self->of->count; d++, steps = 1) {
        if (self->index[d] + steps < self->of->dimensions[d].extent) {
            move_along(self, d, (ptrdiff_t)steps);
            return;
        }
        move_along(self, d, -(ptrdiff_t)self->index[d]);
    }
}

/* A part of an element, a part of a row along the first dimension, or whole rows along the second.
 */
typedef struct shape_block {
    ptrdiff_t offset[SHAPE_SIDES];
    size_t size, count, rows;
} shape_block;

/* Of the `wanted`, as many as fit. It seldom divides. */
static inline size_t fitting(size_t wanted, size_t each, size_t limit)
{
    return wanted * each <= limit ? wanted : limit / each;
}

/* Moves past the next block, which has at least one byte and at most `limit`. */
static inline shape_block next_block(shape_cursor *self, size_t limit)
{
    const transfer_shape *of = self->of;
    const ptrdiff_t within = (ptrdiff_t)self->within;
    shape_block block = {
        {self->offset[SHAPE_TO] + within, self->offset[SHAPE_FROM] + within}, of->size, 1, 1};
    if (within > 0 || limit < of->size) {
        block.size = smaller(of->size - self->within, limit);
        self->within = (self->within + block.size) % of->size;
        pass(self, 0, self->within == 0);
        return block;
    }
    block.count = fitting(of->dimensions[0].extent - self->index[0], of->size, limit);
    if (of->count == 1 || block.count < of->dimensions[0].extent) {
        pass(self, 0, block.count);
        return block;
    }
    block.rows = fitting(of->dimensions[1].extent - self->index[1], block.count * of->size, limit);
    pass(self, 1, block.rows);
    return block;
}

bool shape_visit(const transfer_shape *self, shape_side side, shape_visitor *visit, void *context)
{
    shape_cursor cursor;
    shape_seek(&cursor, self, 0);
    for (size_t done = 0; done < self->bytes; done += self->size, pass(&cursor, 0, 1))
        if (!visit(context, cursor.offset[side], self->size))
            return false;
    return true;
}

/* Copying */

static stride_pair strides_of(const transfer_shape *self, shape_side side)
{
    return (stride_pair){self->dimensions[0].stride[side],
                         self->count > 1 ? self->dimensions[1].stride[side] : 0};
}

static stride_pair packed_strides(shape_block block)
{
    return (stride_pair){(ptrdiff_t)block.size, (ptrdiff_t)(block.size * block.count)};
}

void shape_copy(const transfer_shape *self, char *to, const char *from)
{
    shape_cursor cursor;
    shape_seek(&cursor, self, 0);
    for (size_t left = self->bytes; left > 0;) {
        const shape_block block = next_block(&cursor, left);
        stride_copy_rows(to + block.offset[SHAPE_TO], strides_of(self, SHAPE_TO),
                         from + block.offset[SHAPE_FROM], strides_of(self, SHAPE_FROM), block.size,
                         block.count, block.rows);
        left -= block.size * block.count * block.rows;
    }
}

void shape_pack(shape_cursor *self, char *packed, const char *from, size_t bytes)
{
    for (const char *end = packed + bytes; packed < end;) {
        const shape_block block = next_block(self, (size_t)(end - packed));
        stride_copy_rows(packed, packed_strides(block), from + block.offset[SHAPE_FROM],
                         strides_of(self->of, SHAPE_FROM), block.size, block.count, block.rows);
        packed += block.size * block.count * block.rows;
    }
}

void shape_unpack(shape_cursor *self, char *to, const char *packed, size_t bytes)
{
    for (const char *end = packed + bytes; packed < end;) {
        const shape_block block = next_block(self, (size_t)(end - packed));
        stride_copy_rows(to + block.offset[SHAPE_TO], strides_of(self->of, SHAPE_TO), packed,
                         packed_strides(block), block.size, block.count, block.rows);
        packed += block.size * block.count * block.rows;
    }
}
