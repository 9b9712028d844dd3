#include "access/stage_layout.h"

#include "base/numbers.h"

static bool is_fixed(const staged_stream *stream, size_t axis)
{
    return stream->fixed_axes >> axis & 1;
}

/* The ratio of stride to local stride that all fixed axes must share. `*unit` is 0 until one has
 * set it. */
static bool agrees_on_unit(const staged_stream *stream, ptrdiff_t *unit)
{
    for (size_t a = 0; a < stream->box.count; a++) {
        const stream_axis *axis = &stream->box.axes[a];
        if (!is_fixed(stream, a) || axis->extent == 1)
            continue;
        if (*unit == 0 && axis->local_stride != 0)
            *unit = axis->stride / axis->local_stride;
        if (axis->stride != *unit * axis->local_stride || *unit < 0 ||
            (*unit == 0 && axis->local_stride != 0))
            return false;
    }
    return true;
}

/* Images */

/* Sets the buffer's unit, lowest and length, and each member's distance from the leader. */
static bool measure_image(const strip_stage *self, stage_buffer *buffer, ptrdiff_t *distances)
{
    const stream_box *leader = &self->streams[leader_of(buffer)].box;
    ptrdiff_t unit = 0, low = 0, high = 0;
    size_t divisor = 0;
    for (uint64_t rest = buffer->members; rest != 0;) {
        const unsigned i = take_member(&rest);
        const stream_box *box = &self->streams[i].box;
        distances[i] = 0;
        if ((box != leader && !box_distance(leader, box, &distances[i])) ||
            !agrees_on_unit(&self->streams[i], &unit))
            return false;
        divisor = common_divisor(stride_magnitude(distances[i]), divisor);
        for (size_t a = 0; a < box->count; a++) {
            if (axis_moves(&box->axes[a]))
                divisor = common_divisor(stride_magnitude(box->axes[a].stride), divisor);
        }
        const stream_hull hull = box_hull(box);
        low = distances[i] + hull.low < low ? distances[i] + hull.low : low;
        high = distances[i] + hull.high > high ? distances[i] + hull.high : high;
    }
    buffer->unit = unit != 0 ? unit : (ptrdiff_t)larger(divisor, 1);
    buffer->lowest = low;
    buffer->length = (size_t)((high - low) / buffer->unit) + 1;
    return divisor % (size_t)buffer->unit == 0 && !(buffer->uses & STREAM_CONSECUTIVE);
}

/* `places` has the distances at first. */
static void adopt_image(strip_stage *self, const stage_buffer *buffer, ptrdiff_t *places)
{
    for (uint64_t rest = buffer->members; rest != 0;) {
        const unsigned i = take_member(&rest);
        stream_box *box = &self->streams[i].box;
        places[i] = (places[i] - buffer->lowest) / buffer->unit;
        for (size_t a = 0; a < box->count; a++) {
            if (!is_fixed(&self->streams[i], a))
                box->axes[a].local_stride = box->axes[a].stride / buffer->unit;
        }
    }
}

/* Packing */

/* Of the axes that move and are not `done`, the one with the shortest stride; or the count. */
static size_t shortest_axis(const stream_box *box, unsigned done)
{
    size_t best = box->count;
    for (size_t a = 0; a < box->count; a++) {
        if (!(done >> a & 1) && axis_moves(&box->axes[a]) &&
            (best == box->count ||
             stride_magnitude(box->axes[a].stride) < stride_magnitude(box->axes[best].stride)))
            best = a;
    }
    return best;
}

/* Not if each stride is longer than all the shorter ones reach together. */
static bool may_reach_twice(const stream_box *box)
{
    size_t reach = 0;
    unsigned done = 0;
    for (size_t a; (a = shortest_axis(box, done)) < box->count; done |= 1U << a) {
        const size_t stride = stride_magnitude(box->axes[a].stride);
        if (stride <= reach)
            return true;
        reach += (box->axes[a].extent - 1) * stride;
    }
    return false;
}

/* The fixed axes make an image, and each of the others repeats all before it. Returns the length,
 * or 0 if it cannot be packed. */
static size_t pack(staged_stream *stream, ptrdiff_t *place)
{
    stream_box *box = &stream->box;
    ptrdiff_t unit = 0;
    if (!agrees_on_unit(stream, &unit) || ((stream->uses & STREAM_WRITTEN) && may_reach_twice(box)))
        return 0;
    size_t length = 1;
    for (size_t a = 0; a < box->count; a++) {
        if (!is_fixed(stream, a))
            box->axes[a].local_stride = 0;
        length += (box->axes[a].extent - 1) * stride_magnitude(box->axes[a].local_stride);
    }
    unsigned done = stream->fixed_axes;
    for (size_t a; (a = shortest_axis(box, done)) < box->count; done |= 1U << a) {
        stream_axis *axis = &box->axes[a];
        axis->local_stride = axis->stride < 0 ? -(ptrdiff_t)length : (ptrdiff_t)length;
        if (__builtin_mul_overflow(length, axis->extent, &length) || length > STREAM_WIDEST)
            return 0;
    }
    *place = 0;
    for (const stream_axis *axis = box->axes; axis < box->axes + box->count; axis++)
        *place -= axis->local_stride < 0 ? (ptrdiff_t)(axis->extent - 1) * axis->local_stride : 0;
    return length;
}

/* An image is preferred unless it is much longer, since it can be fetched in one piece. */
static bool lay_out_buffer(strip_stage *self, stage_buffer *buffer, ptrdiff_t *places)
{
    const unsigned leader = leader_of(buffer);
    const bool has_image = measure_image(self, buffer, places);
    ptrdiff_t place = 0;
    const size_t packed =
        buffer->members == UINT64_C(1) << leader ? pack(&self->streams[leader], &place) : 0;
    if (packed != 0 && (!has_image || buffer->length > packed + packed / 4)) {
        *buffer = (stage_buffer){buffer->members, buffer->uses, .length = packed};
        places[leader] = place;
    } else if (has_image) {
        adopt_image(self, buffer, places);
    }
    return has_image || packed != 0;
}

/* Sharing */

/* Whether an image of every element would suit it, and be mostly its own. */
static bool is_dense(const staged_stream *stream)
{
    const stream_hull hull = box_hull(&stream->box);
    ptrdiff_t unit = 1;
    return (size_t)(hull.high - hull.low) < 2 * box_volume(&stream->box) &&
           !(stream->uses & STREAM_CONSECUTIVE) && agrees_on_unit(stream, &unit);
}

/* For two that are only read, and so may share or not. */
static bool gain_by_sharing(const staged_stream *a, const staged_stream *b)
{
    ptrdiff_t distance;
    return (a->uses & b->uses & STREAM_BUFFERED) && !((a->uses ^ b->uses) & STREAM_INVARIANT) &&
           boxes_may_overlap(&a->box, &b->box) && box_distance(&a->box, &b->box, &distance) &&
           is_dense(a) && is_dense(b);
}

/* Sets, for each stream, the streams that share its buffer. */
static bool find_sharers(const strip_stage *self, uint64_t *sharers)
{
    for (size_t i = 0; i < self->count; i++) {
        const staged_stream *a = &self->streams[i];
        sharers[i] = UINT64_C(1) << i;
        for (size_t j = 0; j < i; j++) {
            const staged_stream *b = &self->streams[j];
            const unsigned either = a->uses | b->uses;
            if (!(either & STREAM_BUFFERED) || a->uses == 0 || b->uses == 0 ||
                !(either & STREAM_WRITTEN ? boxes_may_overlap(&a->box, &b->box)
                                          : gain_by_sharing(a, b)))
                continue;
            if (!(a->uses & b->uses & STREAM_BUFFERED))
                return false;
            const uint64_t all = sharers[i] | sharers[j];
            for (uint64_t rest = all; rest != 0;)
                sharers[take_member(&rest)] = all;
        }
    }
    return true;
}

static unsigned uses_of(const strip_stage *self, uint64_t members)
{
    unsigned any = 0, all = ~0U;
    while (members != 0) {
        const unsigned uses = self->streams[take_member(&members)].uses;
        any |= uses;
        all &= uses;
    }
    return (any & ~(unsigned)STREAM_INVARIANT) | (all & STREAM_INVARIANT);
}

bool stage_lay_out(strip_stage *self, stage_layout *layout)
{
    uint64_t sharers[STAGE_MOST_STREAMS];
    if (!find_sharers(self, sharers))
        return false;
    layout->count = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (!(self->streams[i].uses & STREAM_BUFFERED) || (size_t)__builtin_ctzll(sharers[i]) != i)
            continue;
        stage_buffer *buffer = &layout->buffers[layout->count++];
        *buffer = (stage_buffer){.members = sharers[i], .uses = uses_of(self, sharers[i])};
        if (!lay_out_buffer(self, buffer, layout->places))
            return false;
    }
    return true;
}
