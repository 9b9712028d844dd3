/* __upc_next_strip: dealing a loop's iterations, and choosing the version of its body. The common
 * case, in which every stream is in place, is inlined here whole. */
#include "access/array_view.h"
#include "access/cache.h"
#include "access/nest.h"
#include "access/stage.h"
#include "access/tracer.h"
#include "upc/compiler_support/strip/ownership.h"
#include "upc/compiler_support/strip/placement.h"
#include "upc/compiler_support/strip/reorder.h"
#include "upc/face.h"

static_assert((int)__upc_fraction_bits == VIEW_FRACTION_BITS, "views must agree with the code");

/* The bits of a loop's `state`. */
enum {
    HAS_BEGUN = 1 << 0,
    IS_SHARED_OUT = 1 << 1, /* only the thread's own iterations are dealt */
    MAY_REORDER = 1 << 2    /* and nothing has yet been found against that */
};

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

/* The strip's k-th iteration, if it went on so far. */
static inline size_t iteration_of(const loop_call *call, size_t k)
{
    const struct __upc_loop *loop = call->loop;
    const size_t jumps = loop->jump != 0 ? (loop->phase + k) / call->form->joined_block : 0;
    return loop->first + k * loop->period + jumps * loop->jump;
}

/* Placing quickly: in place, or from what a nest's cache holds */

enum { LARGEST_BORROWED = 1024, FIRST_BORROWED = 256 };

/* Copies as many as `count` far elements of a stream that is only read, and returns how many.
 *
 * No stream can write them meanwhile: none has a buffer, and those in place are on other ranks. */
static size_t borrow(const loop_call *call, size_t i, upl_ptr first, size_t count)
{
    const stream_form *form = &call->form->streams[i];
    const unsigned allows = call->form->allows;
    if ((allows & (__upc_may_buffer | __upc_encloses)) != __upc_may_buffer ||
        (form->uses & (USES_WRITE | __upc_stays_put)) || form->dimensions != 0 ||
        form->size - 1 >= __upc_largest_buffered)
        return 0;
    const bool may_stop_short = allows & __upc_may_leave;
    const size_t wanted = count * form->size;
    if (!may_stop_short && wanted > LARGEST_BORROWED)
        return 0;
    char *memory = stage_scratch(call->form->count * (size_t)LARGEST_BORROWED);
    if (!memory)
        return 0;
    char *to = call->streams[i].address = memory + i * LARGEST_BORROWED;
    const size_t most = may_stop_short && guesses_of(call) == 0 ? FIRST_BORROWED : LARGEST_BORROWED;
    const size_t held = cache_read_held(to, first, smaller(wanted, most));
    if (held == wanted)
        return count;
    const bool is_power_of_two = (form->size & (form->size - 1)) == 0;
    return !may_stop_short   ? 0
           : is_power_of_two ? held >> floor_log2(form->size)
                             : held / form->size;
}

/* A profile counts only what goes through placement.c. */
static inline bool may_borrow(const loop_call *call)
{
    return nest_is_open() && !this_job.tracer && !progress_of(call->loop)->stage;
}

typedef enum quick_outcome { NOT_QUICK, ALL_IN_PLACE, SOME_BORROWED } quick_outcome;

static quick_outcome place_window_quickly(const loop_call *call, size_t i)
{
    const stream_form *form = &call->form->streams[i];
    loop_stream *stream = &call->streams[i];
    const size_t block = block_of(form);
    const upl_ptr first = element_at(stream->root, (uint64_t)stream->start, form->size, block);
    if ((block != 0 && block < SHORTEST_STRETCH) || !window_fits_block(form, first))
        return NOT_QUICK;
    if (place_window_in_heap(upl_impl_windows->end, form, stream, first))
        return ALL_IN_PLACE;
    if (!may_borrow(call) || stream->stride < 0)
        return NOT_QUICK;
    stream->low = stream->start;
    stream->length = borrow(call, i, first, block != 0 ? block - first.phase : LARGEST_BORROWED);
    return stream->length >= form->width ? SOME_BORROWED : NOT_QUICK;
}

/* Whether to end the strip with a stretch, rather than look for something better: between hosts,
 * many might share a round trip. */
static inline bool is_worth_a_strip(const loop_call *call, const stream_stretch *stretch,
                                    size_t count)
{
    const size_t shortest = call->loop->state & MAY_REORDER ? REORDERED_BELOW : SHORTEST_STRETCH;
    return stretch->count != 0 && stretch->usual_count >= shortest &&
           (this_job.map.hosts == 1 || count <= stretch->count + stretch->usual_count);
}

/* The inline paths' windows are closed to what a profile must count, so that is never quick. */
ALWAYS_INLINE quick_outcome place_quickly(const loop_call *call, unsigned version,
                                          iteration_run *whole)
{
    iteration_run run = *whole;
    quick_outcome outcome = ALL_IN_PLACE;
    for (size_t i = 0; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        if (!needs_place(form, version))
            continue;
        if (form->kind == __upc_window) {
            const loop_call copy = *call;
            const quick_outcome its = place_window_quickly(&copy, i);
            if (its == NOT_QUICK)
                return NOT_QUICK;
            outcome = larger(outcome, its);
            continue;
        }
        const stream_stretch stretch = stretch_of(call->form, form, &call->streams[i], &run);
        if (stretch.count < run.count) {
            if (!is_worth_a_strip(call, &stretch, run.count))
                return NOT_QUICK;
            run.count = stretch.count;
        }
        size_t count = place_stretch_in_heap(upl_impl_windows->end, call, i, &stretch, &run);
        if (count == 0) {
            const loop_call copy = *call;
            const bool moves = run.count > 1 && stretch.local_stride != 0;
            if (!may_borrow(call) || (moves && stretch.local_stride != 1) ||
                (count = borrow(&copy, i, stretch.first, moves ? run.count : 1)) == 0)
                return NOT_QUICK;
            count = moves ? count : run.count;
            call->streams[i].local_stride = stretch.local_stride;
            outcome = SOME_BORROWED;
        }
        run.count = count;
    }
    whole->count = run.count;
    return outcome;
}

/* Choosing the version */

enum { FEWEST_FOR_VIEWS = 3, FIRST_UNMIRRORED = 64, LONGEST_UNMIRRORED = 4096 };

/* Asks for every view, since asking is what leads to a mirror. Returns the worst answer. */
static view_outcome open_views(const loop_call *call)
{
    view_outcome worst = VIEW_IN_PLACE;
    for (size_t i = 0; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        loop_stream *stream = &call->streams[i];
        if (form->kind != __upc_view)
            continue;
        const bool may_be_early = (call->form->allows & __upc_may_buffer) &&
                                  !(form->uses & (USES_WRITE | __upc_stays_put));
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
        worst = smaller(worst, outcome);
    }
    return worst;
}

/* If the views may open later, it shortens the run so as to ask again soon. */
static bool place_for_views(const loop_call *call, iteration_run *run)
{
    if (!(call->form->versions & __upc_by_views))
        return false;
    const view_outcome outcome = open_views(call);
    if (outcome == VIEW_NOT_YET) {
        const size_t done =
            run->first / run->period + (FIRST_UNMIRRORED << smaller(guesses_of(call), 8));
        run->count = smaller(run->count, smaller(done, LONGEST_UNMIRRORED));
    }
    if (!view_is_open(outcome))
        return false;
    loop_progress *progress = progress_of(call->loop);
    if (progress->stage || place_quickly(call, __upc_by_views, run) == NOT_QUICK)
        return place_streams(call, __upc_by_views, run).is_placed;
    return true;
}

static bool tries_streams_first(const loop_form *form)
{
    return (form->versions & __upc_by_streams) &&
           !((form->allows & __upc_prefers_views) && (form->versions & __upc_by_views));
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

static unsigned choose_version(const loop_call *call, iteration_run *run)
{
    loop_progress *progress = progress_of(call->loop);
    const loop_form *form = call->form;
    const bool streams_first = tries_streams_first(form);
    if (!streams_first && place_for_views(call, run))
        return __upc_by_views;
    if (form->versions & __upc_by_streams) {
        if (!streams_first && !progress->stage && place_quickly(call, __upc_by_streams, run))
            return __upc_by_streams;
        const placement found = place_streams(call, __upc_by_streams, run);
        if (found.is_placed) {
            progress->failures = 0;
            return __upc_by_streams;
        }
        wait_out(call, found.futile, run);
    }
    const bool is_long = run->count >= FEWEST_FOR_VIEWS || (form->allows & __upc_encloses);
    if (streams_first && is_long && place_for_views(call, run))
        return __upc_by_views;
    if (progress->stage)
        drop_stage(progress);
    return __upc_general;
}

/* The call */

ALWAYS_INLINE void publish(const loop_call *call, const iteration_run *run, size_t whole,
                           size_t after, unsigned version)
{
    struct __upc_loop *loop = call->loop;
    loop_progress *progress = progress_of(loop);
    loop->count = run->count;
    loop->first = run->first;
    loop->period = run->period;
    loop->phase = run->phase;
    loop->jump = run->jump;
    loop->version = version;
    const size_t next = run->count == whole ? after : iteration_of(call, run->count);
    progress->next = (uint32_t)next;
    loop->left = progress->total - next + (progress->turns > 1);
}

/* For `is_in_place`. A loop that may leave has no known last strip, so any will do. */
static inline bool is_only_strip(const loop_call *call, bool is_first)
{
    return (is_first && call->loop->left == 0) || (call->form->allows & __upc_may_leave);
}

__attribute__((noinline)) static void finish(struct __upc_loop *loop, const loop_form *form)
{
    if (progress_of(loop)->stage)
        drop_stage(progress_of(loop));
    loop->left = loop->count = loop->first = loop->phase = loop->jump = loop->is_in_place = 0;
    loop->period = 1;
    loop->version = form->versions & -form->versions;
}

/* The rest of the call, when that is not quick. */
__attribute__((noinline)) static void next_strip_carefully(struct __upc_loop *loop,
                                                           const loop_form *form,
                                                           loop_stream *streams, iteration_run run,
                                                           size_t after, bool is_first)
{
    const loop_call call = {loop, form, streams};
    loop_progress *progress = progress_of(loop);
    if ((loop->state & MAY_REORDER) && progress->turns == 0) {
        if (reorder_begin(&call)) {
            __upc_next_strip(loop, form, streams);
            return;
        }
        loop->state &= ~(unsigned long)MAY_REORDER;
    }
    const size_t whole = run.count;
    run.count = smaller(whole, __upc_longest_strip);
    const unsigned version = choose_version(&call, &run);
    publish(&call, &run, whole, after, version);
    loop->is_in_place = version == __upc_by_streams && tries_streams_first(form) &&
                        !progress->stage && !this_job.tracer && is_only_strip(&call, is_first);
    loop->left += progress->stage && needs_last_call(&call);
}

ALWAYS_INLINE void begin(struct __upc_loop *loop, const loop_form *form)
{
    const unsigned allows = form->allows;
    const bool is_shared_out = (allows & __upc_has_affinity) && !loop->is_nested;
    const bool may_reorder =
        (allows & (__upc_may_reorder | __upc_may_leave | __upc_prefers_views)) ==
            __upc_may_reorder &&
        (form->versions & __upc_by_streams);
    *progress_of(loop) =
        (loop_progress){.end = (uint32_t)loop->left, .total = (uint32_t)loop->left};
    loop->state = HAS_BEGUN | (is_shared_out ? IS_SHARED_OUT : may_reorder ? MAY_REORDER : 0);
}

void __upc_next_strip(struct __upc_loop *loop, const struct __upc_loop_form *form,
                      struct __upc_stream *streams)
{
    const loop_call call = {loop, form, streams};
    loop_progress *progress = progress_of(loop);
    const bool is_first = loop->state == 0;
    if (is_first)
        begin(loop, form);
    else if (progress->stage)
        stage_end(progress->stage);

    iteration_run run;
    size_t after;
    if (!deal(&call, progress, &run, &after)) {
        finish(loop, form);
        return;
    }
    const size_t whole = run.count;
    iteration_run strip = run;
    strip.count = smaller(whole, __upc_longest_strip);
    const bool has_no_streams = form->versions == __upc_general;
    const quick_outcome outcome = has_no_streams ? ALL_IN_PLACE
                                  : tries_streams_first(form)
                                      ? place_quickly(&call, __upc_by_streams, &strip)
                                      : NOT_QUICK;
    if (outcome == NOT_QUICK) {
        next_strip_carefully(loop, form, streams, run, after, is_first);
        return;
    }
    if (progress->stage)
        drop_stage(progress);
    progress->failures = 0;
    publish(&call, &strip, whole, after, has_no_streams ? __upc_general : __upc_by_streams);
    loop->is_in_place =
        outcome == ALL_IN_PLACE && !has_no_streams && is_only_strip(&call, is_first);
}
