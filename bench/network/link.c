#include "link.h"

#include <err.h>
#include <mpi.h>

ucp_worker_h link_worker;
ucp_ep_h link_partner;

static ucp_rkey_h key;
static uint64_t their_part;
static const ucp_request_param_t plain = {0};

static void check(ucs_status_t status)
{
    if (status != UCS_OK)
        errx(1, "UCX: %s", ucs_status_string(status));
}

void link_finish(ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request)) {
        check(UCS_PTR_STATUS(request));
        return;
    }
    while (ucp_request_check_status(request) == UCS_INPROGRESS)
        ucp_worker_progress(link_worker);
    check(ucp_request_check_status(request));
    ucp_request_free(request);
}

void link_put_at(size_t offset, const void *from, size_t bytes)
{
    link_finish(ucp_put_nbx(link_partner, from, bytes, their_part + offset, key, &plain));
    link_finish(ucp_ep_flush_nbx(link_partner, &plain));
}

void link_get(void *to, size_t bytes)
{
    link_finish(ucp_get_nbx(link_partner, to, bytes, their_part, key, &plain));
}

/* It seldom looks at MPI, so that serving is as fast as it can be. */
void link_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
        for (int i = 0; i < 1000; i++)
            ucp_worker_progress(link_worker);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Returns the other rank's, until the next call. */
static const void *swap(int rank, const void *mine, size_t size)
{
    static uint64_t theirs[1024];
    MPI_Sendrecv(mine, (int)size, MPI_BYTE, !rank, 0, theirs, sizeof theirs, MPI_BYTE, !rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return theirs;
}

void link_set_handler(unsigned id, ucp_am_recv_callback_t handler)
{
    check(ucp_worker_set_am_recv_handler(
        link_worker, &(ucp_am_handler_param_t){.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                             UCP_AM_HANDLER_PARAM_FIELD_CB,
                                               .id = id,
                                               .cb = handler}));
}

void link_connect(int rank, void *part, size_t bytes)
{
    ucp_context_h context;
    ucp_address_t *address;
    size_t size;
    check(ucp_init(&(ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES,
                                   .features = UCP_FEATURE_AM | UCP_FEATURE_RMA},
                   NULL, &context));
    check(ucp_worker_create(context, &(ucp_worker_params_t){0}, &link_worker));
    check(ucp_worker_get_address(link_worker, &address, &size));
    check(ucp_ep_create(link_worker,
                        &(ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                           .address = swap(rank, address, size)},
                        &link_partner));

    ucp_mem_h memory;
    void *packed;
    check(ucp_mem_map(context,
                      &(ucp_mem_map_params_t){.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                            UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                              .address = part,
                                              .length = bytes},
                      &memory));
    check(ucp_rkey_pack(context, memory, &packed, &size));
    check(ucp_ep_rkey_unpack(link_partner, swap(rank, packed, size), &key));
    their_part = *(const uint64_t *)swap(rank, &part, sizeof part);
}
