/* A transfer moves one piece at a time, and whichever thread takes a piece's answer asks for the
 * next. It takes the same hop as records do, and a peer handles packets in order, so a transfer
 * follows the batches sent before it. A put is acknowledged only once its bytes are in place, and a
 * get ends only once they are here. A put's trailer leaves on the last acknowledgement, and the put
 * then ends with the answer to that batch. */
#include "net/bulk.h"

#include "base/numbers.h"
#include "base/status.h"
#include "net/network.h"
#include "net/source.h"
#include "observe/awaiting.h"

#include <inttypes.h>
#include <stdlib.h>

/* Batches and messages wait behind the pieces on an endpoint. */
enum { LARGEST_PIECE = 4 * MIB, MOST_PIECES_TO_A_PEER = 4 };

/* These bound the memory of non-blocking transfers. */
enum { MOST_STARTED = 128, LARGEST_COPIED_PIECE = 256 * 1024 };

enum { HERE = -1 };
static const net_address here = {.rank = HERE};

/* One that this rank began; guarded by the lock. A copy gets each piece and then puts it. */
typedef struct transfer {
    net_address to, from; /* `here` stands for `local` */
    char *local;          /* the caller's bytes, or room for a copy's piece */
    size_t bytes, moved;
    bool is_getting;     /* the current piece */
    bool is_receiving;   /* the data of that get */
    uint64_t id;         /* of the piece under way, or 0 while the peer has too many */
    operation operation; /* with no ticket, the transfer is on the stack of a thread that waits */
    atomic_bool is_done; /* that thread reads it without the lock */
    net_request trailer; /* if it has any arguments */
    uint64_t last_batch; /* the trailer's number among its hop's batches, once it has left */
    struct transfer *next;
} transfer;

static bool is_copy(const transfer *self)
{
    return self->to.rank != HERE && self->from.rank != HERE;
}

static const net_address *far_end(const transfer *self)
{
    return self->is_getting ? &self->from : &self->to;
}

static size_t piece_size(const transfer *self)
{
    return smaller(self->bytes - self->moved, is_copy(self) ? LARGEST_COPIED_PIECE : LARGEST_PIECE);
}

static char *piece_address(const transfer *self)
{
    return is_copy(self) ? self->local : self->local + self->moved;
}

static void send_piece(network *net, transfer *self, peer *partner)
{
    packet *request = packet_create(self->is_getting ? PACKET_GET : PACKET_PUT, 0);
    request->header.id = self->id = ++net->bulk.latest_id;
    request->header.handler = (uint16_t)far_end(self)->region;
    request->header.offset = far_end(self)->offset + self->moved;
    request->header.piece.bytes = (uint32_t)piece_size(self);
    request->header.piece.rank = (uint32_t)far_end(self)->rank;
    self->is_receiving = false;
    partner->pieces++;
    peer_invite(partner);
    if (self->is_getting)
        peer_send(partner, request);
    else
        peer_send_rendezvous(partner, request, piece_address(self), piece_size(self));
}

/* A transfer that a thread waits for does not queue behind the others. */
static void send_pieces(network *net)
{
    for (transfer *each = net->bulk.transfers; each; each = each->next) {
        peer *partner = peer_towards(&net->peers, far_end(each)->rank);
        if (each->id == 0 && each->last_batch == 0 &&
            (each->operation.ticket == 0 || partner->pieces < MOST_PIECES_TO_A_PEER))
            send_piece(net, each, partner);
    }
}

/* Beginning */

static void follow_earlier(network *net, int rank)
{
    if (rank != HERE) {
        onesided_precede(net, &net->onesided, rank);
        batch_send(net, peer_towards(&net->peers, rank));
    }
}

static void begin(network *net, transfer *self)
{
    self->is_getting = self->from.rank != HERE;
    follow_earlier(net, self->from.rank);
    follow_earlier(net, self->to.rank);
    transfer **link = &net->bulk.transfers;
    while (*link)
        link = &(*link)->next;
    *link = self;
    send_pieces(net);
}

static bool is_done(void *self)
{
    return ((transfer *)self)->is_done;
}

static void run(network *net, net_address to, net_address from, void *local, size_t bytes)
{
    if (bytes == 0)
        return;
    awaiting_require_allowed(NET_BLOCKING_ACCESS);
    transfer self = {.to = to, .from = from, .local = local, .bytes = bytes};
    net_order(net);
    net_lock(net);
    begin(net, &self);
    net_unlock(net);
    lock_await(net, (lock_event){&self, 0}, is_done, &self);
}

void net_put(network *net, net_address to, const void *from, size_t bytes)
{
    run(net, to, here, (void *)(uintptr_t)from, bytes);
}

void net_get(network *net, void *to, net_address from, size_t bytes)
{
    run(net, here, from, to, bytes);
}

static bool has_room(void *bulk)
{
    return ((const bulk_state *)bulk)->started < MOST_STARTED;
}

/* `local` is NULL for a copy. `trailer` may be. */
static net_ticket start(network *net, net_address to, net_address from, void *local, size_t bytes,
                        const net_request *trailer)
{
    transfer *self = malloc(sizeof *self + (local ? 0 : smaller(bytes, LARGEST_COPIED_PIECE)));
    if (!self)
        fatal("no memory for a non-blocking transfer between hosts");
    *self = (transfer){.to = to, .from = from, .local = local ? local : self + 1, .bytes = bytes};
    if (trailer)
        self->trailer = *trailer;
    net_order(net);
    for (net_lock(net); !has_room(&net->bulk); net_lock(net)) {
        net_unlock(net);
        lock_await(net, (lock_event){&net->bulk, 0}, has_room, &net->bulk);
    }
    net->bulk.started++;
    outstanding_add(net, &self->operation,
                    is_copy(self)     ? SEVERAL_RANKS
                    : to.rank == HERE ? from.rank
                                      : to.rank);
    net_ticket ticket = self->operation.ticket;
    begin(net, self);
    net_unlock(net);
    progress_hand_over(&net->progress);
    return ticket;
}

net_ticket net_start_put(network *net, net_address to, const void *from, size_t bytes)
{
    return start(net, to, here, (void *)(uintptr_t)from, bytes, NULL);
}

net_ticket net_start_put_then(network *net, net_address to, const void *from, size_t bytes,
                              const net_request *trailer)
{
    return start(net, to, here, (void *)(uintptr_t)from, bytes, trailer);
}

net_ticket net_start_get(network *net, void *to, net_address from, size_t bytes)
{
    return start(net, here, from, to, bytes, NULL);
}

net_ticket net_start_copy(network *net, net_address to, net_address from, size_t bytes)
{
    return start(net, to, from, NULL, bytes, NULL);
}

void net_await_puts(network *net, int rank)
{
    if (net->job->has_card)
        onesided_await_puts(net, rank);
    if (net->bulk.started == 0)
        return;
    net_ticket latest = 0;
    const int hop = route_next_hop(&net->routes, rank);
    net_lock(net);
    for (const transfer *each = net->bulk.transfers; each; each = each->next)
        if (each->to.rank != HERE && route_next_hop(&net->routes, each->to.rank) == hop &&
            each->moved < each->bytes)
            latest = larger(latest, each->operation.ticket);
    net_unlock(net);
    if (latest != 0)
        net_complete(net, latest);
}

/* Answers */

static void finish(network *net, transfer **link)
{
    transfer *self = *link;
    *link = self->next;
    if (self->operation.ticket == 0) {
        self->is_done = true;
        lock_signal(net, (lock_event){self, 0});
    } else {
        outstanding_remove(net, &self->operation);
        free(self);
        net->bulk.started--;
        lock_signal(net, (lock_event){&net->bulk, 0});
    }
}

static void send_trailer(network *net, transfer *self)
{
    const net_request *trailer = &self->trailer;
    uint64_t *words = net_push(net, self->to.rank, 1 + trailer->count, (net_results){0});
    words[0] = record_head(trailer->kind, trailer->at);
    memcpy(words + 1, trailer->arguments, trailer->count * sizeof *words);
    self->last_batch = peer_towards(&net->peers, self->to.rank)->batches.opened;
    net_commit(net, self->to.rank, NET_SEND);
}

void bulk_notice_results(network *net, const peer *from)
{
    for (transfer **link = &net->bulk.transfers; *link;) {
        const transfer *each = *link;
        if (each->last_batch != 0 && each->last_batch <= from->batches.answered &&
            route_next_hop(&net->routes, each->to.rank) == from->rank)
            finish(net, link);
        else
            link = &(*link)->next;
    }
}

static void finish_piece(network *net, transfer **link)
{
    transfer *self = *link;
    self->id = 0;
    if (!is_copy(self) || !self->is_getting)
        self->moved += piece_size(self);
    if (is_copy(self))
        self->is_getting = !self->is_getting;
    if (self->moved == self->bytes && self->trailer.count > 0)
        send_trailer(net, self);
    else if (self->moved == self->bytes)
        finish(net, link);
    send_pieces(net);
}

static upl_status handle_answer(network *net, peer *from, packet *answer)
{
    transfer **link = &net->bulk.transfers;
    while (*link && ((*link)->id != answer->header.id ||
                     route_next_hop(&net->routes, far_end(*link)->rank) != from->rank))
        link = &(*link)->next;
    transfer *self = *link;
    bool has_data = answer->state == PACKET_RENDEZVOUS;
    if (!self || self->id == 0 || self->is_getting != (answer->header.kind == PACKET_GET_REPLY) ||
        (has_data && (self->is_receiving || answer->size != piece_size(self))))
        return status_fail(UPL_ERR_ARGUMENT, "it does not answer transfer %" PRIu64,
                           answer->header.id);
    if (has_data) {
        peer_receive(net, answer, piece_address(self));
        self->is_receiving = true;
        return UPL_OK;
    }
    free(answer);
    from->pieces--;
    finish_piece(net, link);
    return UPL_OK;
}

/* Requests. Each packet becomes its own answer. */

static upl_status handle_request(network *net, peer *from, packet *request)
{
    packet_header *header = &request->header;
    if (header->handler >= REGION_KINDS || !net->handlers.regions[header->handler].locate)
        return status_fail(UPL_ERR_ARGUMENT, "its transfer is for the unknown region %u",
                           header->handler);
    uint32_t rank = header->piece.rank;
    if (rank >= (uint32_t)upl_impl_job.ranks || map_is_remote(&net->job->map, rank))
        return status_fail(UPL_ERR_ARGUMENT,
                           "its transfer is for rank %" PRIu32 ", which is not on this host", rank);
    const region_handler *region = &net->handlers.regions[header->handler];
    bool is_put = header->kind == PACKET_PUT;
    const net_range range = {from->rank, (int)rank, header->offset,
                             is_put ? request->size : header->piece.bytes};
    if (request->state == PACKET_RECEIVED) {
        header->kind = PACKET_PUT_ACK;
        request->size = 0;
        peer_send(from, request);
        return UPL_OK;
    }
    void *address = NULL;
    TRY(route_explain(region->locate(region->context, &range, &address), range.rank));
    if (is_put) {
        peer_receive(net, request, address);
        net->progress.is_unhurried = true; /* a receiver is faster than its sender */
    } else {
        header->kind = PACKET_GET_REPLY;
        peer_send_rendezvous(from, request, address, range.bytes);
    }
    return UPL_OK;
}

upl_status bulk_handle(network *net, peer *from, packet *arrival)
{
    bool is_request = arrival->header.kind == PACKET_PUT || arrival->header.kind == PACKET_GET;
    return (is_request ? handle_request : handle_answer)(net, from, arrival);
}
