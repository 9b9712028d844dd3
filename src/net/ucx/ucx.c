/* The wire, over UCX's active messages.
 *
 * Bulk data goes by their rendezvous, not by UCP's put and get. The owner then checks every range,
 * and no registration of the heap outlives a transfer, which a free would silently make stale. */
#include "net/wire.h"

#include "base/library.h"
#include "base/status.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

/* clang-format off */
#define FUNCTIONS(X)                        \
    X(ucp_am_recv_data_nbx)                 \
    X(ucp_am_send_nbx)                      \
    X(ucp_cleanup)                          \
    X(ucp_ep_create)                        \
    X(ucp_init_version)                     \
    X(ucp_request_free)                     \
    X(ucp_worker_arm)                       \
    X(ucp_worker_create)                    \
    X(ucp_worker_destroy)                   \
    X(ucp_worker_get_address)               \
    X(ucp_worker_get_efd)                   \
    X(ucp_worker_progress)                  \
    X(ucp_worker_release_address)           \
    X(ucp_worker_set_am_recv_handler)       \
    X(ucs_status_string)
/* clang-format on */

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} imported;

enum { MESSAGE_ID };

static ucp_context_h context;
static ucp_worker_h worker;
static ucp_address_t *own_address;
static size_t unfinished; /* sends, and offers that have come but not landed */
static packet *arrivals, **arrivals_end = &arrivals;

/* UCX would otherwise take over signals and patch mmap. Over TCP, small segments are slow, and its
 * other kinds of rendezvous copy. A user's own settings win. */
static const char *const defaults[][2] = {
    {"UCX_ERROR_SIGNALS", ""},         {"UCX_DEBUG_SIGNO", "0"},         {"UCX_MEM_EVENTS", "n"},
    {"UCX_TCP_TX_SEG_SIZE", "256k"},   {"UCX_TCP_RX_SEG_SIZE", "256k"},  {"UCX_LOG_LEVEL", "fatal"},
    {"UCX_WARN_UNUSED_ENV_VARS", "n"}, {"UCX_RNDV_SCHEME", "put_zcopy"}, {NULL, NULL}};

static upl_status check(const char *what, ucs_status_t status)
{
    if (status == UCS_OK)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "UCX cannot %s: %s; UCX_LOG_LEVEL=info says more, and "
                       "UCX_NET_DEVICES chooses the interfaces",
                       what, imported.ucs_status_string(status));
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

static void on_broken_link(void *rank, ucp_ep_h link, ucs_status_t status)
{
    (void)link, (void)status;
    packet *report = packet_create(PACKET_NOTE, 0);
    report->header.source = (uint32_t)(uintptr_t)rank;
    deliver(report, PACKET_BROKEN);
}

static void land(packet *offered, bool is_whole)
{
    unfinished--;
    deliver(offered, is_whole ? PACKET_LANDED : PACKET_BROKEN);
}

static void on_landing(void *request, ucs_status_t status, size_t size, void *offered)
{
    (void)size;
    land(offered, status == UCS_OK);
    imported.ucp_request_free(request);
}

void wire_accept(packet *offered, void *into)
{
    const ucp_request_param_t how = {.op_attr_mask =
                                         UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                     .cb.recv_am = on_landing,
                                     .user_data = offered};
    ucs_status_ptr_t request =
        imported.ucp_am_recv_data_nbx(worker, offered->offer, into, offered->size, &how);
    if (!UCS_PTR_IS_PTR(request))
        land(offered, !request);
}

bool wire_poll(void)
{
    return imported.ucp_worker_progress(worker) > 0 || arrivals;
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
    return !arrivals && imported.ucp_worker_arm(worker) == UCS_OK;
}

/* Sending. A failure needs no report here: on_broken_link gives one. */

static void on_sent(void *request, ucs_status_t status, void *sent)
{
    (void)status;
    unfinished--;
    free(sent);
    imported.ucp_request_free(request);
}

static void send_message(wire_link *link, packet *sent, const void *data, size_t bytes,
                         uint32_t flags)
{
    const ucp_request_param_t how = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                     UCP_OP_ATTR_FIELD_USER_DATA |
                                                     UCP_OP_ATTR_FIELD_FLAGS,
                                     .flags = flags,
                                     .cb.send = on_sent,
                                     .user_data = sent};
    ucs_status_ptr_t request = imported.ucp_am_send_nbx((ucp_ep_h)link, MESSAGE_ID, &sent->header,
                                                        sizeof sent->header, data, bytes, &how);
    if (UCS_PTR_IS_PTR(request))
        unfinished++;
    else
        free(sent);
}

void wire_send(wire_link *link, packet *sent)
{
    send_message(link, sent, sent->body, sent->size, UCP_AM_SEND_FLAG_EAGER);
}

void wire_offer(wire_link *link, packet *sent, const void *data, size_t bytes)
{
    send_message(link, sent, data, bytes, UCP_AM_SEND_FLAG_RNDV);
}

/* Without PEER, an operation on a dead rank never ends. */
upl_status wire_connect(int rank, const void *address, wire_link **link)
{
    const ucp_ep_params_t wanted = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                  UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                                  UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                    .address = address,
                                    .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                                    .err_handler = {on_broken_link, (void *)(uintptr_t)rank}};
    ucp_ep_h made = NULL;
    TRY(check("reach another host", imported.ucp_ep_create(worker, &wanted, &made)));
    *link = (wire_link *)made;
    return UPL_OK;
}

/* Starting and stopping */

/* As it loads, UCX replaces the thread's signal stack. */
static upl_status load(void)
{
    static const library_import imports[] = {FUNCTIONS(LIBRARY_IMPORT){0}};
    stack_t callers;
    bool is_saved = sigaltstack(NULL, &callers) == 0;
    upl_status status = library_load("libucp.so.0", "UCX (Debian's libucx0)", imports);
    if (is_saved)
        sigaltstack(&callers, NULL);
    return status;
}

upl_status wire_start(const void **address, size_t *address_size, int *descriptor)
{
    for (size_t i = 0; defaults[i][0]; i++)
        if (setenv(defaults[i][0], defaults[i][1], 0) != 0)
            return status_fail(UPL_ERR_MEMORY, "upl_init: no memory to set %s", defaults[i][0]);
    TRY(load());

    const ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                   .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    TRY(check("start",
              imported.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &features, NULL, &context)));
    const ucp_worker_params_t serialised = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                            .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    TRY(check("make a worker", imported.ucp_worker_create(context, &serialised, &worker)));
    const ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                          UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                                                          UCP_AM_HANDLER_PARAM_FIELD_CB,
                                            .id = MESSAGE_ID,
                                            .flags = UCP_AM_FLAG_WHOLE_MSG,
                                            .cb = on_message};
    TRY(check("take a handler", imported.ucp_worker_set_am_recv_handler(worker, &handler)));
    TRY(check("give a descriptor", imported.ucp_worker_get_efd(worker, descriptor)));
    TRY(check("give an address",
              imported.ucp_worker_get_address(worker, &own_address, address_size)));
    *address = own_address;
    return UPL_OK;
}

/* UCX's exit handler races with its thread unless the worker is destroyed. But destroying that in
 * the middle of a transfer, which another thread may have begun, fails an assertion. */
void wire_stop(void)
{
    if (unfinished > 0)
        return;
    imported.ucp_worker_release_address(worker, own_address);
    imported.ucp_worker_destroy(worker);
    imported.ucp_cleanup(context);
}
