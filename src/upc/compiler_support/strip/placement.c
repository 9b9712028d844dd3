#include "upc/compiler_support/strip/placement.h"

#include "access/nest.h"
#include "access/tracer.h"
#include "access/workspace.h"
#include "memory/locality.h"
#include "upc/compiler_support/strip/buffering.h"
#include "upc/face.h"

#include <upland/access.h>

/* In bytes. Copying a stretch of up to LONGEST_MERGED costs less than a round trip for it. A loop
 * that may leave reads FIRST_GUESS ahead at first, and twice as far each time, so at most about
 * half is wasted. */
#define LONGEST_MERGED (32 * KIB)
#define FIRST_GUESS UINT64_C(256)

enum {
    MOST_DOUBLINGS = 11,
    FEWEST_COPIED = 8,       /* iterations for which a buffer on one host may pay */
    FEWEST_REUSED = 256,     /* and reads, for which a copy of elements that are reread may */
    FEWEST_BEFORE_GUESS = 64 /* iterations in a nest, before a guess at several owners' elements */
};

bool has_private_in_heap(const loop_call *call)
{
    for (size_t i = 0; i < call->form->count; i++) {
        if (call->form->streams[i].kind == __upc_private &&
            locality_is_in_heap((const void *)call->streams[i].root.offset))
            return true;
    }
    return false;
}

/* Stretches */

typedef enum verdict {
    PLACED,
    SHORTENED, /* the run is shorter, so try again */
    TOO_LONG,  /* a shorter one may do */
    DECLINED
} verdict;

static verdict decline(attempt *self, size_t futile)
{
    self->futile = futile;
    return DECLINED;
}

static bool has_general(const attempt *self)
{
    return self->call->form->versions & __upc_general;
}

static size_t weight_of(const loop_call *call)
{
    size_t most = 1;
    for (size_t i = 0; i < call->form->count; i++) {
        size_t elements = 1;
        for (size_t d = 0; d < call->form->streams[i].dimensions; d++)
            elements = smaller(elements * smaller(call->streams[i].dimensions[d].extent, MIB), MIB);
        most = larger(most, elements);
    }
    return most;
}

/* What may be buffered. A loop that leaves makes no last call, so it could neither send its writes
 * nor release a stage that it held. */
static bool may_buffer(const attempt *self, const stream_form *form, unsigned hosts)
{
    const unsigned allows = self->call->form->allows;
    const bool is_written = form->uses & USES_WRITE;
    if (!(allows & __upc_may_buffer) || (is_written && !(allows & __upc_may_delay)) ||
        (may_leave(self) && (is_written || (allows & __upc_encloses))))
        return false;
    if (form->size > __upc_largest_buffered || (form->uses & __upc_stays_put))
        return false;
    return !(hosts & BOX_IS_NEAR) ||
           !((form->uses & __upc_has_alias_here) || has_private_in_heap(self->call));
}

/* A short row in a nest has probably been prefetched, but not what lies beyond its end. */
static bool is_too_soon_to_guess(const attempt *self)
{
    return may_leave(self) && has_general(self) && nest_is_open() &&
           self->run.first < FEWEST_BEFORE_GUESS && guesses_of(self->call) == 0;
}

static bool is_brief(const attempt *self, const stream_stretch *stretch)
{
    return smaller(stretch->usual_count, MIB) * self->weight < SHORTEST_STRETCH;
}

/* Whether a stream's stretches are better put into one buffer than made a strip each. */
static bool merges_stretches(const attempt *self, size_t i)
{
    const stream_form *form = &self->call->form->streams[i];
    const stream_stretch *stretch = &self->stretches[i];
    const bool are_many = is_brief(self, stretch) ||
                          (self->run.count > stretch->count + stretch->usual_count &&
                           stretch->usual_count * self->weight * form->size <= LONGEST_MERGED);
    stream_box box;
    if (!are_many || !may_buffer(self, form, 0) || is_too_soon_to_guess(self) ||
        !describe_box(self->call, i, &self->run, &box))
        return false;
    const unsigned hosts = box_hosts(&box);
    if (!(hosts & BOX_IS_FAR) &&
        (has_general(self) || !is_brief(self, stretch) || self->run.count < FEWEST_COPIED))
        return false;
    return may_buffer(self, form, hosts);
}

/* A buffer over joined blocks needs them whole, and its elements in a plain row. */
static void fit_joined_blocks(attempt *self, const stream_form *form)
{
    const size_t joined = self->call->form->joined_block;
    iteration_run *run = &self->run;
    if (!spans_joined_blocks(self->call->form, run))
        return;
    if (run->phase != 0 || form->dimensions != 0 ||
        ((form->uses & __upc_has_fixed_stride) && stride_magnitude(form->local_stride) != 1))
        run->count = joined - run->phase;
    else
        run->count -= run->count % joined;
}

static void leave_unplaced(loop_stream *stream)
{
    stream->address = NULL;
    stream->local_stride = 0;
}

/* How many of the run's iterations, if it went on, would be less than `distance` after its first.
 */
static size_t iterations_before(const loop_form *form, const iteration_run *run, size_t distance)
{
    if (run->jump == 0)
        return (distance - 1) / run->period + 1;
    const size_t joined = form->joined_block, round = joined + run->jump,
                 end = run->phase + distance;
    return end / round * joined + smaller(end % round, joined) - run->phase;
}

/* Ends the strip where a predicate changes, so that nothing is fetched for the iterations that it
 * rules out. Only a small negative margin says that one does: any other might have wrapped round.
 */
static void apply_predicates(attempt *self)
{
    const int64_t least = -(INT64_C(1) << 33);
    iteration_run *run = &self->run;
    self->unused = 0;
    for (size_t i = 0; i < self->call->form->count; i++) {
        const stream_form *form = &self->call->form->streams[i];
        loop_stream *stream = &self->call->streams[i];
        if (!(form->uses & __upc_has_predicate) || !needs_place(form, self->version))
            continue;
        const int64_t margin = margin_at(stream, run->first);
        const bool is_unused = margin < 0 && margin >= least, falls = stream->margin_stride < 0;
        if (!is_unused && (margin < 0 || !falls))
            continue;
        const int64_t room = !is_unused ? margin : falls ? margin - least : -1 - margin;
        const size_t left = progress_of(self->call->loop)->end - run->first;
        const size_t alike =
            iterations_within(left, (size_t)room, stride_magnitude(stream->margin_stride));
        if (alike < left)
            run->count = smaller(run->count, iterations_before(self->call->form, run, alike));
        if (is_unused) {
            self->unused |= UINT64_C(1) << i;
            leave_unplaced(stream);
        }
    }
}

static bool is_wanted(const attempt *self, size_t i)
{
    return needs_place(&self->call->form->streams[i], self->version) && !(self->unused >> i & 1);
}

/* Ends the strip with the first stretch to end, but for those that will be merged. */
static verdict find_stretches(attempt *self)
{
    const loop_call *call = self->call;
    for (size_t i = 0; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        if (form->kind != __upc_affine || !is_wanted(self, i))
            continue;
        stream_stretch *stretch = &self->stretches[i];
        find_stretch(call->form, form, &call->streams[i], &self->run, stretch);
        if (stretch->count >= self->run.count)
            continue;
        if (stretch->count == 0 && call->streams[i].stride == 0)
            continue;
        if (stretch->count == 0 || merges_stretches(self, i))
            fit_joined_blocks(self, form);
        else if (is_brief(self, stretch) && has_general(self))
            return decline(self, is_too_soon_to_guess(self) ? FEWEST_BEFORE_GUESS : SIZE_MAX);
        else
            self->run.count = stretch->count;
    }
    return PLACED;
}

/* In place */

static bool is_far(upl_ptr at)
{
    return at.rank < (uint32_t)this_job.ranks && map_is_remote(&this_job.map, at.rank);
}

/* A profile counts a strip's accesses to other threads at its start, so it must know how many. */
static bool is_uncountable(const attempt *self, upl_ptr at)
{
    return this_job.tracer && may_leave(self) && has_general(self) &&
           at.rank != (uint32_t)this_job.rank;
}

/* For a loop with no general version, whose next element is in the heap but not aligned. */
static verdict place_misaligned(attempt *self, size_t i)
{
    self->call->streams[i].address =
        window_find(self->stretches[i].first, self->call->form->streams[i].size);
    if (self->run.count == 1)
        return PLACED;
    self->run.count = 1;
    return SHORTENED;
}

static verdict place_near(attempt *self, size_t i)
{
    const stream_stretch *stretch = &self->stretches[i];
    if (is_uncountable(self, stretch->first))
        return decline(self, self->run.count);
    window_find(stretch->first, 0); /* maps what the heap has gained */
    const size_t count = place_stretch_in_heap(window_ends, self->call, i, stretch, &self->run);
    if (count == 0)
        return has_general(self) ? decline(self, 0) : place_misaligned(self, i);
    if (count == self->run.count)
        return PLACED;
    self->run.count = count;
    return SHORTENED;
}

static void trace_in_place(const attempt *self)
{
    for (size_t i = 0; i < self->call->form->count; i++) {
        const stream_form *form = &self->call->form->streams[i];
        const loop_stream *stream = &self->call->streams[i];
        if (form->kind != __upc_affine || !needs_place(form, self->version) ||
            (self->buffered >> i & 1) || !stream->address)
            continue;
        size_t bytes = self->run.count * form->size;
        for (size_t d = 0; d < form->dimensions; d++)
            bytes *= stream->dimensions[d].extent;
        if (form->uses & __upc_is_read)
            trace_transfer(TRACE_READ, self->stretches[i].first.rank, bytes);
        if (form->uses & USES_WRITE)
            trace_transfer(TRACE_WRITE, self->stretches[i].first.rank, bytes);
    }
}

/* Elements outside the heap, in a loop that has no general version to leave them to */

static bool is_in_heap(const attempt *self, size_t i, upl_ptr at)
{
    const stream_form *form = &self->call->form->streams[i];
    workspace *space = workspace_of_thread();
    return !space ||
           workspace_finds_in_heap(space, at, form->size, form->uses & __upc_is_conditional);
}

/* A zone's heap is a prefix of it, so if the lowest offset is outside then so are the rest in that
 * zone. Only the symmetric heap is as long on every rank. */
static bool is_all_outside(const attempt *self, size_t i)
{
    stream_box box;
    if (!describe_exactly(self, i, &box))
        return false;
    const stream_footprint span = box_footprint(&box);
    const upl_ptr low = {span.begin, box.first.rank, 0}, high = {span.end - 1, box.first.rank, 0};
    return zone_of(low) == zone_of(high) && !is_in_heap(self, i, low) &&
           (box.layout.block == 0 || zone_of(low) == ZONE_SYMMETRIC ||
            position_of(low) >= this_job.memory->zone_size);
}

/* If the loop may not use the elements, they get addresses near null, where using one would fault.
 * Otherwise this ends the job, as a general access would. */
static verdict place_outside(attempt *self, size_t i)
{
    enum { NEVER_MAPPED = 64 * KIB };
    const stream_form *form = &self->call->form->streams[i];
    if (!(form->uses & __upc_is_conditional)) {
        FACE(form->uses & __upc_is_read ? "a shared read" : "a shared write");
        char element[__upc_largest_buffered];
        upl_get(element, self->stretches[i].first, form->size);
        workspace_doubt_extents(); /* the heap has grown meanwhile */
        return SHORTENED;
    }
    leave_unplaced(&self->call->streams[i]);
    const size_t speed =
        form->uses & __upc_has_fixed_stride ? stride_magnitude(form->local_stride) * form->size : 0;
    const bool stays_unmapped = (self->run.count - 1) * speed + form->size <= NEVER_MAPPED;
    return self->run.count == 1 || (stays_unmapped && is_all_outside(self, i)) ? PLACED : TOO_LONG;
}

/* Choosing for each stream */

/* Whether the loop reads its elements so often that a copy pays even on one host. */
static bool is_reread(const attempt *self, size_t i)
{
    const stream_form *form = &self->call->form->streams[i];
    const loop_stream *stream = &self->call->streams[i];
    const size_t iterations = progress_of(self->call->loop)->total;
    const size_t sharers =
        self->call->form->allows & __upc_has_affinity ? (size_t)this_job.ranks : 1;
    bool repeats = stream->stride == 0 && iterations > sharers;
    for (size_t d = 0; d < form->dimensions; d++)
        repeats |= stream->dimensions[d].stride == 0 && stream->dimensions[d].extent > 1;
    return repeats && !(form->uses & USES_WRITE) && !may_leave(self) &&
           iterations * self->weight >= FEWEST_REUSED * sharers;
}

static verdict choose_for_affine(attempt *self, size_t i)
{
    const stream_form *form = &self->call->form->streams[i];
    const stream_stretch *stretch = &self->stretches[i];
    if (form->size == 0) {
        self->call->streams[i].address = (char *)self->call->streams;
        self->call->streams[i].local_stride = 0;
        return PLACED;
    }
    if (!has_general(self) && !is_in_heap(self, i, stretch->first))
        return place_outside(self, i);
    stream_box box;
    if (stretch->count < self->run.count) {
        if (!describe_box(self->call, i, &self->run, &box))
            return TOO_LONG;
        const unsigned hosts = box_hosts(&box);
        if (!may_buffer(self, form, hosts) ||
            (hosts == BOX_IS_NEAR && has_general(self) && !is_reread(self, i)))
            return decline(self, 0);
    } else if (!is_far(stretch->first)) {
        return place_near(self, i);
    } else if (!may_buffer(self, form, BOX_IS_FAR)) {
        return decline(self, self->run.count);
    }
    const size_t guessed = self->guess / (form->size * self->weight);
    if (may_leave(self) && self->call->streams[i].stride != 0 && self->run.count > guessed + 1) {
        self->run.count = guessed + 1;
        return SHORTENED;
    }
    self->buffered |= UINT64_C(1) << i;
    return PLACED;
}

/* Sets a window's `low` and `length` for a buffer, which keeps within a long block. */
static void guess_reach(const attempt *self, const stream_form *form, loop_stream *stream,
                        upl_ptr first, bool keeps_to_block)
{
    size_t beyond = self->guess / form->size;
    if (keeps_to_block && block_of(form) != 0)
        beyond = smaller(beyond, stream->stride < 0 ? first.phase
                                                    : form->block - form->width - first.phase);
    stream->low = (long)((uint64_t)stream->start - (stream->stride < 0 ? beyond : 0));
    stream->length = form->width + beyond;
}

static verdict choose_for_window(attempt *self, size_t i)
{
    const stream_form *form = &self->call->form->streams[i];
    loop_stream *stream = &self->call->streams[i];
    const size_t block = block_of(form);
    const upl_ptr first = element_at(stream->root, (uint64_t)stream->start, form->size, block);
    const bool has_long_blocks = block == 0 || block >= SHORTEST_STRETCH;
    const bool has_one_owner = has_long_blocks && window_fits_block(form, first);
    if (has_one_owner && !is_far(first)) {
        window_find(first, 0);
        return !is_uncountable(self, first) &&
                       place_window_in_heap(window_ends, form, stream, first)
                   ? PLACED
                   : decline(self, 0);
    }
    if (this_job.map.hosts == 1 || form->size == 0 || first.rank >= (uint32_t)this_job.ranks ||
        !may_buffer(self, form, has_one_owner ? BOX_IS_FAR : BOX_IS_NEAR))
        return decline(self, has_long_blocks ? 0 : SIZE_MAX);
    if (!has_one_owner && (has_long_blocks || is_too_soon_to_guess(self)))
        return decline(self, has_long_blocks ? 0 : FEWEST_BEFORE_GUESS);
    guess_reach(self, form, stream, first, has_one_owner);
    self->buffered |= UINT64_C(1) << i;
    return PLACED;
}

/* Staging */

void drop_stage(loop_progress *progress)
{
    stage_release(progress->stage);
    progress->stage = NULL;
}

bool needs_last_call(const loop_call *call)
{
    return (call->form->allows & __upc_encloses) ||
           progress_of(call->loop)->stage->has_delayed_writes;
}

static verdict choose_places(attempt *self)
{
    const loop_form *form = self->call->form;
    verdict found = find_stretches(self);
    self->buffered = 0;
    for (size_t i = 0; i < form->count && found == PLACED; i++) {
        if (is_wanted(self, i))
            found = form->streams[i].kind == __upc_window ? choose_for_window(self, i)
                                                          : choose_for_affine(self, i);
    }
    return found;
}

/* Halving finds a strip that fits its buffers, stays in the heap and has no conflicts, if one
 * iteration does. It costs far less than the round trips that are at stake. */
static verdict settle(attempt *self, loop_progress *progress)
{
    workspace_doubt_extents();
    apply_predicates(self);
    for (;;) {
        verdict found = choose_places(self);
        if (found == PLACED && self->buffered != 0) {
            if (!progress->stage && !(progress->stage = stage_acquire()))
                return decline(self, 0);
            found = fill_buffers(self, progress->stage) ? PLACED : TOO_LONG;
        }
        if (found == TOO_LONG && self->run.count == 1 && (self->guess == 0 || !may_leave(self)))
            return decline(self, 0);
        if (found == TOO_LONG) {
            self->run.count = (self->run.count + 1) / 2;
            self->guess /= 2;
        } else if (found != SHORTENED) {
            return found;
        }
    }
}

placement place_streams(const loop_call *call, unsigned version, iteration_run *run)
{
    loop_progress *progress = progress_of(call->loop);
    if (progress->stage && call->loop->version != version)
        drop_stage(progress);
    attempt self;
    self.call = call;
    self.version = version;
    self.run = *run;
    self.weight = weight_of(call);
    self.guess = FIRST_GUESS << smaller(guesses_of(call), MOST_DOUBLINGS);
    const bool is_placed = settle(&self, progress) == PLACED;
    if (!is_placed && !has_general(&self))
        fatal("a loop over shared data: no memory for its buffers");
    if (progress->stage && (!is_placed || self.buffered == 0))
        drop_stage(progress);
    if (!is_placed)
        return (placement){false, self.futile};
    if (progress->stage && (call->form->allows & __upc_encloses))
        stage_hold(progress->stage);
    progress->guesses += self.buffered != 0;
    if (this_job.tracer)
        trace_in_place(&self);
    *run = self.run;
    return (placement){true, 0};
}
