/* Bare UCX, polling, with no lock and no thread: "fetch-add" is one active message and its reply,
 * and bulk transfers are UCP's put and get. MPI only introduces the two ranks and checks results.
 */
#include "atomics/works.h"

#include <err.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

enum { REQUEST, REPLY };

static ucp_worker_h worker;
static ucp_ep_h partner;
static ucp_rkey_h key;
static uint64_t word, their_part, reply;
static bool has_reply;

static void check(ucs_status_t status)
{
    if (status != UCS_OK)
        errx(1, "UCX: %s", ucs_status_string(status));
}

static void finish(ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request)) {
        check(UCS_PTR_STATUS(request));
        return;
    }
    while (ucp_request_check_status(request) == UCS_INPROGRESS)
        ucp_worker_progress(worker);
    check(ucp_request_check_status(request));
    ucp_request_free(request);
}

static const ucp_request_param_t plain = {0};

static ucs_status_t on_request(void *unused, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *facts)
{
    (void)unused, (void)header, (void)header_size, (void)facts;
    uint64_t amount = 0;
    memcpy(&amount, data, size);
    reply = word;
    word += amount;
    ucs_status_ptr_t request =
        ucp_am_send_nbx(partner, REPLY, NULL, 0, &reply, sizeof reply, &plain);
    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
    return UCS_OK;
}

static ucs_status_t on_reply(void *unused, const void *header, size_t header_size, void *data,
                             size_t size, const ucp_am_recv_param_t *facts)
{
    (void)unused, (void)header, (void)header_size, (void)facts;
    memcpy(&reply, data, size);
    has_reply = true;
    return UCS_OK;
}

static uint64_t fetch_add(uint64_t n)
{
    const uint64_t one = 1;
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++) {
        has_reply = false;
        finish(ucp_am_send_nbx(partner, REQUEST, NULL, 0, &one, sizeof one, &plain));
        while (!has_reply)
            ucp_worker_progress(worker);
        sum += reply;
    }
    return sum;
}

static void bulk_put(const void *from)
{
    finish(ucp_put_nbx(partner, from, BULK_SIZE, their_part, key, &plain));
    finish(ucp_ep_flush_nbx(partner, &plain));
}

static void bulk_get(void *to)
{
    finish(ucp_get_nbx(partner, to, BULK_SIZE, their_part, key, &plain));
}

/* It seldom looks at MPI, so that serving is as fast as it can be. */
static void settle(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
        for (int i = 0; i < 1000; i++)
            ucp_worker_progress(worker);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
}

static uint64_t sum_over_ranks(uint64_t x)
{
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return x;
}

/* Returns the other rank's, until the next call. */
static const void *swap(int rank, const void *mine, size_t size)
{
    static uint64_t theirs[1024];
    MPI_Sendrecv(mine, (int)size, MPI_BYTE, !rank, 0, theirs, sizeof theirs, MPI_BYTE, !rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return theirs;
}

static void set_handler(unsigned id, ucp_am_recv_callback_t handler)
{
    check(ucp_worker_set_am_recv_handler(
        worker, &(ucp_am_handler_param_t){.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                        UCP_AM_HANDLER_PARAM_FIELD_CB,
                                          .id = id,
                                          .cb = handler}));
}

static void connect_ranks(int rank, void *part)
{
    ucp_context_h context;
    ucp_address_t *address;
    size_t size;
    check(ucp_init(&(ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES,
                                   .features = UCP_FEATURE_AM | UCP_FEATURE_RMA},
                   NULL, &context));
    check(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker));
    set_handler(REQUEST, on_request);
    set_handler(REPLY, on_reply);
    check(ucp_worker_get_address(worker, &address, &size));
    check(ucp_ep_create(worker,
                        &(ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                           .address = swap(rank, address, size)},
                        &partner));

    ucp_mem_h memory;
    void *packed;
    check(ucp_mem_map(context,
                      &(ucp_mem_map_params_t){.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                            UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                              .address = part,
                                              .length = BULK_SIZE},
                      &memory));
    check(ucp_rkey_pack(context, memory, &packed, &size));
    check(ucp_ep_rkey_unpack(partner, swap(rank, packed, size), &key));
    their_part = *(const uint64_t *)swap(rank, &part, sizeof part);
}

int main(void)
{
    static const work_loops loops = {
        .fetch_add = fetch_add, .bulk_put = bulk_put, .bulk_get = bulk_get};
    static uint64_t part[PART_SIZE];
    work_runtime runtime = {.ranks = PAIR,
                            .word = &word,
                            .part = part,
                            .sum = sum_over_ranks,
                            .settle = settle,
                            .loops = &loops};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &runtime.rank);
    connect_ranks(runtime.rank, part);
    works_serve(&runtime);
    return MPI_Finalize();
}
