/* __upc_next_strip: dealing a loop's iterations, and choosing the version of its body. The common
 * case, in which every stream is in place, is inlined here whole. */
#include "access/array_view.h"
#include "access/stage.h"
#include "upc/compiler_support/strip/ownership.h"
#include "upc/compiler_support/strip/placement.h"
#include "upc/compiler_support/strip/quick.h"
#include "upc/compiler_support/strip/reorder.h"
#include "upc/face.h"

static_assert((int)__upc_fraction_bits == VIEW_FRACTION_BITS, "views must agree with the code");

void *__upc_unaliased(void *address)
{
    return address;
}

/* Dealing */

ALWAYS_INLINE affinity_point point_at(const loop_call *call, const loop_progress *progress,
                                      size_t n)
{
    const loop_form *form = call->form;
    const size_t count = progress->end - n;
    if (progress->turns == 0 && (form->allows & __upc_is_integer_affinity))
        return integer_point(call, n, count);
    const size_t i = progress->turns != 0 ? progress->pilot : form->affinity;
    return address_point(&form->streams[i], &call->streams[i], n, count);
}

/* Finds the next run, and an iteration from which to look for the one after. Returns false if there
 * is none. */
ALWAYS_INLINE bool deal(const loop_call *call, loop_progress *progress, iteration_run *run,
                        size_t *after)
{
    for (size_t n = progress->next;;) {
        if (n >= progress->end) {
            if (progress->turns == 0)
                return false;
            reorder_end_turn(progress);
            n = progress->next;
        } else if (progress->turns == 0 && !(call->loop->state & IS_SHARED_OUT)) {
            *run = (iteration_run){n, progress->end - n, .period = 1};
            *after = progress->end;
            return true;
        } else {
            affinity_point point = point_at(call, progress, n);
            n += advance_to_owner(&point, progress->turns != 0 ? progress->owner
                                                               : (uint32_t)upl_impl_job.rank);
            if (point.count != 0) {
                *after = run_from(call->form, point, n, run);
                return true;
            }
        }
    }
}

/* The run's k-th iteration. */
static inline size_t iteration_of(const loop_form *form, const iteration_run *run, size_t k)
{
    const size_t place = run->phase + k, joined = form->joined_block;
    const size_t jumps = run->jump == 0 || place < joined ? 0
                         : place == joined                ? 1
                                                          : place / joined;
    return run->first + k * run->period + jumps * run->jump;
}

/* Choosing the version */

enum { FEWEST_FOR_VIEWS = 3, FIRST_UNMIRRORED = 64, LONGEST_UNMIRRORED = 4096 };

static bool tries_streams_first(const loop_form *form)
{
    return (form->versions & __upc_by_streams) &&
           !((form->allows & __upc_prefers_views) && (form->versions & __upc_by_views));
}

/* Asks for every view, since asking is what leads to a mirror. Returns the worst answer. */
static view_outcome open_views(const loop_call *call)
{
    view_outcome worst = VIEW_IN_PLACE;
    for (size_t i = 0; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        loop_stream *stream = &call->streams[i];
        if (form->kind != __upc_viewed)
            continue;
        const bool may_be_early =
            (call->form->allows & __upc_may_buffer) && !(form->uses & USES_WRITE);
        const view_request request = {stream->root,
                                      form->size,
                                      form->block,
                                      form->alignment,
                                      form->uses & __upc_has_one_round,
                                      may_be_early ? call->form : NULL};
        array_view view;
        const view_outcome outcome = array_view_open(&request, &view);
        if (view_is_open(outcome)) {
            stream->address = view.address;
            stream->low = view.low;
            stream->parts = view.parts;
        }
        stream->length = view_is_open(outcome);
        if (form->uses & __upc_is_read_early)
            stream->readable = array_view_readable(&request, outcome);
        if (outcome < worst && !(form->uses & __upc_may_stay_closed))
            worst = outcome;
    }
    return worst;
}

/* With no reason to expect a change at any one iteration, each wait is twice the last. So an edge
 * costs few general iterations, and a lasting obstacle few attempts. */
static void wait_out(const loop_call *call, size_t futile, iteration_run *run)
{
    loop_progress *progress = progress_of(call->loop);
    if (futile == 0) {
        const size_t doublings = progress->failures++ + guesses_of(call);
        futile = (size_t)1 << smaller(doublings, floor_log2(__upc_longest_strip));
    }
    run->count = smaller(run->count, futile);
}

/* If it cannot place that version's streams, it shortens the run to when to try again. */
static bool place_version(const loop_call *call, unsigned version, iteration_run *run)
{
    const size_t count = run->count;
    const bool is_new = version != __upc_by_streams || !tries_streams_first(call->form);
    if (is_new && !progress_of(call->loop)->stage && place_quickly(call, version, run) != NOT_QUICK)
        return true;
    run->count = count;
    const placement found = place_streams(call, version, run);
    if (!found.is_placed)
        wait_out(call, found.futile, run);
    return found.is_placed;
}

/* Shortens the run so as to ask for the views again soon, and ever less often. Iterations may be
 * few and long, so the first wait is also a small part of them. */
static void wait_for_mirrors(const loop_call *call, iteration_run *run)
{
    loop_progress *progress = progress_of(call->loop);
    const size_t first = smaller(larger(run->count / 4, 1), FIRST_UNMIRRORED)
                         << smaller(guesses_of(call), floor_log2(LONGEST_UNMIRRORED));
    progress->unmirrored = (uint32_t)smaller(
        progress->unmirrored != 0 ? 2 * (size_t)progress->unmirrored : first, LONGEST_UNMIRRORED);
    run->count = smaller(run->count, progress->unmirrored);
}

static bool place_for_views(const loop_call *call, iteration_run *run)
{
    if (!(call->form->versions & __upc_by_views))
        return false;
    const view_outcome outcome = open_views(call);
    if (outcome == VIEW_NOT_YET)
        wait_for_mirrors(call, run);
    return view_is_open(outcome) && place_version(call, __upc_by_views, run);
}

static unsigned choose_version(const loop_call *call, iteration_run *run)
{
    loop_progress *progress = progress_of(call->loop);
    const loop_form *form = call->form;
    const bool streams_first = tries_streams_first(form);
    if (!streams_first && place_for_views(call, run)) {
        progress->failures = 0;
        return __upc_by_views;
    }
    if ((form->versions & __upc_by_streams) && place_version(call, __upc_by_streams, run)) {
        progress->failures = streams_first ? 0 : progress->failures;
        return __upc_by_streams;
    }
    const bool is_long = run->count >= FEWEST_FOR_VIEWS || (form->allows & __upc_encloses);
    if (streams_first && is_long && place_for_views(call, run))
        return __upc_by_views;
    if (progress->stage)
        drop_stage(progress);
    return __upc_general;
}

/* The call */

/* `whole` and `after` are of the run as it was dealt. A loop that may leave has no known last
 * strip, so any of its strips may say that it `is_in_place`. */
ALWAYS_INLINE void publish(const loop_call *call, const iteration_run *run, size_t whole,
                           size_t after, unsigned version, bool is_in_place)
{
    struct __upc_loop *loop = call->loop;
    loop_progress *progress = progress_of(loop);
    const bool is_first = progress->next == 0 && progress->turns == 0;
    loop->count = run->count;
    loop->first = run->first;
    loop->period = run->period;
    loop->phase = run->phase;
    loop->jump = run->jump;
    loop->version = version;
    const size_t next = run->count == whole ? after : iteration_of(call->form, run, run->count);
    progress->next = (uint32_t)next;
    loop->left = progress->total - next + (progress->turns > 1);
    loop->is_in_place =
        is_in_place && ((is_first && loop->left == 0) || (call->form->allows & __upc_may_leave));
}

__attribute__((noinline)) static void finish(struct __upc_loop *loop, const loop_form *form)
{
    if (progress_of(loop)->stage)
        drop_stage(progress_of(loop));
    loop->left = loop->count = loop->first = loop->phase = loop->jump = loop->is_in_place = 0;
    loop->period = 1;
    loop->version = form->versions & -form->versions;
}

/* Between hosts, several strips may be placed at once, to share a round trip. */
enum { LONGEST_PLACED = 16 * __upc_longest_strip };

/* Makes a strip of the next iterations that were placed with the last. */
__attribute__((noinline)) static void continue_placed(const loop_call *call, iteration_run run,
                                                      size_t after)
{
    struct __upc_loop *loop = call->loop;
    loop_progress *progress = progress_of(loop);
    for (size_t i = 0; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        loop_stream *stream = &call->streams[i];
        if (needs_place(form, loop->version) && stream->address)
            stream->address += stream->local_stride * __upc_longest_strip * (ptrdiff_t)form->size;
    }
    const size_t whole = run.count;
    run.count = smaller(progress->surplus, __upc_longest_strip);
    progress->surplus -= (uint32_t)run.count;
    publish(call, &run, whole, after, loop->version, false);
    loop->left += progress->stage && needs_last_call(call);
}

/* For a strip by streams that was not placed quickly: whether the code may keep their reach. It may
 * not if it should ask again, for its views or to be counted by a profile. */
static bool is_all_in_heap(const loop_call *call)
{
    for (size_t i = 0; i < call->form->count; i++) {
        if (needs_place(&call->form->streams[i], __upc_by_streams) && !call->streams[i].address)
            return false;
    }
    return !progress_of(call->loop)->stage && tries_streams_first(call->form) && !this_job.tracer;
}

/* The rest of the call, when that is not quick. `whole` is the run as it was dealt. */
__attribute__((noinline)) static void place_carefully(const loop_call *call,
                                                      const iteration_run *whole, size_t after)
{
    struct __upc_loop *loop = call->loop;
    loop_progress *progress = progress_of(loop);
    if ((loop->state & MAY_REORDER) && progress->turns == 0) {
        if (reorder_begin(call)) {
            __upc_next_strip(loop, call->form, call->streams);
            return;
        }
        loop->state &= ~(unsigned long)MAY_REORDER;
    }
    iteration_run run = *whole;
    const bool may_run_on = this_job.map.hosts > 1 && !(call->form->allows & __upc_may_leave);
    run.count = smaller(run.count, may_run_on ? LONGEST_PLACED : __upc_longest_strip);
    const unsigned version = choose_version(call, &run);
    const size_t placed = run.count;
    run.count = smaller(placed, __upc_longest_strip);
    progress->surplus = version == __upc_general ? 0 : (uint32_t)(placed - run.count);
    publish(call, &run, whole->count, after, version,
            version == __upc_by_streams && is_all_in_heap(call));
    loop->left += progress->stage && needs_last_call(call);
}

/* Makes a strip of the first iterations of a run. */
ALWAYS_INLINE void place(const loop_call *call, iteration_run run, size_t after)
{
    loop_progress *progress = progress_of(call->loop);
    const size_t whole = run.count;
    run.count = smaller(whole, __upc_longest_strip);
    const quick_outcome outcome =
        tries_streams_first(call->form) ? place_quickly(call, __upc_by_streams, &run) : NOT_QUICK;
    if (UPL_IMPL_LIKELY(outcome != NOT_QUICK)) {
        if (progress->stage)
            drop_stage(progress);
        progress->failures = 0;
        publish(call, &run, whole, after, __upc_by_streams, outcome == ALL_IN_PLACE);
    } else if (call->form->versions == __upc_general) {
        publish(call, &run, whole, after, __upc_general, false);
    } else {
        place_carefully(call, &(iteration_run){run.first, whole, run.period, run.phase, run.jump},
                        after);
    }
}

__attribute__((noinline)) static void deal_and_place(struct __upc_loop *loop, const loop_form *form,
                                                     loop_stream *streams)
{
    const loop_call call = {loop, form, streams};
    loop_progress *progress = progress_of(loop);
    if (progress->stage && progress->surplus == 0)
        stage_end(progress->stage);
    iteration_run run;
    size_t after;
    if (!deal(&call, progress, &run, &after))
        finish(loop, form);
    else if (progress->surplus != 0)
        continue_placed(&call, run, after);
    else
        place(&call, run, after);
}

/* The first strip of a loop that has no affinity is the commonest and often short, so it has its
 * own copy of `place`, in which the run is nearly constant. */
__attribute__((noinline)) static void place_first(struct __upc_loop *loop, const loop_form *form,
                                                  loop_stream *streams)
{
    const loop_call call = {loop, form, streams};
    place(&call, (iteration_run){0, loop->left, .period = 1}, loop->left);
}

static bool may_reorder(const loop_form *form)
{
    const unsigned asked = __upc_may_reorder | __upc_may_leave | __upc_prefers_views;
    return (form->allows & asked) == __upc_may_reorder && (form->versions & __upc_by_streams);
}

void __upc_next_strip(struct __upc_loop *loop, const struct __upc_loop_form *form,
                      struct __upc_stream *streams)
{
    if (loop->state != 0) {
        deal_and_place(loop, form, streams);
        return;
    }
    loop_progress *progress = progress_of(loop);
    progress->end = progress->total = (uint32_t)loop->left;
    progress->next = progress->turns = progress->surplus = 0;
    progress->failures = progress->guesses = progress->unmirrored = 0;
    progress->stage = NULL;
    if ((form->allows & __upc_has_affinity) && !loop->is_nested) {
        loop->state = HAS_BEGUN | IS_SHARED_OUT;
        deal_and_place(loop, form, streams);
    } else {
        loop->state = HAS_BEGUN | (may_reorder(form) ? MAY_REORDER : 0);
        place_first(loop, form, streams);
    }
}
