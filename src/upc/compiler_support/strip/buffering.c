#include "upc/compiler_support/strip/buffering.h"

static_assert((int)__upc_most_streams <= STAGE_MOST_STREAMS &&
                  (int)__upc_largest_buffered <= STAGE_ALIGNMENT &&
                  __upc_most_dimensions + 2 <= STREAM_MOST_AXES,
              "a stage must take any loop");

/* For the buffers of a strip of several iterations. */
#define BUDGET (4 * MIB)

/* Boxes */

static bool is_narrow(const stream_box *box)
{
    for (const stream_axis *axis = box->axes; axis < box->axes + box->count; axis++) {
        size_t bytes;
        if (__builtin_mul_overflow(axis->extent - 1, stride_magnitude(axis->stride), &bytes) ||
            __builtin_mul_overflow(bytes, box->layout.size, &bytes) ||
            bytes > STREAM_WIDEST / STREAM_MOST_AXES)
            return false;
    }
    return box->layout.size != 0;
}

static stream_axis axis_of(size_t extent, ptrdiff_t stride)
{
    return (stream_axis){extent, extent == 1 ? 0 : stride, 0};
}

bool describe_box(const loop_call *call, size_t stream, const iteration_run *run, stream_box *box)
{
    const stream_form *form = &call->form->streams[stream];
    const loop_stream *of = &call->streams[stream];
    const size_t joined = call->form->joined_block;
    if (form->kind != __upc_affine ||
        (run->count > 1 && stride_magnitude(of->stride) >= STRETCH_WIDEST_STRIDE))
        return false;
    box->first = element_at(of->root, index_at(of, run->first), form->size, block_of(form));
    box->layout = (upl_layout){form->size, (uint32_t)block_of(form)};
    box->count = 1;
    box->axes[0] = axis_of(run->count, (ptrdiff_t)((size_t)of->stride * run->period));
    for (size_t d = 0; d < form->dimensions; d++)
        box->axes[box->count++] = axis_of(of->dimensions[d].extent, of->dimensions[d].stride);
    if (spans_joined_blocks(call->form, run) && of->stride != 0) {
        box->axes[0] = axis_of(joined, of->stride);
        box->axes[box->count++] = axis_of((run->count - 1) / joined + 1,
                                          (ptrdiff_t)((size_t)of->stride * (joined + run->jump)));
    }
    return box->first.rank < (uint32_t)this_job.ranks && is_narrow(box);
}

/* The same, in the numbering of the one rank that has it all. There, streams of any layouts can be
 * compared exactly. */
static bool describe_stretch(const stream_form *form, const loop_stream *stream,
                             const stream_stretch *stretch, size_t count, stream_box *box)
{
    box->first = upl_ptr_add_bytes(stretch->first, 0);
    box->layout = (upl_layout){form->size, 0};
    box->count = 1;
    box->axes[0] = axis_of(count, stretch->local_stride);
    for (size_t d = 0; d < form->dimensions; d++) {
        const struct __upc_dimension *dimension = &stream->dimensions[d];
        box->axes[box->count++] = axis_of(dimension->extent, dimension->local_stride);
    }
    return is_narrow(box);
}

bool describe_exactly(const attempt *self, size_t i, stream_box *box)
{
    const loop_call *call = self->call;
    if (self->stretches[i].count < self->run.count)
        return describe_box(call, i, &self->run, box);
    return describe_stretch(&call->form->streams[i], &call->streams[i], &self->stretches[i],
                            self->run.count, box);
}

static void describe_window(const stream_form *form, const loop_stream *stream, stream_box *box)
{
    const size_t block = block_of(form);
    box->first = element_at(stream->root, (uint64_t)stream->low, form->size, block);
    box->layout = (upl_layout){form->size, (uint32_t)block};
    box->count = 1;
    box->axes[0] = (stream_axis){stream->length, 1, 1};
    if (box->first.phase + stream->length <= block)
        box->layout.block = box->first.phase = 0;
}

/* Staging */

static unsigned staged_uses(const attempt *self, size_t i)
{
    const stream_form *form = &self->call->form->streams[i];
    const bool is_guess = may_leave(self) || (form->uses & __upc_is_conditional);
    unsigned uses = form->uses & __upc_is_read ? STREAM_READ : 0;
    if (form->uses & USES_WRITE)
        uses |= (form->uses & __upc_is_filled) && !is_guess ? STREAM_FILLED : STREAM_CHANGED;
    if (self->call->streams[i].stride == 0 && !may_leave(self))
        uses |= STREAM_INVARIANT;
    return uses | (is_guess ? STREAM_GUESSED : 0) | (self->buffered >> i & 1 ? STREAM_BUFFERED : 0);
}

/* The local strides that the code assumes. */
static void fix_axes(const stream_form *form, const loop_stream *stream, staged_stream *staged)
{
    staged->fixed_axes = form->uses & __upc_has_fixed_stride ? 1 : 0;
    staged->box.axes[0].local_stride = form->local_stride;
    for (size_t d = 0; d < form->dimensions; d++) {
        const ptrdiff_t stride = stream->dimensions[d].stride;
        if (!(form->uses & __upc_may_pack) || stride_magnitude(stride) == 1)
            staged->fixed_axes |= 2U << d;
        staged->box.axes[1 + d].local_stride = stride;
    }
    if (staged->box.count > 1U + form->dimensions)
        staged->uses |= STREAM_CONSECUTIVE;
}

static bool describe_staged(const attempt *self, size_t i, staged_stream *staged)
{
    const stream_form *form = &self->call->form->streams[i];
    const loop_stream *stream = &self->call->streams[i];
    staged->uses = 0;
    if (!needs_place(form, self->version) || form->size == 0 ||
        (!(self->buffered >> i & 1) && !stream->address))
        return true;
    staged->uses = staged_uses(self, i);
    staged->grain = smaller((size_t)1 << form->grain, form->size & -form->size);
    if (form->kind == __upc_window) {
        describe_window(form, stream, &staged->box);
        staged->fixed_axes = 1;
        return true;
    }
    if (!describe_exactly(self, i, &staged->box))
        return false;
    fix_axes(form, stream, staged);
    return true;
}

static void adopt_buffer(const stream_form *form, loop_stream *stream, const staged_stream *staged)
{
    stream->address = staged->address;
    if (form->kind == __upc_window) {
        stream->address += ((size_t)stream->start - (size_t)stream->low) * form->size;
        return;
    }
    const stream_axis *axes = staged->box.axes;
    const bool has_single_blocks = (staged->uses & STREAM_CONSECUTIVE) && axes[0].extent == 1;
    stream->local_stride = axes[has_single_blocks].local_stride;
    for (size_t d = 0; d < form->dimensions; d++)
        stream->dimensions[d].local_stride = axes[1 + d].local_stride;
}

bool fill_buffers(const attempt *self, strip_stage *staging)
{
    const loop_call *call = self->call;
    staging->count = call->form->count;
    for (size_t i = 0; i < call->form->count; i++) {
        if (!describe_staged(self, i, &staging->streams[i]))
            return false;
    }
    if (!stage_begin(staging, self->run.count > 1 ? BUDGET : SIZE_MAX))
        return false;
    for (size_t i = 0; i < call->form->count; i++) {
        if (self->buffered >> i & 1)
            adopt_buffer(&call->form->streams[i], &call->streams[i], &staging->streams[i]);
    }
    return true;
}
