#include "net/peer.h"

#include "base/status.h"
#include "job/pmix.h"

#include <upland/job.h>

#include <inttypes.h>
#include <stdlib.h>

#define ADDRESS_KEY "upland.address"

/* Far more than a sender's limits let it have under way. */
enum { MOST_EARLY = 1 << 14 };

peer **peers_by_rank;
peer *peers;

upl_status peers_start(const void *address, size_t address_size)
{
    peers_by_rank = calloc((size_t)upl_impl_job.ranks, sizeof(peer *));
    if (!peers_by_rank)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a table of the ranks");
    return pmix_exchange(ADDRESS_KEY, address, address_size);
}

peer *peer_connect(int rank)
{
    peer *made = calloc(1, sizeof *made);
    if (!made)
        fatal("no memory for a connection to rank %d", rank);
    void *address = NULL;
    upl_check(pmix_look_up(rank, ADDRESS_KEY, &address, &(size_t){0}));
    upl_check(wire_connect(rank, address, &made->link));
    free(address);
    made->rank = rank;
    made->next = peers;
    return peers = peers_by_rank[rank] = made;
}

static packet *stamp(peer *to, packet *sent)
{
    sent->header.source = (uint32_t)upl_impl_job.rank;
    sent->header.number = to->sent++;
    return sent;
}

void peer_send(peer *to, packet *sent)
{
    wire_send(to->link, stamp(to, sent));
}

void peer_offer(peer *to, packet *sent, const void *data, size_t bytes)
{
    wire_offer(to->link, stamp(to, sent), data, bytes);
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
