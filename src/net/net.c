/* Starting and stopping the network, and notes. */
#include "net/net.h"

#include "base/status.h"
#include "net/batch.h"
#include "net/health.h"
#include "net/inbox.h"
#include "net/lock.h"
#include "net/progress.h"
#include "net/standby.h"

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
    return progress_start(descriptor);
}

void net_stop(void)
{
    progress_stop();
    standby_stop();
    lock_close();
    wire_stop();
}

static uint64_t notes_sent; /* under the lock */

static void send_note(int rank, const void *note, size_t bytes, bool is_counted)
{
    packet *sent = packet_create(PACKET_NOTE, bytes);
    sent->header.id = is_counted;
    memcpy(sent->body, note, bytes);
    net_lock();
    notes_sent += is_counted;
    peer_send(peer_of(rank), sent);
    net_unlock();
}

void net_note(int rank, const void *note, size_t bytes)
{
    send_note(rank, note, bytes, true);
}

void net_aside(int rank, const void *note, size_t bytes)
{
    send_note(rank, note, bytes, false);
}

net_traffic net_traffic_so_far(void)
{
    net_lock();
    bool is_settled = net_test(net_latest());
    const net_traffic traffic = {notes_sent, inbox_notes_heard, is_settled};
    net_unlock();
    return traffic;
}
