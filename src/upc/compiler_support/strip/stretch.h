/* A *stretch* is the leading iterations of a run for which a stream stays with one rank, at one
 * stride in its memory. If that rank is on this host the loop may use the elements in place: each
 * access is then made when the program would make it, so streams in place may overlap freely. */
#ifndef UPC_STRIP_STRETCH_H
#define UPC_STRIP_STRETCH_H

#include "memory/window.h"
#include "upc/compiler_support/strip/run.h"

/* A strip with fewer elements than the first costs more to set up than general accesses would. With
 * fewer than the second, its set-up still shows. */
enum { SHORTEST_STRETCH = 32, LONG_STRETCH = 256 };

/* Elements before and after some first one. */
typedef struct element_margins {
    size_t below, above;
} element_margins;

typedef struct stream_stretch {
    upl_ptr first;
    size_t count; /* 0 if even the first iteration leaves the rank */
    ptrdiff_t local_stride;
    element_margins margins; /* of one iteration, in the rank's memory */
    /* If it is shorter than the run: how many iterations the stream's stretches have at most. */
    size_t usual_count;
} stream_stretch;

/* With a greater stride, a stream is taken an iteration at a time. */
#define STRETCH_WIDEST_STRIDE (UINT64_C(1) << 31)

/* Of one iteration. They differ if it has dimensions that go by whole rounds. */
typedef struct stream_margins {
    element_margins in_memory, in_block;
} stream_margins;

/* Sets the dimensions' local strides as they are in place. Returns false unless an iteration that
 * begins at `phase` stays in that block, or in the like of other rounds. */
bool measure_dimensions(const stream_form *form, const loop_stream *stream, size_t phase,
                        stream_margins *margins);

/* A thread's blocks lie end to end. So a stream keeps step with a joined run if each of its blocks
 * has the iterations of one of the run's: the first has room for those `behind` and `ahead`. */
static inline bool keeps_step(size_t joined, const iteration_run *run, size_t block, size_t speed,
                              size_t behind, size_t ahead)
{
    return block == joined * speed && run->phase * speed <= behind &&
           (joined - 1 - run->phase) * speed <= ahead;
}

ALWAYS_INLINE void find_stretch(const loop_form *loop, const stream_form *form,
                                const loop_stream *stream, const iteration_run *run,
                                stream_stretch *made)
{
    const size_t block = block_of(form);
    const upl_ptr first = element_at(stream->root, index_at(stream, run->first), form->size, block);
    made->first.offset = first.offset;
    made->first.rank = first.rank;
    made->first.phase = first.phase;
    made->count = made->usual_count = 1;
    made->local_stride = 0;
    stream_margins margins = {{0, 0}, {0, 0}};
    if (form->dimensions != 0) {
        stream_margins found;
        if (!measure_dimensions(form, stream, first.phase, &found))
            made->count = 0;
        margins = found;
    }
    made->margins = margins.in_memory;
    if (made->count == 0 || stride_magnitude(stream->stride) >= STRETCH_WIDEST_STRIDE)
        return;

    made->count = run->count;
    made->local_stride = stream->stride * (ptrdiff_t)run->period;
    const size_t speed = stride_magnitude(made->local_stride);
    const size_t round = block * (size_t)upl_impl_job.ranks;
    const size_t joined = loop->joined_block;
    bool is_in_step = run->jump == 0 || speed == 0 || run->count <= joined - run->phase;
    if (block != 0 && speed == round) {
        made->local_stride = stream->stride < 0 ? -(ptrdiff_t)block : (ptrdiff_t)block;
    } else if (block != 0 && speed > round && speed % round == 0) {
        made->local_stride /= upl_impl_job.ranks;
    } else if (block != 0) {
        const size_t below = made->first.phase - margins.in_block.below;
        const size_t above = block - 1 - made->first.phase - margins.in_block.above;
        const size_t ahead = stream->stride < 0 ? below : above;
        if (!is_in_step && keeps_step(joined, run, block, speed, below + above - ahead, ahead))
            is_in_step = true;
        else if ((made->count = iterations_within(run->count, ahead, speed)) < run->count)
            made->usual_count = iterations_within(SIZE_MAX, block - 1, speed);
    }
    if (!is_in_step) {
        made->usual_count = made->count < run->count ? smaller(made->usual_count, joined) : joined;
        made->count = smaller(made->count, joined - run->phase);
    }
    if ((form->uses & __upc_has_fixed_stride) && made->local_stride != form->local_stride)
        made->count = made->usual_count = 1;
}

/* A stretch's place in its window. */
typedef struct mapped_room {
    char *address;
    size_t before, after; /* the mapped bytes around its first element */
} mapped_room;

/* `ends` is a table of windows (memory/window.h). Fails unless the element is in one, aligned. */
ALWAYS_INLINE bool find_room(const uint64_t *ends, const stream_form *form, upl_ptr at,
                             mapped_room *room)
{
    if (at.rank >= (uint32_t)upl_impl_job.ranks)
        return false;
    const size_t window = upl_impl_window_of(at.offset, at.rank);
    const uint64_t end = __atomic_load_n(&ends[window], __ATOMIC_RELAXED) & INT64_MAX;
    room->address = (char *)(upl_impl_windows->bias[window] + at.offset);
    room->before = position_of(at);
    room->after = end - room->before - form->size;
    return room->before + form->size <= end &&
           (at.offset & ((UINT64_C(1) << form->alignment) - 1)) == 0;
}

/* How many of a stretch's first `count` iterations are within the room. */
ALWAYS_INLINE size_t iterations_mapped(const stream_stretch *stretch, size_t count, size_t size,
                                       const mapped_room *room)
{
    const size_t below = stretch->margins.below * size, above = stretch->margins.above * size;
    size_t speed;
    if (below > room->before || above > room->after)
        return 0;
    if (__builtin_mul_overflow(stride_magnitude(stretch->local_stride), size, &speed))
        return 1;
    return iterations_within(
        count, stretch->local_stride < 0 ? room->before - below : room->after - above, speed);
}

/* Sets a stream's `low` and `length` to what is mapped of the block that has `index` at `phase`. */
ALWAYS_INLINE void set_reach(const stream_form *form, loop_stream *stream, uint64_t index,
                             size_t phase, const mapped_room *room)
{
    const size_t size = larger(form->size, 1), block = block_of(form);
    size_t below = phase, above = block - 1 - phase;
    if (block == 0 || below * size > room->before || above * size > room->after) {
        below = smaller(block == 0 ? SIZE_MAX : below, elements_in(room->before, size));
        above = smaller(above, elements_in(room->after, size));
    }
    stream->low = (long)(index - below);
    stream->length = below + 1 + above;
}

#endif
