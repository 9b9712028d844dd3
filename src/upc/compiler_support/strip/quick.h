/* Placing a strip's streams in one pass, with no search and no message: in the heap, or as copies
 * of what a nest's cache holds. The inline paths' windows are closed to what a profile must count,
 * so that is never quick. */
#ifndef UPC_STRIP_QUICK_H
#define UPC_STRIP_QUICK_H

#include "upc/compiler_support/strip/stretch.h"

/* From the worst to the best. */
typedef enum quick_outcome { NOT_QUICK, SOME_BORROWED, ALL_IN_PLACE } quick_outcome;

/* These take the i-th stream, and may shorten the run. The second is for any affine one; the third
 * for one with no dimensions whose stretch is the whole run, but not in place. */
quick_outcome place_window_quickly(const loop_call *call, size_t i);
quick_outcome place_stretch_quickly(const loop_call *call, size_t i, iteration_run *run);
quick_outcome borrow_stretch(const loop_call *call, size_t i, upl_ptr first, ptrdiff_t stride,
                             iteration_run *run);

/* For a stream whose k-th element is k * `*stride` after `at`, as the run's iterations go: makes
 * that the stride in one rank's memory, or returns false. It may end the run with a long block. */
ALWAYS_INLINE bool follow_plainly(const loop_form *loop, size_t block, upl_ptr at,
                                  iteration_run *run, ptrdiff_t *stride)
{
    if (block == 1 && run->period == (size_t)upl_impl_job.ranks)
        return true;
    const bool jumps =
        run->jump != 0 && *stride != 0 && run->phase + run->count > loop->joined_block;
    if (jumps && *stride == 1 && block == loop->joined_block && at.phase == run->phase)
        return true;
    *stride *= (ptrdiff_t)run->period;
    if (!jumps && (block == 0 || at.phase + (run->count - 1) * (size_t)*stride < block))
        return true;
    if (*stride != 1 || block < LONG_STRETCH || this_job.map.hosts > 1 ||
        (jumps && loop->joined_block < LONG_STRETCH))
        return false;
    run->count = smaller(block - at.phase, jumps ? loop->joined_block - run->phase : run->count);
    return true;
}

/* Deals with the commonest affine streams in few instructions, and passes the others on. Those
 * calls get a copy of the run, so that the back end may keep it in registers. */
ALWAYS_INLINE quick_outcome place_affine_quickly(const loop_call *call, const stream_form *form,
                                                 loop_stream *stream, iteration_run *run)
{
    const size_t block = block_of(form), size = form->size;
    const uint64_t index = index_at(stream, run->first);
    const upl_ptr at = element_at(stream->root, index, size, block);
    ptrdiff_t stride = stream->stride, extent;
    const bool is_plain =
        form->dimensions == 0 && stride == (int32_t)stride &&
        follow_plainly(call->form, block, at, run, &stride) &&
        (stride == form->local_stride || !(form->uses & __upc_has_fixed_stride) || run->count == 1);
    mapped_room room;
    const bool is_here = is_plain && find_room(upl_impl_windows->end, form, at, &room);
    if (UPL_IMPL_UNLIKELY(!is_here ||
                          __builtin_mul_overflow((ptrdiff_t)(run->count - 1) * stride,
                                                 (ptrdiff_t)size, &extent) ||
                          room.before + (size_t)extent > room.before + room.after)) {
        const size_t i = (size_t)(stream - call->streams);
        iteration_run copy = *run;
        const quick_outcome outcome = is_plain && !is_here
                                          ? borrow_stretch(call, i, at, stride, &copy)
                                          : place_stretch_quickly(call, i, &copy);
        run->count = copy.count;
        return outcome;
    }
    stream->address = room.address;
    stream->local_stride = stride;
    if (call->form->allows & __upc_wants_reach)
        set_reach(form, stream, index, at.phase, &room);
    return ALL_IN_PLACE;
}

/* It may shorten the run, even if it fails. */
ALWAYS_INLINE quick_outcome place_quickly(const loop_call *call, unsigned version,
                                          iteration_run *run)
{
    const stream_form *form = call->form->streams, *end = form + call->form->count;
    quick_outcome worst = ALL_IN_PLACE;
    for (loop_stream *stream = call->streams; form < end; form++, stream++) {
        if (!needs_place(form, version))
            continue;
        const quick_outcome outcome =
            form->kind == __upc_affine
                ? place_affine_quickly(call, form, stream, run)
                : place_window_quickly(call, (size_t)(stream - call->streams));
        if (outcome == NOT_QUICK)
            return NOT_QUICK;
        if (outcome == SOME_BORROWED)
            worst = SOME_BORROWED;
    }
    return worst;
}

#endif
