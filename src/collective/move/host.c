/* Moving blocks within a host, either plainly (plain.h) or by offers (offer.h). */
#include "collective/move/plain.h"
#include "collective/move/pump.h"
#include "collective/move/scratch.h"

/* The usual small block needs nothing of the pump. */
ALWAYS_INLINE void take(pump *self, const incoming *block)
{
    if (block->is_held || self->out.through || block->bytes >= COPY_LONG) {
        const incoming copy = *block;
        pump_take(self, &copy);
    } else {
        copy_block(block->to, block->from, block->bytes);
    }
}

ALWAYS_INLINE void take_own(pump *self)
{
    const incoming own = own_block(self->comm->team, self->what);
    take(self, &own);
}

/* Long blocks overflow a core's own cache. So exchanges of them take turns to go forwards and
 * backwards, and each begins with the bytes that the one before left there. */
static bool is_turn_to_go_backwards(const pump *self)
{
    static UPL_IMPL_THREAD_LOCAL unsigned exchanges;
    return self->out.way == OFFER_IN_HEAP && self->what->sender == EVERY_MEMBER &&
           block_size(&self->what->from, self->comm->team->member) >= COPY_LONG && ++exchanges % 2;
}

/* The caller's own block is copied while the others' offers are on their way; but if blocks are
 * shown, only once their senders can help. */
static void move_by_offers(communicator *comm, const movement *what, duty part)
{
    const team *members = comm->team;
    SCRATCH(incoming, pending, comm, part.senders + 1);
    pump self = {comm, what, .in = pending};
    if (part.offers)
        self.out = offer_post(comm, what, &self.process);
    if (self.out.through)
        pump_prime(&self);
    self.goes_backwards = is_turn_to_go_backwards(&self);
    const bool is_own_first = part.offers && !self.out.shown && !self.goes_backwards;
    if (part.keeps_own && is_own_first)
        take_own(&self);
    for (int n = 0; n < part.senders; n++) {
        const int turn = self.goes_backwards ? part.senders - 1 - n : n;
        const incoming in = offer_await(comm, what, nth_sender(members, what, turn));
        count_read(members, in.sender, in.bytes);
        take(&self, &in);
    }
    if (part.keeps_own && !is_own_first)
        take_own(&self);
    if (self.pending > 0 || self.out.through)
        pump_run(&self);
    if (self.out.way == OFFER_IN_HEAP)
        post_await_readers(comm);
}

void host_move(communicator *comm, const movement *what)
{
    if (is_plain(comm, what))
        move_plainly(comm, what);
    else
        move_by_offers(comm, what, duty_in(comm->team, what));
}

void host_broadcast(communicator *comm, void *buffer, size_t bytes, int root)
{
    const block_set block = blocks_single(buffer, bytes);
    host_move(comm, &(movement){block, block, .sender = root, .receiver = EVERY_MEMBER});
}
