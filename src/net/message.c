#include "net/message.h"

#include "base/status.h"
#include "net/network.h"

#include <assert.h>
#include <string.h>

static_assert((size_t)NET_LARGEST_MESSAGE <= PACKET_LARGEST, "a message is one packet");

static packet *create(message_kind kind, size_t bytes)
{
    assert(bytes <= NET_LARGEST_MESSAGE);
    packet *made = packet_create(PACKET_MESSAGE, bytes);
    made->header.handler = (uint16_t)kind;
    return made;
}

static void send(network *net, int rank, packet *message, bool is_counted)
{
    message->header.id = is_counted;
    net_lock(net);
    net->message.sent += is_counted;
    peer_send(peer_of(&net->peers, rank), message);
    net_unlock(net);
}

void net_send(network *net, int rank, message_kind kind, const void *data, size_t bytes)
{
    net_send_gather(net, rank, kind, data, bytes, NULL, 0);
}

void net_send_gather(network *net, int rank, message_kind kind, const void *header,
                     size_t header_bytes, const void *payload, size_t payload_bytes)
{
    packet *message = create(kind, header_bytes + payload_bytes);
    if (header_bytes > 0)
        memcpy(message->body, header, header_bytes);
    if (payload_bytes > 0)
        memcpy((char *)message->body + header_bytes, payload, payload_bytes);
    send(net, rank, message, true);
}

void *net_open_message(message_kind kind, size_t bytes)
{
    return create(kind, bytes)->body;
}

void net_send_towards(network *net, int rank, void *opened)
{
    send(net, route_next_hop(&net->routes, rank),
         (packet *)((char *)opened - offsetof(packet, body)), true);
}

void net_send_uncounted(network *net, int rank, message_kind kind, const void *data, size_t bytes)
{
    packet *message = create(kind, bytes);
    memcpy(message->body, data, bytes);
    send(net, rank, message, false);
}

upl_status net_refuse(const net_message *message, const char *what)
{
    return dispatch_refuse(status_fail(UPL_ERR_ARGUMENT, "it is a malformed %s", what),
                           message->source);
}

upl_status message_handle(network *net, const packet *arrival)
{
    const net_message message = {(int)arrival->header.source, arrival->body, arrival->size};
    unsigned kind = arrival->header.handler;
    if (kind >= MESSAGE_KINDS || !net->handlers.messages[kind].handle)
        return net_refuse(&message, "message, of an unknown kind; do all ranks run one program?");
    net->message.handled += arrival->header.id != 0;
    const message_handler *handler = &net->handlers.messages[kind];
    return handler->handle(handler->context, &message);
}

net_counts net_count(network *net)
{
    const bool is_idle = sources_are_idle(&net->sources);
    net_lock(net);
    bool is_complete = net_test(net, net_latest(net)); /* it may handle messages */
    const net_counts counts = {net->message.sent, net->message.handled, is_idle && is_complete};
    net_unlock(net);
    return counts;
}
