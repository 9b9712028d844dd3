/* Giving each stream that a version needs a place for one strip: in the heap if its stretch is on
 * this host, and otherwise in a buffer, if the loop allows that and it pays. */
#ifndef UPC_STRIP_PLACEMENT_H
#define UPC_STRIP_PLACEMENT_H

#include "upc/compiler_support/strip/stretch.h"

typedef struct placement {
    bool is_placed;
    /* If not: how many iterations it will be no different for, or 0 if that is not known. */
    size_t futile;
} placement;

/* It may shorten the run, if it places them. Then the loop's progress has a stage, if and only if
 * there are buffers. It always places those of a loop with no general version. */
placement place_streams(const loop_call *call, unsigned version, iteration_run *run);

/* Lets go of the last strip's stage, which has no writes left to send. */
void drop_stage(loop_progress *progress);

/* Whether a loop that has a stage must call again, to send its writes or release it. */
bool needs_last_call(const loop_call *call);

/* Whether a private pointer of the loop's leads into the heap. */
bool has_private_in_heap(const loop_call *call);

/* Whether the window's first iteration stays in the block of `first`. */
static inline bool window_fits_block(const stream_form *form, upl_ptr first)
{
    return block_of(form) == 0 || first.phase + (size_t)form->width <= form->block;
}

/* Places a window whose first iteration stays with one rank, if `ends` has its elements. */
ALWAYS_INLINE bool place_window_in_heap(const uint64_t *ends, const stream_form *form,
                                        loop_stream *stream, upl_ptr first)
{
    mapped_room room;
    if (!find_room(ends, form, first, &room) || (form->width - 1) * form->size > room.after)
        return false;
    stream->address = room.address;
    set_reach(form, stream, (uint64_t)stream->start, first.phase, &room);
    return true;
}

/* Places as many as `count` iterations of a stretch, as far as `ends` has their elements. Returns
 * how many. */
ALWAYS_INLINE size_t place_stretch_in_heap(const uint64_t *ends, const loop_call *call, size_t i,
                                           const stream_stretch *stretch, const iteration_run *run)
{
    const stream_form *form = &call->form->streams[i];
    loop_stream *stream = &call->streams[i];
    mapped_room room;
    if (!find_room(ends, form, stretch->first, &room))
        return 0;
    stream->address = room.address;
    stream->local_stride = stretch->local_stride;
    if (call->form->allows & __upc_wants_reach)
        set_reach(form, stream, index_at(stream, run->first), stretch->first.phase, &room);
    return iterations_mapped(stretch, run->count, form->size, &room);
}

#endif
