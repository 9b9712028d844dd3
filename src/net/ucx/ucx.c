/* The wire, over UCX's active messages.
 *
 * Bulk data goes by their rendezvous, not by UCP's put and get. The owner then checks every range,
 * and Upland holds no registration, which a free would silently make stale.
 *
 * Nor is UCX let register the program's memory for a card. Its cache of registrations does not see
 * pages leave the segment, or every unmapping. Registering fails for read-only memory and for some
 * files, and counts against ulimit -l. So where there is a card, data is given as a generic
 * datatype, which UCX can only copy through its own buffers. */
#include "net/wire.h"

#include "base/numbers.h"
#include "base/status.h"
#include "net/ucx/worker.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_ID };

/* UCX copies so few bytes anyway, and sends them sooner if it knows that they are contiguous. */
enum { LARGEST_INLINE = 256 };

struct wire_link {
    struct wire_link *next;
    ucp_ep_h endpoint;
    int rank;
};

static ucx_worker worker;
static ucp_address_t *own_address;
static ucp_datatype_t copied_bytes;
static wire_link *links;
static size_t unfinished; /* sends, and offers that have come but not landed */
static packet *arrivals, **arrivals_end = &arrivals;

/* The datatype `copied_bytes`. One element is a packet, and stands for the bytes at its `data`. */

static void *start_packing(void *unused, const void *element, size_t count)
{
    (void)unused, (void)count;
    return (void *)(uintptr_t)element;
}

static void *start_unpacking(void *unused, void *element, size_t count)
{
    return start_packing(unused, element, count);
}

static size_t packed_size(void *element)
{
    return ((const packet *)element)->size;
}

static size_t pack(void *element, size_t offset, void *to, size_t room)
{
    const packet *from = element;
    size_t bytes = smaller(room, from->size - offset);
    memcpy(to, from->data + offset, bytes);
    return bytes;
}

static ucs_status_t unpack(void *element, size_t offset, const void *from, size_t bytes)
{
    const packet *to = element;
    if (offset > to->size || bytes > to->size - offset)
        return UCS_ERR_MESSAGE_TRUNCATED;
    memcpy(to->data + offset, from, bytes);
    return UCS_OK;
}

static void finish_packing(void *element)
{
    (void)element;
}

/* A packet's data, as UCX takes it. */
typedef struct buffer {
    void *start;
    size_t count;
    ucp_datatype_t type;
} buffer;

static buffer buffer_of(packet *carrier, bool is_bulk)
{
    if (worker.may_pin && (is_bulk || carrier->size > LARGEST_INLINE))
        return (buffer){carrier, 1, copied_bytes};
    return (buffer){carrier->data, carrier->size, ucp_dt_make_contig(1)};
}

/* Arrivals */

static void deliver(packet *arrival, packet_state state)
{
    arrival->state = state;
    arrival->next = NULL;
    *arrivals_end = arrival;
    arrivals_end = &arrival->next;
}

/* Copying aligns the body, and lets its handler run outside UCX. */
static ucs_status_t on_message(void *unused, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *facts)
{
    (void)unused;
    bool is_offer = facts->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    if (header_size != sizeof(packet_header) || (!is_offer && size > PACKET_LARGEST)) {
        deliver(packet_create(PACKET_NOTE, 0), PACKET_GARBLED);
        return UCS_OK;
    }
    packet *arrival = packet_create(PACKET_NOTE, is_offer ? 0 : size);
    memcpy(&arrival->header, header, header_size);
    arrival->size = size;
    unfinished += is_offer;
    if (is_offer)
        arrival->offer = data;
    else if (size > 0)
        memcpy(arrival->body, data, size);
    deliver(arrival, is_offer ? PACKET_OFFERED : PACKET_WHOLE);
    return is_offer ? UCS_INPROGRESS : UCS_OK;
}

static bool is_lost_peer(ucs_status_t status)
{
    return UCS_IS_LINK_ERROR(status) || UCS_IS_ENDPOINT_ERROR(status) ||
           status == UCS_ERR_CONNECTION_RESET || status == UCS_ERR_NOT_CONNECTED ||
           status == UCS_ERR_UNREACHABLE || status == UCS_ERR_CANCELED;
}

static void report_broken(int rank, wire_link *link, ucs_status_t status)
{
    const char *cause =
        is_lost_peer(status) ? "it has ended, or its host cannot be reached" : ucx_cause(status);
    packet *report = packet_create(PACKET_NOTE, strlen(cause) + 1);
    memcpy(report->body, cause, report->size);
    report->header.source = (uint32_t)rank;
    report->link = link;
    deliver(report, PACKET_BROKEN);
}

static void on_broken_link(void *context, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    wire_link *link = context;
    report_broken(link->rank, link, status);
}

static void land(packet *offered, ucs_status_t status)
{
    unfinished--;
    if (status == UCS_OK) {
        deliver(offered, PACKET_LANDED);
    } else {
        report_broken((int)offered->header.source, NULL, status);
        free(offered);
    }
}

static void on_landing(void *request, ucs_status_t status, size_t size, void *offered)
{
    (void)size;
    land(offered, status);
    ucx.ucp_request_free(request);
}

void wire_accept(packet *offered, void *into)
{
    CALLING_UCX();
    offered->data = into;
    buffer room = buffer_of(offered, true);
    const ucp_request_param_t how = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                     UCP_OP_ATTR_FIELD_USER_DATA |
                                                     UCP_OP_ATTR_FIELD_DATATYPE,
                                     .datatype = room.type,
                                     .cb.recv_am = on_landing,
                                     .user_data = offered};
    ucs_status_ptr_t request =
        ucx.ucp_am_recv_data_nbx(worker.handle, offered->offer, room.start, room.count, &how);
    if (!UCS_PTR_IS_PTR(request))
        land(offered, UCS_PTR_STATUS(request));
}

bool wire_poll(void)
{
    if (ucx_is_unusable)
        return false;
    CALLING_UCX();
    bool moved = ucx.ucp_worker_progress(worker.handle) > 0;
    ucx_check_log();
    return moved || arrivals;
}

packet *wire_next(void)
{
    packet *first = arrivals;
    if (first && !(arrivals = first->next))
        arrivals_end = &arrivals;
    return first;
}

bool wire_arm(void)
{
    CALLING_UCX();
    return !arrivals && ucx.ucp_worker_arm(worker.handle) == UCS_OK;
}

/* Sending */

static void finish_sending(packet *sent, ucs_status_t status)
{
    unfinished--;
    if (status != UCS_OK)
        report_broken(sent->link->rank, sent->link, status);
    free(sent);
}

static void on_sent(void *request, ucs_status_t status, void *sent)
{
    finish_sending(sent, status);
    ucx.ucp_request_free(request);
}

static void send_message(wire_link *link, packet *sent, bool is_offer)
{
    if (ucx_is_unusable) {
        free(sent);
        return;
    }
    CALLING_UCX();
    buffer data = buffer_of(sent, is_offer);
    const ucp_request_param_t how = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS |
                        (data.type == copied_bytes ? UCP_OP_ATTR_FIELD_DATATYPE : 0),
        .flags = is_offer ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER,
        .datatype = data.type,
        .cb.send = on_sent,
        .user_data = sent};
    sent->link = link;
    unfinished++;
    ucs_status_ptr_t request =
        ucx.ucp_am_send_nbx(link->endpoint, MESSAGE_ID, &sent->header, sizeof sent->header,
                            data.start, data.count, &how);
    if (!UCS_PTR_IS_PTR(request))
        finish_sending(sent, UCS_PTR_STATUS(request));
}

void wire_send(wire_link *link, packet *sent)
{
    sent->data = (char *)sent->body;
    send_message(link, sent, false);
}

void wire_offer(wire_link *link, packet *sent, const void *data, size_t bytes)
{
    sent->data = (char *)(uintptr_t)data;
    sent->size = bytes;
    send_message(link, sent, true);
}

/* Without PEER, an operation on a dead rank never ends. */
upl_status wire_connect(int rank, const void *address, wire_link **link)
{
    CALLING_UCX();
    wire_link *made = malloc(sizeof *made);
    if (!made)
        return status_fail(UPL_ERR_MEMORY, "no memory for a connection to rank %d", rank);
    *made = (wire_link){.next = links, .rank = rank};
    links = made;
    const ucp_ep_params_t wanted = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                  UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                                  UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                    .address = address,
                                    .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                                    .err_handler = {on_broken_link, made}};
    TRY(ucx_check("reach another host",
                  ucx.ucp_ep_create(worker.handle, &wanted, &made->endpoint)));
    *link = made;
    return UPL_OK;
}

/* Starting and stopping */

upl_status wire_start(const void **address, size_t *address_size, int *descriptor)
{
    static const ucp_generic_dt_ops_t copying = {start_packing, start_unpacking, packed_size,
                                                 pack,          unpack,          finish_packing};
    static const ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                                 UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                                                                 UCP_AM_HANDLER_PARAM_FIELD_CB,
                                                   .id = MESSAGE_ID,
                                                   .flags = UCP_AM_FLAG_WHOLE_MSG,
                                                   .cb = on_message};
    CALLING_UCX();
    TRY(ucx_worker_start(&worker));
    TRY(ucx_check("make a datatype", ucx.ucp_dt_create_generic(&copying, NULL, &copied_bytes)));
    TRY(ucx_check("take a handler", ucx.ucp_worker_set_am_recv_handler(worker.handle, &handler)));
    TRY(ucx_check("give a descriptor", ucx.ucp_worker_get_efd(worker.handle, descriptor)));
    TRY(ucx_check("give an address",
                  ucx.ucp_worker_get_address(worker.handle, &own_address, address_size)));
    ucx_watch_log(worker.handle);
    *address = own_address;
    return UPL_OK;
}

/* UCX's exit handler races with its thread unless the worker is destroyed. But destroying that in
 * the middle of a transfer, which another thread may have begun, fails an assertion. */
void wire_stop(void)
{
    CALLING_UCX();
    ucx_watch_log(NULL);
    if (unfinished > 0)
        return;
    ucx.ucp_worker_release_address(worker.handle, own_address);
    ucx.ucp_worker_destroy(worker.handle);
    ucx.ucp_dt_destroy(copied_bytes);
    ucx.ucp_cleanup(worker.context);
    for (wire_link *link; (link = links); free(link))
        links = link->next;
}
