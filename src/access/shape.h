/* The shape of a strided transfer: where its bytes lie on each side, and copying them.
 *
 * Its bytes have one order, in which the first dimension varies fastest. Side by side in that
 * order, they are *packed*. */
#ifndef ACCESS_SHAPE_H
#define ACCESS_SHAPE_H

#include <upland/status.h>
#include <upland/strided.h>

typedef enum shape_side { SHAPE_TO, SHAPE_FROM, SHAPE_SIDES } shape_side;

typedef struct shape_dimension {
    size_t extent;
    ptrdiff_t stride[SHAPE_SIDES];
} shape_dimension;

/* The bytes from a side's lowest to its highest. */
typedef struct shape_span {
    size_t below; /* its first element */
    size_t bytes;
} shape_span;

/* No offset within a span overflows. If `bytes` is 0, the rest means nothing. */
typedef struct transfer_shape {
    size_t bytes;
    size_t size;  /* of an element */
    size_t count; /* of dimensions; at least 1 */
    shape_span span[SHAPE_SIDES];
    shape_dimension dimensions[UPL_MAX_DIMENSIONS];
} transfer_shape;

/* Checks a program's shape, and ends the job, naming `call`, if it is bad. The result moves the
 * same bytes with elements as large, and dimensions as few, as can be. */
void shape_require(const char *call, transfer_shape *self, size_t size,
                   const upl_dimension *dimensions, size_t count);

/* Sets `bytes` and `span` from the rest. Returns false if one is too large. */
bool shape_measure(transfer_shape *self);

/* Gives one side the strides of packed bytes. */
void shape_make_packed(transfer_shape *self, shape_side side);
bool shape_is_packed(const transfer_shape *self, shape_side side);

void shape_copy(const transfer_shape *self, char *to, const char *from);

/* A place among a shape's bytes. */
typedef struct shape_cursor {
    const transfer_shape *of;
    size_t within; /* the element */
    size_t index[UPL_MAX_DIMENSIONS];
    ptrdiff_t offset[SHAPE_SIDES]; /* of the element */
} shape_cursor;

/* `start` is less than the shape's bytes. */
void shape_seek(shape_cursor *self, const transfer_shape *of, size_t start);

/* These move past the next `bytes`. `from` and `to` are where that side's first element is. */
void shape_pack(shape_cursor *self, char *packed, const char *from, size_t bytes);
void shape_unpack(shape_cursor *self, char *to, const char *packed, size_t bytes);

/* Visits each element of one side, until `visit` returns false. Returns whether it never did. */
typedef bool shape_visitor(void *context, ptrdiff_t offset, size_t size);
bool shape_visit(const transfer_shape *self, shape_side side, shape_visitor *visit, void *context);

#endif
