#include "upc/compiler_support/strip/reorder.h"

#include "upc/compiler_support/strip/buffering.h"
#include "upc/compiler_support/strip/ownership.h"
#include "upc/compiler_support/strip/placement.h"

/* Iterations. Every turn of a piece passes over the same private data, which should stay in the
 * cache; but between hosts a turn may be a round trip. */
enum { NEAR_PIECE = 16 * 1024, SHORTEST_TURN = 16, USUAL_TURN = 256, SHORTEST_FAR_TURN = 4096 };

static size_t piece_length(size_t left)
{
    const size_t threads = (size_t)upl_impl_job.ranks;
    const size_t usual = this_job.map.hosts > 1 ? threads * __upc_longest_strip
                                                : larger(NEAR_PIECE, threads * USUAL_TURN);
    return left < usual + SHORTEST_TURN * threads ? left : usual;
}

/* One buffer for all of a short range takes one round trip, and turns one for each far thread. */
static bool is_long_enough(size_t count)
{
    const int far_threads = this_job.ranks - this_job.map.local_size;
    return count >= (size_t)this_job.ranks * (far_threads > 1 ? SHORTEST_FAR_TURN : SHORTEST_TURN);
}

static bool are_alike(const stream_box *a, const stream_box *b)
{
    if (!upl_ptr_equal(a->first, b->first) || a->first.phase != b->first.phase ||
        a->layout.size != b->layout.size || a->layout.block != b->layout.block)
        return false;
    return a->count == 1 && b->count == 1 && a->axes[0].stride == b->axes[0].stride;
}

/* Whether each iteration has a part of the array to itself. */
static bool keeps_iterations_apart(stream_box box)
{
    box.axes[0].extent = 1;
    const stream_hull hull = box_hull(&box);
    return (size_t)(hull.high - hull.low) < stride_magnitude(box.axes[0].stride);
}

static bool is_independent(const loop_call *call, const iteration_run *piece)
{
    const stream_form *forms = call->form->streams;
    for (size_t w = 0; w < call->form->count; w++) {
        stream_box written, other;
        if (!needs_place(&forms[w], __upc_by_streams))
            continue;
        if (forms[w].uses & (__upc_stays_put | __upc_has_alias_here))
            return false;
        if (!(forms[w].uses & USES_WRITE))
            continue;
        if (!describe_box(call, w, piece, &written) || !keeps_iterations_apart(written))
            return false;
        for (size_t i = 0; i < call->form->count; i++) {
            if (i != w && needs_place(&forms[i], __upc_by_streams) &&
                (!describe_box(call, i, piece, &other) ||
                 (!are_alike(&written, &other) && boxes_may_overlap(&written, &other))))
                return false;
        }
    }
    return !has_private_in_heap(call);
}

/* The first stream whose stretches in the run are short, or the count. */
static size_t first_broken_stream(const loop_call *call, const iteration_run *run)
{
    size_t i = 0;
    for (; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        if (!needs_place(form, __upc_by_streams))
            continue;
        stream_stretch stretch;
        find_stretch(call->form, form, &call->streams[i], run, &stretch);
        if (stretch.count < run->count && stretch.usual_count < LONG_STRETCH)
            break;
    }
    return i;
}

/* Whether the first of the pilot's runs is a whole turn, in which the stretches are long. */
static bool mends_streams(const loop_call *call, size_t pilot, const iteration_run *piece)
{
    const affinity_point point = address_point(&call->form->streams[pilot], &call->streams[pilot],
                                               piece->first, piece->count);
    iteration_run turn;
    run_from(call->form, point, piece->first, &turn);
    return (turn.period > 1 || turn.jump != 0) &&
           first_broken_stream(call, &turn) == call->form->count;
}

bool reorder_begin(const loop_call *call)
{
    loop_progress *progress = progress_of(call->loop);
    const iteration_run piece = {progress->next, piece_length(progress->total - progress->next),
                                 .period = 1};
    if (!is_long_enough(piece.count))
        return false;
    const size_t pilot = first_broken_stream(call, &piece), end = piece.first + piece.count;
    if (pilot == call->form->count || !mends_streams(call, pilot, &piece) ||
        !is_independent(call, &piece))
        return false;
    const uint32_t last_owner =
        address_point(&call->form->streams[pilot], &call->streams[pilot], end - 1, 1).rank;
    if (last_owner >= (uint32_t)this_job.ranks)
        return false;
    progress->piece_first = progress->next;
    progress->end = (uint32_t)end;
    progress->pilot = (uint32_t)pilot;
    progress->turns = (uint32_t)this_job.ranks;
    progress->owner = (last_owner + 1) % (uint32_t)this_job.ranks;
    return true;
}
