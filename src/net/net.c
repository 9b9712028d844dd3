/* Starting and stopping the network, and notes. */
#include "net/net.h"

#include "base/status.h"
#include "net/batch.h"
#include "net/health.h"
#include "net/inbox.h"
#include "net/lock.h"
#include "net/progress.h"

#include <string.h>

upl_status net_start(const net_services *services)
{
    const void *address;
    size_t address_size;
    int descriptor;
    inbox_start(services);
    TRY(batches_start());
    TRY(wire_start(&address, &address_size, &descriptor));
    TRY(peers_start(address, address_size));
    TRY(health_start());
    return progress_start(descriptor, services->catch_up);
}

void net_stop(void)
{
    progress_stop();
    lock_close();
    wire_stop();
}

void net_note(int rank, const void *note, size_t bytes)
{
    packet *sent = packet_create(PACKET_NOTE, bytes);
    memcpy(sent->body, note, bytes);
    net_lock();
    peer_send(peer_of(rank), sent);
    net_unlock();
}
