#include "net/peer.h"

#include "base/cancel.h"
#include "base/status.h"
#include "net/network.h"

#include <inttypes.h>
#include <stdlib.h>

#define ADDRESS_KEY "upland.address"

/* Far more than a sender's limits let it have under way. */
enum { MOST_EARLY = 1 << 14 };

upl_status peers_start(network *net, const void *address, size_t address_size)
{
    peer **tables = calloc(2 * (size_t)upl_impl_job.ranks, sizeof(peer *));
    if (!tables)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a table of the ranks");
    net->peers = (peer_table){tables, tables + upl_impl_job.ranks, NULL, net};
    return launcher_exchange(&net->job->launcher, ADDRESS_KEY, address, address_size);
}

static upl_status connect_to(network *net, int rank, endpoint **made)
{
    DEFER_CANCELLATION();
    void *address = NULL;
    TRY(launcher_look_up(&net->job->launcher, rank, ADDRESS_KEY, &address, &(size_t){0}));
    upl_status status = transport_connect(net->transport, rank, address, made);
    free(address);
    return status;
}

peer *peer_connect(peer_table *peers, int rank)
{
    peer *made = calloc(1, sizeof *made);
    if (!made)
        fatal("no memory for a connection to rank %d", rank);
    upl_check(connect_to(peers->net, rank, &made->endpoint));
    made->rank = rank;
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

packet *peer_send_and_reclaim(peer *to, packet *sent)
{
    return transport_send(to->endpoint, numbered(to, sent));
}

void peer_send(peer *to, packet *sent)
{
    free(peer_send_and_reclaim(to, sent));
}

void peer_send_rendezvous(peer *to, packet *sent, const void *data, size_t bytes)
{
    transport_send_rendezvous(to->endpoint, numbered(to, sent), data, bytes);
}

void peer_send_keepalive(network *net, peer *to, packet_kind kind, bool on_spare)
{
    if (on_spare && !to->spare && connect_to(net, to->rank, &to->spare) != UPL_OK)
        return;
    packet *sent = packet_create(kind, 0);
    sent->header.source = (uint32_t)upl_impl_job.rank;
    sent->header.id = on_spare;
    free(transport_send(on_spare ? to->spare : to->endpoint, sent));
}

upl_status peer_take(peer *from, packet *arrival)
{
    uint64_t number = arrival->header.number;
    packet **place = &from->early;
    while (*place && (*place)->header.number < number)
        place = &(*place)->next;
    if (number - from->received >= MOST_EARLY || (*place && (*place)->header.number == number))
        return status_fail(UPL_ERR_ARGUMENT, "its number is %" PRIu64 ", where %" PRIu64 " is due",
                           number, from->received);
    arrival->next = *place;
    *place = arrival;
    return UPL_OK;
}

packet *peer_next(peer *from)
{
    packet *first = from->early;
    if (!first || first->header.number != from->received)
        return NULL;
    from->early = first->next;
    from->received++;
    return first;
}
