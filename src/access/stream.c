#include "access/stream.h"

#include "base/numbers.h"
#include "job/job.h"

#include <string.h>

stream_hull box_hull(const stream_box *self)
{
    stream_hull hull = {0, 0};
    for (const stream_axis *axis = self->axes; axis < self->axes + self->count; axis++)
        *(axis->stride < 0 ? &hull.low : &hull.high) +=
            (ptrdiff_t)(axis->extent - 1) * axis->stride;
    return hull;
}

size_t box_volume(const stream_box *self)
{
    size_t volume = 1;
    for (const stream_axis *axis = self->axes; axis < self->axes + self->count; axis++) {
        if (axis_moves(axis) && __builtin_mul_overflow(volume, axis->extent, &volume))
            return STREAM_WIDEST;
    }
    return smaller(volume, STREAM_WIDEST);
}

bool box_distance(const stream_box *from, const stream_box *to, ptrdiff_t *distance)
{
    const upl_layout layout = from->layout;
    const ptrdiff_t bytes = (ptrdiff_t)(to->first.offset - from->first.offset);
    const ptrdiff_t size = (ptrdiff_t)layout.size;
    if (layout.size != to->layout.size || layout.block != to->layout.block ||
        stride_magnitude(bytes) > STREAM_WIDEST || bytes % size != 0)
        return false;
    const ptrdiff_t phases = (ptrdiff_t)to->first.phase - from->first.phase;
    if (layout.block == 0 ? from->first.rank != to->first.rank
                          : (bytes / size - phases) % layout.block != 0)
        return false;
    *distance = upl_ptr_diff(to->first, from->first, layout);
    return true;
}

static stream_footprint footprint_of(const stream_box *self, stream_hull hull)
{
    const upl_layout layout = self->layout;
    const upl_ptr low = upl_ptr_add(self->first, hull.low, layout);
    const upl_ptr high = upl_ptr_add(self->first, hull.high, layout);
    return (stream_footprint){low.offset - low.phase * layout.size,
                              high.offset + (larger(layout.block, 1) - high.phase) * layout.size};
}

stream_footprint box_footprint(const stream_box *self)
{
    return footprint_of(self, box_hull(self));
}

bool boxes_may_overlap(const stream_box *a, const stream_box *b)
{
    if (a->layout.block == 0 && b->layout.block == 0 && a->first.rank != b->first.rank)
        return false;
    const stream_hull of_a = box_hull(a), of_b = box_hull(b);
    const stream_footprint x = footprint_of(a, of_a), y = footprint_of(b, of_b);
    if (x.end <= y.begin || y.end <= x.begin)
        return false;
    ptrdiff_t distance;
    return !box_distance(a, b, &distance) ||
           (of_a.low <= distance + of_b.high && distance + of_b.low <= of_a.high);
}

unsigned box_hosts(const stream_box *self)
{
    if (this_job.map.hosts == 1)
        return BOX_IS_NEAR;
    const uint32_t ranks = (uint32_t)this_job.ranks, block = self->layout.block;
    const stream_hull hull = box_hull(self);
    const upl_ptr low = upl_ptr_add(self->first, hull.low, self->layout);
    const size_t blocks = block ? (low.phase + (size_t)(hull.high - hull.low)) / block + 1 : 1;
    if (blocks >= ranks || low.rank >= ranks)
        return BOX_IS_NEAR | BOX_IS_FAR;
    unsigned hosts = 0;
    for (uint32_t i = 0, rank = low.rank; i < blocks; i++, rank = rank + 1 < ranks ? rank + 1 : 0)
        hosts |= map_is_remote(&this_job.map, rank) ? BOX_IS_FAR : BOX_IS_NEAR;
    return hosts;
}

/* Sections. A *round* is one block of every rank, so a stride of whole rounds keeps its rank. */

typedef struct sectioning {
    section_visitor *visit;
    void *context;
    size_t round;
} sectioning;

static void remove_axis(stream_box *box, size_t a)
{
    memmove(box->axes + a, box->axes + a + 1, (--box->count - a) * sizeof *box->axes);
}

static bool split(const sectioning *how, stream_box *box, ptrdiff_t local);

/* The part of a box from step `begin` of one axis, with `extent` steps. */
static bool split_part(const sectioning *how, const stream_box *box, ptrdiff_t local, size_t a,
                       size_t begin, size_t extent)
{
    stream_box part = *box;
    part.first = upl_ptr_add(box->first, (ptrdiff_t)begin * box->axes[a].stride, box->layout);
    part.axes[a].extent = extent;
    if (extent == 1)
        remove_axis(&part, a);
    return split(how, &part, local + (ptrdiff_t)begin * box->axes[a].local_stride);
}

/* An axis comes back to its rank and phase every `period` steps, and those repeats become an axis
 * of whole rounds. */
static bool split_by_period(const sectioning *how, const stream_box *box, ptrdiff_t local, size_t a,
                            size_t period)
{
    const stream_axis axis = box->axes[a];
    const size_t rest = axis.extent % period;
    stream_box repeats = *box;
    repeats.axes[a].extent = period;
    repeats.axes[repeats.count++] =
        (stream_axis){axis.extent / period, axis.stride * (ptrdiff_t)period,
                      axis.local_stride * (ptrdiff_t)period};
    return split(how, &repeats, local) &&
           (rest == 0 || split_part(how, box, local, a, axis.extent - rest, rest));
}

/* Cuts an axis wherever a block ends. The other axes reach `width` elements further. */
static bool split_by_blocks(const sectioning *how, const stream_box *box, ptrdiff_t local, size_t a,
                            size_t width)
{
    const size_t block = box->layout.block, stride = (size_t)box->axes[a].stride;
    for (size_t begin = 0, extent; begin < box->axes[a].extent; begin += extent) {
        const size_t last = (box->first.phase + begin * stride) % block + width;
        extent = last < block ? (block - 1 - last) / stride + 1 : 1;
        extent = smaller(extent, box->axes[a].extent - begin);
        if (!split_part(how, box, local, a, begin, extent))
            return false;
    }
    return true;
}

/* Every axis moves forwards. It may change the box. */
static bool split(const sectioning *how, stream_box *box, ptrdiff_t local)
{
    size_t width = 0, widest = 0, stride = 0;
    for (size_t a = 0; a < box->count; a++) {
        const size_t each = (size_t)box->axes[a].stride;
        if (each % how->round == 0)
            continue;
        width += (box->axes[a].extent - 1) * each;
        if (each > stride)
            widest = a, stride = each;
    }
    if (width > 0 && box->first.phase + width >= box->layout.block) {
        const size_t extent = box->axes[widest].extent;
        const size_t period = how->round / common_divisor(stride, how->round);
        return extent >= 2 * period && box->count < STREAM_MOST_AXES
                   ? split_by_period(how, box, local, widest, period)
                   : split_by_blocks(how, box, local, widest, width - (extent - 1) * stride);
    }
    for (size_t a = 0; a < box->count; a++) {
        if ((size_t)box->axes[a].stride % how->round == 0)
            box->axes[a].stride /= this_job.ranks;
    }
    box->layout.block = box->first.phase = 0;
    return how->visit(how->context, box, local);
}

/* Whether `outer` only repeats or continues `inner`, in the array and in the buffer. */
static bool absorb(stream_axis *inner, const stream_axis *outer)
{
    const ptrdiff_t steps = outer->stride / inner->stride;
    if (steps * inner->stride != outer->stride || (size_t)steps > inner->extent ||
        steps * inner->local_stride != outer->local_stride)
        return false;
    inner->extent += (size_t)steps * (outer->extent - 1);
    return true;
}

/* Makes the same elements with as few axes as can be, which move forwards, the shortest stride
 * first. Returns where a buffer has its first element. */
static ptrdiff_t simplify(stream_box *simple, const stream_box *box)
{
    ptrdiff_t first = 0, local = 0;
    simple->layout = box->layout;
    simple->count = 0;
    for (const stream_axis *each = box->axes; each < box->axes + box->count; each++) {
        if (!axis_moves(each))
            continue;
        stream_axis axis = *each;
        if (axis.stride < 0) {
            first += (ptrdiff_t)(axis.extent - 1) * axis.stride;
            local += (ptrdiff_t)(axis.extent - 1) * axis.local_stride;
            axis = (stream_axis){axis.extent, -axis.stride, -axis.local_stride};
        }
        size_t a = simple->count++;
        for (; a > 0 && simple->axes[a - 1].stride > axis.stride; a--)
            simple->axes[a] = simple->axes[a - 1];
        simple->axes[a] = axis;
    }
    simple->first = upl_ptr_add(box->first, first, box->layout);
    for (size_t a = 1; a < simple->count;) {
        if (absorb(&simple->axes[a - 1], &simple->axes[a]))
            remove_axis(simple, a);
        else
            a++;
    }
    return local;
}

bool box_visit_sections(const stream_box *self, section_visitor *visit, void *context)
{
    stream_box simple;
    const ptrdiff_t local = simplify(&simple, self);
    if (self->layout.block == 0)
        return visit(context, &simple, local);
    const sectioning how = {visit, context, (size_t)self->layout.block * (size_t)this_job.ranks};
    return split(&how, &simple, local);
}
