#include "net/dispatch.h"

#include "base/status.h"
#include "job/cluster.h"
#include "net/network.h"

#include <inttypes.h>
#include <stdlib.h>

upl_status dispatch_refuse(upl_status status, int source)
{
    return UPL_IMPL_LIKELY(status == UPL_OK)
               ? UPL_OK
               : status_explain(status, "a message from rank %d was refused", source);
}

static upl_status handle_batch(network *net, peer *from, const packet *batch)
{
    if (batch->size % sizeof(uint64_t) != 0 || batch->header.bytes > PACKET_LARGEST)
        return status_fail(UPL_ERR_ARGUMENT, "it is a batch of %zu bytes with results of %" PRIu64,
                           batch->size, batch->header.bytes);
    TRY(batch_take_answers(net, from, batch));
    const bool defers = batch->header.id == 1 && batch->header.bytes == 0;
    packet *results = defers ? NULL : packet_create(PACKET_RESULTS, batch->header.bytes);
    lock_lend_transport(&net->lock);
    upl_status status =
        records_handle(net, from->rank, batch->body, batch->size / sizeof(uint64_t),
                       defers ? &(char){0} : (char *)results->body, batch->header.bytes);
    lock_reclaim_transport(&net->lock);
    from->batches.answers_owed += defers;
    net->progress.is_unhurried = defers;
    if (status == UPL_OK && !defers)
        batch_send_results(from, results);
    else
        free(results);
    return status;
}

/* Leaves the packet to the caller. */
static upl_status handle_eager(network *net, peer *from, const packet *arrival)
{
    upl_status status;
    switch (arrival->header.kind) {
    case PACKET_MESSAGE: return message_handle(net, arrival);
    case PACKET_BATCH: status = handle_batch(net, from, arrival); break;
    case PACKET_RESULTS:
        status = batch_take_results(net, from, arrival);
        bulk_notice_results(net, from);
        break;
    case PACKET_PULL:
    case PACKET_PIECE: status = pull_handle(net, from, arrival); break;
    case PACKET_INVITATION: status = peer_take_invitation(from, arrival); break;
    case PACKET_BUNDLE: status = relay_take_bundle(net, arrival); break;
    default: status = status_fail(UPL_ERR_ARGUMENT, "its kind is %u", arrival->header.kind);
    }
    return dispatch_refuse(status, from->rank);
}

static upl_status handle(network *net, peer *from, packet *arrival)
{
    unsigned kind = arrival->header.kind;
    bool has_bulk_data =
        kind == PACKET_PUT || kind == PACKET_GET_REPLY || kind == PACKET_TAGGED_BULK;
    if (has_bulk_data)
        pull_take_offer(arrival);
    upl_status status;
    if (has_bulk_data == (arrival->state == PACKET_EAGER))
        status = dispatch_refuse(
            status_fail(UPL_ERR_ARGUMENT, "its kind, %u, does not suit its data", kind),
            from->rank);
    else if (kind == PACKET_TAGGED || kind == PACKET_TAGGED_BULK)
        return tagged_handle(net, arrival);
    else if (!has_bulk_data && kind != PACKET_GET && kind != PACKET_PUT_ACK)
        status = handle_eager(net, from, arrival);
    else if ((status = dispatch_refuse(bulk_handle(net, from, arrival), from->rank)) == UPL_OK)
        return UPL_OK;
    free(arrival);
    return status;
}

static bool is_remote_rank(const network *net, uint32_t rank)
{
    return rank < (uint32_t)upl_impl_job.ranks && map_is_remote(&net->job->map, rank);
}

static bool is_from_another_host(const network *net, const packet *arrival)
{
    return arrival->state != PACKET_GARBLED && is_remote_rank(net, arrival->header.source);
}

/* Those that need only the transport, and wait for no turn. */
static bool take_overtaking(network *net, packet *arrival)
{
    return UPL_IMPL_UNLIKELY(arrival->header.kind >= PACKET_PING) &&
           (keepalive_take(net, arrival) || directory_take(net, arrival));
}

static upl_status take_from(network *net, peer *from, packet *arrival)
{
    from->silence = 0;
    net->progress.is_unhurried = false;
    if (take_overtaking(net, arrival))
        return UPL_OK;
    if (arrival->state == PACKET_RECEIVED) /* it had its turn as PACKET_RENDEZVOUS */
        return handle(net, from, arrival);
    if (arrival->header.kind == PACKET_ABORT)
        cluster_end_quietly(net->job, (uint8_t)arrival->header.id);
    from->is_direct |= !arrival->is_relayed;
    reorder_buffer *order = arrival->header.kind == PACKET_BUNDLE ? &from->bundles : &from->packets;
    if (UPL_IMPL_LIKELY(reorder_passes(order, arrival)))
        return handle(net, from, arrival);
    upl_status status = dispatch_refuse(reorder_take(order, arrival), from->rank);
    if (status != UPL_OK)
        free(arrival);
    while (status == UPL_OK && (arrival = reorder_next(order)))
        status = handle(net, from, arrival);
    return status;
}

upl_status dispatch_packet(network *net, packet *arrival)
{
    if (arrival->request) {
        tagged_complete(net, arrival);
        return UPL_OK;
    }
    if (!is_from_another_host(net, arrival)) {
        free(arrival);
        return status_fail(UPL_ERR_ARGUMENT,
                           "a malformed message came from no rank of another host; "
                           "does anything else use this network?");
    }
    if (arrival->state == PACKET_BROKEN) {
        keepalive_report_broken(net, arrival);
        free(arrival);
        return UPL_OK;
    }
    return take_from(net, peer_of(&net->peers, (int)arrival->header.source), arrival);
}

static packet *next_arrival(network *net)
{
    packet *queued = packet_dequeue(&net->arrivals);
    return queued ? queued : transport_next(net->transport);
}

/* No handler is running, so if it is this batch's turn, all that precedes it has been done. */
size_t dispatch_in_place(void *context, const packet_header *header, const char *body, size_t size)
{
    const network *net = context;
    if (header->kind != PACKET_BATCH || !is_remote_rank(net, header->source))
        return 0;
    const peer *from = net->peers.by_rank[header->source];
    return from && header->number == from->packets.due
               ? record_handle_in_place(net, from->rank, body, size)
               : 0;
}

/* Packets join `arrivals` only here, so it is empty between calls. */
bool dispatch_arrivals(network *net)
{
    const bool is_relayed = routes_are_relayed(&net->routes);
    bool moved = transport_progress(net->transport, &(transport_reader){dispatch_in_place, net});
    moved |= is_relayed && relay_receive(net);
    for (packet *arrival; moved && (arrival = next_arrival(net));)
        if (dispatch_packet(net, arrival) != UPL_OK)
            status_end(1, upl_error_message()); /* no line of this rank's is to blame */
    moved |= card_progress(net, &net->card);
    return (is_relayed && relay_forward(net)) || moved;
}

void dispatch_pings(network *net)
{
    if (routes_are_relayed(&net->routes))
        relay_show_life(net);
    transport_progress(net->transport, NULL);
    for (packet *arrival; (arrival = transport_next(net->transport));)
        if (!is_from_another_host(net, arrival) || !take_overtaking(net, arrival))
            packet_enqueue(&net->arrivals, arrival);
}
