/* First the blocks that are shown are settled, one way or the other. Then a member writes its own
 * FIFO and reads the others', a chunk of each by turns.
 *
 * It cannot deadlock. An offer is posted without waiting for this step. A shown block is settled by
 * its receiver, which waits for nothing before that but offers, and a chunk that the sender is
 * copying. A member then reads whichever FIFO has a chunk. Only in place must it leave one until
 * it has written those bytes of its own. But two members write for each other in the same turn. So
 * of the pairs that are not done, one with the earliest turn has nothing else in its rings, and can
 * go on. */
#include "collective/move/pump.h"

#include "collective/engine.h"
#include "collective/move/copy.h"

enum { UNSTREAMED_CHUNK = COPY_LONG };

/* NULL unless the caller has shown that member's block. */
static cma_block *shown_for(const pump *self, int receiver)
{
    const team *members = self->comm->team;
    return self->out.shown && offer_is_shown(members, self->what, receiver)
               ? &self->out.shown[offer_index(members, members->member, receiver)]
               : NULL;
}

/* FIFOs */

static size_t size_in_turn(const pump *self)
{
    const team *members = self->comm->team;
    int receiver = offer_receiver(members, self->out.turn);
    return self->what->is_sliced && receiver == members->member
               ? 0
               : block_size(&self->what->from, receiver);
}

static void skip_written_blocks(pump *self)
{
    for (outgoing *out = &self->out; out->turn < out->turns && out->done == size_in_turn(self);
         out->turn++)
        out->done = 0;
}

static bool can_write(const pump *self)
{
    return self->out.turn < self->out.turns && fifo_has_room(self->out.through);
}

static void write_chunk(pump *self)
{
    outgoing *out = &self->out;
    const int receiver = offer_receiver(self->comm->team, out->turn);
    const char *block = block_at(&self->what->from, receiver);
    const cma_block *shown = shown_for(self, receiver);
    const size_t bytes = smaller(size_in_turn(self) - out->done, out->through->shape.chunk_bytes);
    fifo_write(out->through, block + out->done, bytes,
               shown && !shown->has_failed ? 0 : out->readers);
    post_announce_change(self->comm);
    out->done += bytes;
    skip_written_blocks(self);
}

static size_t next_bytes(const incoming *in)
{
    return smaller(in->bytes - in->done,
                   in->through ? in->through->shape.chunk_bytes : UNSTREAMED_CHUNK);
}

static bool would_overwrite(const pump *self, const incoming *in)
{
    if (!self->what->is_in_place || self->out.turn == self->out.turns)
        return false;
    const int turn = offer_turn_of(self->comm->team, in->sender);
    return turn > self->out.turn ||
           (turn == self->out.turn && in->done + next_bytes(in) > self->out.done);
}

static bool can_read(const pump *self, const incoming *in)
{
    return (!in->through || fifo_has_chunk(in->through, in->chunk)) && !would_overwrite(self, in);
}

static void read_chunk(const pump *self, incoming *in)
{
    const size_t bytes = next_bytes(in);
    if (!in->through)
        copy_part(in->to + in->done, in->from + in->done, bytes,
                  offer_bypasses_cache(self->comm->team, self->what, in->bytes));
    else if (fifo_read(in->through, in->chunk++, in->to + in->done, bytes))
        post_announce_change(self->comm);
    in->done += bytes;
}

static bool can_go_on(void *context)
{
    const pump *self = context;
    bool can = can_write(self);
    for (int i = 0; !can && i < self->pending; i++)
        can = can_read(self, &self->in[i]);
    return can;
}

static void retire(pump *self, incoming *in)
{
    if (in->is_held)
        post_release(self->comm, in->sender);
    *in = self->in[--self->pending];
}

static void run_streamed(pump *self)
{
    while (self->pending > 0 || self->out.turn < self->out.turns) {
        if (!can_go_on(self))
            post_await_change(self->comm, self->pending ? self->in[0].sender : NO_MEMBER, can_go_on,
                              self);
        if (can_write(self))
            write_chunk(self);
        for (int i = self->pending; i-- > 0;) {
            incoming *in = &self->in[i];
            if (!can_read(self, in))
                continue;
            read_chunk(self, in);
            if (in->done == in->bytes)
                retire(self, in);
        }
        if (self->comm->team->hosts > 1)
            wait_poll();
    }
}

/* Shown blocks. Of two members, the same one starts at the front whichever sends, so that a buffer
 * that goes back and forth keeps each half in one cache. */

static void open_shown(pump *self, const incoming *in)
{
    if (self->what->is_in_place ||
        (self->process.token == 0 && !cma_process_start(&self->process)) ||
        !cma_open(in->shown, &self->process, in->to))
        cma_decline(in->shown);
    post_announce_change(self->comm);
}

static void read_shown(pump *self)
{
    for (const incoming *in = self->in; in < self->in + self->pending; in++) {
        if (in->shown && !cma_is_settled(in->shown)) {
            cma_read(in->shown, self->comm->team->member < in->sender);
            post_announce_change(self->comm);
        }
    }
}

/* What the caller has shown. */
typedef struct shown_status {
    const pump *of;
    bool may_help;
    int helped;                   /* a receiver that could use help, or NO_MEMBER */
    bool is_settled, has_failure; /* all of them; any that is */
} shown_status;

static bool has_work_or_is_over(void *context)
{
    shown_status *self = context;
    const team *members = self->of->comm->team;
    self->helped = NO_MEMBER;
    self->is_settled = true;
    self->has_failure = false;
    for (int turn = 0; turn < members->local_size; turn++) {
        const int receiver = offer_receiver(members, turn);
        const cma_block *shown = shown_for(self->of, receiver);
        if (shown && cma_is_settled(shown))
            self->has_failure |= shown->has_failed;
        else if (shown)
            self->is_settled = false;
        if (shown && self->may_help && cma_wants_help(shown))
            self->helped = receiver;
    }
    return self->helped != NO_MEMBER || self->is_settled;
}

static void settle_outgoing(pump *self)
{
    for (shown_status seen = {self, .may_help = true};;) {
        if (!has_work_or_is_over(&seen))
            post_await_change(self->comm, NO_MEMBER, has_work_or_is_over, &seen);
        if (seen.helped == NO_MEMBER) {
            if (!self->what->is_sliced && !seen.has_failure)
                self->out.turns = 0;
            return;
        }
        seen.may_help =
            cma_write(shown_for(self, seen.helped), self->comm->team->member < seen.helped);
        post_announce_change(self->comm);
    }
}

static bool is_settled(void *shown)
{
    return cma_is_settled(shown);
}

static void settle_incoming(pump *self)
{
    for (int i = self->pending; i-- > 0;) {
        incoming *in = &self->in[i];
        if (in->shown && !cma_is_settled(in->shown))
            post_await_change(self->comm, in->sender, is_settled, in->shown);
        if (in->shown && !in->shown->has_failed)
            retire(self, in);
    }
}

/* The whole */

void pump_prime(pump *self)
{
    if (self->out.shown)
        return;
    for (skip_written_blocks(self); can_write(self);)
        write_chunk(self);
}

/* No long copy may keep the readers of the caller's FIFO waiting. Nor may it leave the caller's
 * transfers to the progress thread, which would then compete for its core. */
static bool goes_in_chunks(const pump *self, const incoming *block)
{
    return block->through || (self->out.through && !self->out.shown) ||
           (self->comm->team->hosts > 1 && block->bytes > UNSTREAMED_CHUNK);
}

void pump_take(pump *self, const incoming *block)
{
    if (block->shown)
        open_shown(self, block);
    if (block->bytes > 0 && goes_in_chunks(self, block)) {
        self->in[self->pending++] = *block;
        return;
    }
    const bool bypasses_cache = offer_bypasses_cache(self->comm->team, self->what, block->bytes);
    if (self->goes_backwards && !bypasses_cache)
        copy_backwards(block->to, block->from, block->bytes);
    else
        copy_part(block->to, block->from, block->bytes, bypasses_cache);
    if (block->is_held)
        post_release(self->comm, block->sender);
}

void pump_run(pump *self)
{
    read_shown(self);
    if (self->out.shown)
        settle_outgoing(self);
    settle_incoming(self);
    skip_written_blocks(self);
    run_streamed(self);
}
