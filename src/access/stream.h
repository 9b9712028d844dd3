/* A stream is the elements of a block-cyclic array that a loop uses at constant strides. This says
 * where they lie: whether two streams may meet, and which rank has which part. */
#ifndef ACCESS_STREAM_H
#define ACCESS_STREAM_H

#include "access/stride.h"

#include <upland/pointer.h>

/* Whoever describes a box keeps it within this many elements and bytes, so no sum overflows. */
#define STREAM_WIDEST (UINT64_C(1) << 44)

/* A loop's nest has up to seven. Cutting a box into sections may add the rest. */
enum { STREAM_MOST_AXES = 10 };

/* Strides are in elements: of the array, and of a buffer that holds a copy. */
typedef struct stream_axis {
    size_t extent; /* not 0 */
    ptrdiff_t stride, local_stride;
} stream_axis;

/* The elements that are fewer than `extent` strides from `first`, along each axis. */
typedef struct stream_box {
    upl_ptr first;
    upl_layout layout;
    size_t count; /* of axes */
    stream_axis axes[STREAM_MOST_AXES];
} stream_box;

/* Whether the axis leads to any other element. */
static inline bool axis_moves(const stream_axis *self)
{
    return self->extent > 1 && self->stride != 0;
}

/* The lowest and the highest element, counted from the first. */
typedef struct stream_hull {
    ptrdiff_t low, high;
} stream_hull;

stream_hull box_hull(const stream_box *self);

/* Offsets between which its elements lie, on whatever ranks. */
typedef struct stream_footprint {
    uint64_t begin, end;
} stream_footprint;

stream_footprint box_footprint(const stream_box *self);

/* How many elements it has, or STREAM_WIDEST if that is less. Some may be counted twice. */
size_t box_volume(const stream_box *self);

/* Whether both lie in one array's numbering. If so, `to` begins `*distance` elements later. */
bool box_distance(const stream_box *from, const stream_box *to, ptrdiff_t *distance);

/* These two go by hulls, so they may say that there is something where there is not. */
bool boxes_may_overlap(const stream_box *a, const stream_box *b);

enum { BOX_IS_NEAR = 1, BOX_IS_FAR = 2 };
unsigned box_hosts(const stream_box *self);

/* A section is a part of a box that one rank has: a box with a block of 0, whose axes all move, and
 * forwards. `local` is where a buffer has its first element, counted from the whole box's first. */
typedef bool section_visitor(void *context, const stream_box *section, ptrdiff_t local);

/* Covers the box with sections, a few for each owner if it can, until `visit` returns false.
 * Returns whether it never did. */
bool box_visit_sections(const stream_box *self, section_visitor *visit, void *context);

#endif
