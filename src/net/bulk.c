/* A transfer moves one piece at a time, and whichever thread takes a piece's answer asks for the
 * next. A peer handles packets in order, so a transfer follows the batches sent before it. */
#include "net/bulk.h"

#include "base/numbers.h"
#include "base/status.h"
#include "net/batch.h"
#include "net/ledger.h"
#include "net/lock.h"
#include "net/progress.h"

#include <inttypes.h>
#include <stdlib.h>

/* Batches and notes wait behind the pieces on a link. */
enum { LARGEST_PIECE = 4 * MIB, MOST_ON_A_LINK = 4 };

/* These bound the memory of non-blocking transfers. */
enum { MOST_STARTED = 128, LARGEST_RELAYED_PIECE = 256 * 1024 };

enum { HERE = -1 };

typedef struct place {
    int rank; /* or HERE, for `local` */
    uint64_t offset;
} place;

/* One that this rank began; guarded by the lock. A relay gets each piece and then puts it. */
typedef struct transfer {
    place to, from;
    char *local; /* the caller's bytes, or room for a relay's piece */
    size_t bytes, moved;
    bool is_getting;    /* the current piece */
    bool is_accepted;   /* the data of that get */
    uint64_t id;        /* of the piece under way, or 0 while it waits for room on the link */
    ledger_entry entry; /* with no ticket, the transfer is on the stack of a thread that waits */
    atomic_bool is_done;
    struct transfer *next;
} transfer;

static transfer *transfers; /* oldest first */
static uint64_t latest_id;
static _Atomic unsigned started; /* those with tickets; written under the lock */

static bool is_relay(const transfer *self)
{
    return self->to.rank != HERE && self->from.rank != HERE;
}

static const place *far_end(const transfer *self)
{
    return self->is_getting ? &self->from : &self->to;
}

static size_t piece_size(const transfer *self)
{
    return smaller(self->bytes - self->moved,
                   is_relay(self) ? LARGEST_RELAYED_PIECE : LARGEST_PIECE);
}

static char *piece_address(const transfer *self)
{
    return is_relay(self) ? self->local : self->local + self->moved;
}

static void send_piece(transfer *self, peer *partner)
{
    packet *request = packet_create(self->is_getting ? PACKET_GET : PACKET_PUT, 0);
    request->header.id = self->id = ++latest_id;
    request->header.offset = far_end(self)->offset + self->moved;
    request->header.bytes = piece_size(self);
    self->is_accepted = false;
    partner->transfers++;
    if (self->is_getting)
        peer_send(partner, request);
    else
        peer_offer(partner, request, piece_address(self), piece_size(self));
}

/* A transfer that a thread waits for does not queue behind the others. */
static void send_pieces(void)
{
    for (transfer *each = transfers; each; each = each->next) {
        peer *partner = peer_of(far_end(each)->rank);
        if (each->id == 0 && (each->entry.ticket == 0 || partner->transfers < MOST_ON_A_LINK))
            send_piece(each, partner);
    }
}

/* Beginning */

static void begin(transfer *self)
{
    self->is_getting = self->from.rank != HERE;
    if (self->from.rank != HERE)
        batch_send(peer_of(self->from.rank));
    if (self->to.rank != HERE)
        batch_send(peer_of(self->to.rank));
    transfer **link = &transfers;
    while (*link)
        link = &(*link)->next;
    *link = self;
    send_pieces();
}

static bool is_done(void *self)
{
    return ((transfer *)self)->is_done;
}

static void run(place to, place from, void *local, size_t bytes)
{
    if (bytes == 0)
        return;
    transfer self = {.to = to, .from = from, .local = local, .bytes = bytes};
    net_lock();
    begin(&self);
    net_unlock();
    lock_await((lock_topic){&self, 0}, is_done, &self);
}

void net_put(int rank, uint64_t offset, const void *from, size_t bytes)
{
    run((place){rank, offset}, (place){HERE, 0}, (void *)(uintptr_t)from, bytes);
}

void net_get(void *to, int rank, uint64_t offset, size_t bytes)
{
    run((place){HERE, 0}, (place){rank, offset}, to, bytes);
}

static bool has_room(void *unused)
{
    (void)unused;
    return started < MOST_STARTED;
}

/* `local` is NULL for a relay. */
static net_ticket start(place to, place from, void *local, size_t bytes)
{
    transfer *self = malloc(sizeof *self + (local ? 0 : smaller(bytes, LARGEST_RELAYED_PIECE)));
    if (!self)
        fatal("no memory for a non-blocking transfer between hosts");
    *self = (transfer){.to = to, .from = from, .local = local ? local : self + 1, .bytes = bytes};
    for (net_lock(); !has_room(NULL); net_lock()) {
        net_unlock();
        lock_await((lock_topic){&transfers, 0}, has_room, NULL);
    }
    started++;
    ledger_add(&self->entry);
    net_ticket ticket = self->entry.ticket;
    begin(self);
    net_unlock();
    progress_hand_over();
    return ticket;
}

net_ticket net_start_put(int rank, uint64_t offset, const void *from, size_t bytes)
{
    return start((place){rank, offset}, (place){HERE, 0}, (void *)(uintptr_t)from, bytes);
}

net_ticket net_start_get(void *to, int rank, uint64_t offset, size_t bytes)
{
    return start((place){HERE, 0}, (place){rank, offset}, to, bytes);
}

net_ticket net_start_relay(int to_rank, uint64_t to_offset, int from_rank, uint64_t from_offset,
                           size_t bytes)
{
    return start((place){to_rank, to_offset}, (place){from_rank, from_offset}, NULL, bytes);
}

/* Arrivals */

static void finish(transfer **link)
{
    transfer *self = *link;
    *link = self->next;
    if (self->entry.ticket == 0) {
        self->is_done = true;
        lock_announce((lock_topic){self, 0});
    } else {
        ledger_remove(&self->entry);
        free(self);
        started--;
        lock_announce((lock_topic){&transfers, 0});
    }
}

static void finish_piece(transfer **link)
{
    transfer *self = *link;
    self->id = 0;
    if (!is_relay(self) || !self->is_getting)
        self->moved += piece_size(self);
    if (is_relay(self))
        self->is_getting = !self->is_getting;
    if (self->moved == self->bytes)
        finish(link);
    send_pieces();
}

static upl_status handle_answer(peer *from, packet *answer)
{
    transfer **link = &transfers;
    while (*link && ((*link)->id != answer->header.id || far_end(*link)->rank != from->rank))
        link = &(*link)->next;
    transfer *self = *link;
    bool is_offer = answer->state == PACKET_OFFERED;
    if (!self || self->id == 0 || self->is_getting != (answer->header.kind == PACKET_GOT) ||
        (is_offer && (self->is_accepted || answer->size != piece_size(self))))
        return status_fail(UPL_ERR_ARGUMENT, "it does not answer transfer %" PRIu64,
                           answer->header.id);
    if (is_offer) {
        wire_accept(answer, piece_address(self));
        self->is_accepted = true;
        return UPL_OK;
    }
    free(answer);
    from->transfers--;
    finish_piece(link);
    return UPL_OK;
}

/* The request's packet becomes its answer. */
static upl_status handle_request(const net_services *services, peer *from, packet *request)
{
    packet_header *header = &request->header;
    bool is_get = header->kind == PACKET_GET;
    void *address = NULL;
    if (request->state != PACKET_LANDED)
        TRY(services->locate(from->rank, header->offset, is_get ? header->bytes : request->size,
                             &address));
    if (request->state == PACKET_OFFERED) {
        wire_accept(request, address);
        return UPL_OK;
    }
    header->kind = is_get ? PACKET_GOT : PACKET_PUT_DONE;
    request->size = 0;
    if (is_get)
        peer_offer(from, request, address, header->bytes);
    else
        peer_send(from, request);
    return UPL_OK;
}

upl_status bulk_handle(const net_services *services, peer *from, packet *arrival)
{
    bool is_request = arrival->header.kind == PACKET_PUT || arrival->header.kind == PACKET_GET;
    return is_request ? handle_request(services, from, arrival) : handle_answer(from, arrival);
}
