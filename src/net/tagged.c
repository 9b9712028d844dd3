/* A tagged packet's header has the tag in `id` and `offset`, and the immediate word in `bytes`.
 *
 * For net_count, the packet is a message. A rendezvous that has been matched is two more until its
 * two ends are complete, so a long one is not taken for a deadlock; one that has not is none. */
#include "net/tagged.h"

#include "net/network.h"

#include <stdlib.h>
#include <string.h>

static size_t bucket_of(int rank, net_tag tag)
{
    return (uint64_t)hash_word(tag.high + tag.low + ((uint64_t)rank << 24)) * TAGGED_BUCKETS >> 32;
}

static bool matches(const net_tagged *receive, const packet *arrival)
{
    const packet_header *header = &arrival->header;
    return (int)header->source == receive->rank && header->id == receive->tag.high &&
           header->offset == receive->tag.low;
}

static lock_event event_of(const net_tagged *request)
{
    return (lock_event){request, 0};
}

/* The request may be gone as soon as it is done. */
static void finish(network *net, net_tagged *request)
{
    request->is_done = true;
    lock_signal(net, event_of(request));
}

void net_tagged_send(network *net, net_tagged *request, const void *from)
{
    const bool is_eager = request->bytes <= NET_TAGGED_EAGER;
    packet *sent =
        packet_create(is_eager ? PACKET_TAGGED : PACKET_TAGGED_BULK, is_eager ? request->bytes : 0);
    sent->header.id = request->tag.high;
    sent->header.offset = request->tag.low;
    sent->header.bytes = request->immediate;
    sent->request = is_eager ? NULL : request;
    if (sent->size > 0)
        memcpy(sent->body, from, sent->size);
    request->is_bulk = !is_eager;
    atomic_init(&request->is_done, is_eager);
    net_lock(net);
    net->message.sent++;
    peer *to = peer_of(&net->peers, request->rank);
    if (is_eager) {
        peer_send(to, sent);
    } else {
        peer_invite(to);
        peer_send_rendezvous(to, sent, from, request->bytes);
    }
    net_unlock(net);
}

static void deliver(network *net, net_tagged *receive, packet *arrival)
{
    const bool fits = arrival->size == receive->bytes;
    receive->bytes = arrival->size;
    receive->immediate = arrival->header.bytes;
    if (fits && arrival->state == PACKET_RENDEZVOUS) {
        net->message.sent += 2;
        arrival->request = receive;
        peer_receive(net, arrival, receive->to);
        return;
    }
    if (fits && arrival->size > 0)
        memcpy(receive->to, arrival->body, arrival->size);
    free(arrival);
    finish(net, receive);
}

void net_tagged_receive(network *net, net_tagged *request, void *to)
{
    const size_t bucket = bucket_of(request->rank, request->tag);
    request->to = to;
    request->next = NULL;
    request->is_bulk = request->bytes > NET_TAGGED_EAGER;
    atomic_init(&request->is_done, false);
    net_lock(net);
    packet **early = &net->tagged.unexpected[bucket];
    while (*early && !matches(request, *early))
        early = &(*early)->next;
    if (*early) {
        packet *arrival = *early;
        *early = arrival->next;
        deliver(net, request, arrival);
    } else {
        net_tagged **end = &net->tagged.expected[bucket];
        while (*end)
            end = &(*end)->next;
        *end = request;
    }
    net_unlock(net);
}

upl_status tagged_handle(network *net, packet *arrival)
{
    const packet_header *header = &arrival->header;
    const size_t bucket = bucket_of((int)header->source, (net_tag){header->id, header->offset});
    net->message.handled++;
    net_tagged **waiting = &net->tagged.expected[bucket];
    while (*waiting && !matches(*waiting, arrival))
        waiting = &(*waiting)->next;
    if (*waiting) {
        net_tagged *receive = *waiting;
        *waiting = receive->next;
        deliver(net, receive, arrival);
    } else {
        packet **end = &net->tagged.unexpected[bucket];
        while (*end)
            end = &(*end)->next;
        arrival->next = NULL;
        *end = arrival;
    }
    return UPL_OK;
}

void tagged_complete(network *net, packet *carrier)
{
    net->message.handled++;
    finish(net, carrier->request);
    free(carrier);
}

static bool is_done(void *request)
{
    return ((const net_tagged *)request)->is_done;
}

/* A rendezvous has pauses, while its other end copies. Handing over to the progress thread in each
 * would set the two threads competing for a core. */
void net_tagged_await(network *net, net_tagged *request)
{
    if (request->is_bulk && progress_sleep_until(net, is_done, request))
        return;
    lock_await_as_declared(net, event_of(request), is_done, request);
}
