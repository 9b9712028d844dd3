#include "net/peer.h"

#include "base/settings.h"
#include "base/status.h"
#include "net/network.h"

#include <inttypes.h>
#include <stdlib.h>

/* Far more than a sender's limits let it have under way. */
enum { MOST_EARLY = 1 << 14 };

/* A smaller packet that is not urgent joins a bundle, even if its peer is direct. */
enum { WORTH_SENDING_ALONE = 16 * 1024 };

upl_status peers_start(network *net)
{
    peer **tables = calloc(2 * (size_t)upl_impl_job.ranks, sizeof(peer *));
    if (!tables)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a table of the ranks");
    net->peers = (peer_table){tables, tables + upl_impl_job.ranks, .net = net};
    TRY(setting_read(SETTING_DIRECT_CONNECTIONS, &net->peers.may_invite));
    net->peers.may_accept = net->peers.may_invite;
    return UPL_OK;
}

peer *peer_add(peer_table *peers, int rank)
{
    peer *made = calloc(1, sizeof *made);
    if (!made)
        fatal("no memory for a connection to rank %d", rank);
    made->net = peers->net;
    made->rank = rank;
    const route_table *routes = &peers->net->routes;
    made->is_direct = route_is_direct(routes, rank);
    made->channel = routes_are_relayed(routes) ? route_channel_to(routes, rank) : 0;
    made->next = peers->first;
    return peers->first = peers->by_rank[rank] = made;
}

peer *peer_find_next_hop(peer_table *peers, int rank)
{
    return peers->next_hops[rank] = peer_of(peers, route_next_hop(&peers->net->routes, rank));
}

static packet *numbered(peer *to, packet *sent)
{
    sent->header.source = (uint32_t)upl_impl_job.rank;
    sent->header.number = to->sent++;
    return sent;
}

/* What it sent before by a channel must not keep it waiting. */
static packet *numbered_for_connection(peer *to, packet *sent)
{
    if (UPL_IMPL_UNLIKELY(relay_holds_packets(&to->net->relay)))
        relay_flush_channel(to);
    return numbered(to, sent);
}

packet *peer_send_and_reclaim(peer *to, packet *sent, bool is_urgent)
{
    const bool may_bundle =
        !is_urgent && sent->size < WORTH_SENDING_ALONE && routes_are_relayed(&to->net->routes);
    return to->is_direct && !may_bundle ? connection_send(to, numbered_for_connection(to, sent))
                                        : relay_send(to, numbered(to, sent), is_urgent);
}

void peer_send(peer *to, packet *sent)
{
    free(peer_send_and_reclaim(to, sent, true));
}

void peer_send_rendezvous(peer *to, packet *sent, const void *data, size_t bytes)
{
    if (to->is_direct)
        connection_send_rendezvous(to, numbered_for_connection(to, sent), data, bytes);
    else
        pull_offer(to, sent, data, bytes);
}

void peer_receive(network *net, packet *rendezvous, void *into)
{
    if (rendezvous->is_relayed)
        pull_begin(net, rendezvous, into);
    else
        transport_receive(net->transport, rendezvous, into);
}

void peer_send_bundle(peer *relay, packet *bundle)
{
    bundle->header.source = (uint32_t)upl_impl_job.rank;
    bundle->header.number = relay->bundles_sent++;
    free(connection_send(relay, bundle));
}

/* A PACKET_INVITATION's `id`. The acceptance comes directly, and so makes the inviter direct. */
typedef enum invitation_step {
    INVITATION_ASKS,
    INVITATION_ACCEPTS,
    INVITATION_REFUSES
} invitation_step;

static void send_invitation(peer *to, invitation_step step)
{
    packet *sent = packet_create(PACKET_INVITATION, 0);
    sent->header.id = step;
    free(peer_send_and_reclaim(to, sent, true));
}

/* Its address goes first, which spares the peer a look-up. */
void peer_invite(peer *to)
{
    peer_table *peers = &to->net->peers;
    if (to->is_direct || to->is_invited || peers->may_invite == 0)
        return;
    to->is_invited = true;
    peers->may_invite--;
    packet *introduction = directory_introduction(to->net);
    if (introduction)
        free(relay_send(to, introduction, true));
    send_invitation(to, INVITATION_ASKS);
}

upl_status peer_take_invitation(peer *from, const packet *arrival)
{
    peer_table *peers = &from->net->peers;
    const uint64_t step = arrival->header.id;
    if (step != INVITATION_ASKS && (!from->is_invited || step > INVITATION_REFUSES))
        return status_fail(UPL_ERR_ARGUMENT, "it answers no invitation");
    peers->may_invite += step == INVITATION_REFUSES;
    if (step != INVITATION_ASKS)
        return UPL_OK;
    if (!from->is_direct && peers->may_accept > 0) {
        peers->may_accept--;
        from->is_direct = true;
    }
    send_invitation(from, from->is_direct ? INVITATION_ACCEPTS : INVITATION_REFUSES);
    return UPL_OK;
}

void peer_send_keepalive(peer *to, packet_kind kind, bool on_spare)
{
    packet *sent = packet_create(kind, 0);
    sent->header.source = (uint32_t)upl_impl_job.rank;
    sent->header.id = on_spare;
    if (on_spare)
        connection_send_on_spare(to, sent);
    else
        free(connection_send(to, sent));
}

upl_status reorder_take(reorder_buffer *buffer, packet *arrival)
{
    uint64_t number = arrival->header.number;
    packet **place = &buffer->early;
    while (*place && (*place)->header.number < number)
        place = &(*place)->next;
    if (number - buffer->due >= MOST_EARLY || (*place && (*place)->header.number == number))
        return status_fail(UPL_ERR_ARGUMENT, "its number is %" PRIu64 ", where %" PRIu64 " is due",
                           number, buffer->due);
    arrival->next = *place;
    *place = arrival;
    return UPL_OK;
}

packet *reorder_next(reorder_buffer *buffer)
{
    packet *first = buffer->early;
    if (!first || first->header.number != buffer->due)
        return NULL;
    buffer->early = first->next;
    buffer->due++;
    return first;
}
