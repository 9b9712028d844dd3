#include "net/bulk.h"

#include "base/numbers.h"
#include "base/status.h"
#include "net/batch.h"
#include "net/lock.h"

#include <inttypes.h>
#include <stdlib.h>

/* Heartbeats wait behind a transfer, so a long one would look like silence. */
#define LARGEST_TRANSFER (4 * MIB)

/* One that this rank began. It lives on the stack of the thread that waits for it. */
typedef struct transfer {
    struct transfer *next;
    uint64_t id;
    peer *partner;
    void *into; /* for a get, until its data is accepted; else NULL */
    size_t bytes;
    bool is_get;
    atomic_bool is_done;
} transfer;

static transfer *transfers;
static uint64_t latest_id;

static bool is_done(void *self)
{
    return ((transfer *)self)->is_done;
}

/* `from` is NULL for a get. */
static void run(transfer *self, int rank, uint64_t offset, const void *from)
{
    net_lock();
    peer *partner = self->partner = peer_of(rank);
    batches_complete_to(partner);
    packet *request = packet_create(from ? PACKET_PUT : PACKET_GET, 0);
    request->header.id = self->id = ++latest_id;
    request->header.offset = offset;
    request->header.bytes = self->bytes;
    self->next = transfers;
    transfers = self;
    partner->transfers++;
    if (from)
        peer_offer(partner, request, from, self->bytes);
    else
        peer_send(partner, request);
    net_unlock();
    lock_await(is_done, self);
}

void net_put(int rank, uint64_t offset, const void *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += LARGEST_TRANSFER)
        run(&(transfer){.bytes = smaller(bytes - done, LARGEST_TRANSFER)}, rank, offset + done,
            (const char *)from + done);
}

void net_get(void *to, int rank, uint64_t offset, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += LARGEST_TRANSFER) {
        transfer piece = {.into = (char *)to + done,
                          .bytes = smaller(bytes - done, LARGEST_TRANSFER),
                          .is_get = true};
        run(&piece, rank, offset + done, NULL);
    }
}

static upl_status handle_answer(peer *from, packet *answer)
{
    transfer **link = &transfers;
    while (*link && ((*link)->id != answer->header.id || (*link)->partner != from))
        link = &(*link)->next;
    transfer *self = *link;
    bool is_offer = answer->state == PACKET_OFFERED;
    if (!self || self->is_get != (answer->header.kind == PACKET_GOT) ||
        (is_offer && (!self->into || answer->size != self->bytes)))
        return status_fail(UPL_ERR_ARGUMENT, "it does not answer transfer %" PRIu64,
                           answer->header.id);
    if (is_offer) {
        wire_accept(answer, self->into);
        self->into = NULL;
        return UPL_OK;
    }
    free(answer);
    *link = self->next;
    from->transfers--;
    self->is_done = true;
    lock_announce();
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
