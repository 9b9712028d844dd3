#include "exchange.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MORE, LAST }; /* tags */

/* Buffers that are used in turn. */
typedef struct lane {
    char *buffers[EXCHANGE_DEPTH];
    MPI_Request requests[EXCHANGE_DEPTH];
    int current;
} lane;

static void *allocate(size_t size)
{
    void *memory = aligned_alloc(64, (size + 63) / 64 * 64);
    if (!memory)
        err(1, "cannot allocate %zu bytes", size);
    return memory;
}

static void post_receive(const exchange *x, int i)
{
    MPI_Irecv(x->incoming->buffers[i], (int)x->buffer_size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG,
              MPI_COMM_WORLD, &x->incoming->requests[i]);
}

static void start_buffer(const exchange *x, int rank)
{
    char *buffer = x->lanes[rank].buffers[x->lanes[rank].current];
    x->outgoing[rank] = (outgoing){buffer, buffer + x->buffer_size};
}

exchange exchange_create(size_t buffer_size, exchange_consumer *consume, void *context)
{
    exchange x = {.buffer_size = buffer_size, .consume = consume, .context = context};
    MPI_Comm_rank(MPI_COMM_WORLD, &x.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &x.ranks);
    x.unfinished = x.ranks - 1;
    x.outgoing = allocate((size_t)x.ranks * sizeof(outgoing));
    x.lanes = allocate((size_t)(x.ranks + 1) * sizeof(lane));
    x.incoming = &x.lanes[x.ranks];
    for (lane *each = x.lanes; each <= x.incoming; each++) {
        each->current = 0;
        for (int i = 0; i < EXCHANGE_DEPTH; i++) {
            each->buffers[i] = allocate(buffer_size);
            each->requests[i] = MPI_REQUEST_NULL;
        }
    }
    for (int rank = 0; rank < x.ranks; rank++)
        start_buffer(&x, rank);
    for (int i = 0; i < EXCHANGE_DEPTH; i++)
        post_receive(&x, i);
    return x;
}

void exchange_destroy(exchange *x)
{
    for (int i = 0; i < EXCHANGE_DEPTH; i++)
        MPI_Cancel(&x->incoming->requests[i]);
    for (lane *each = x->lanes; each <= x->incoming; each++) {
        MPI_Waitall(EXCHANGE_DEPTH, each->requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < EXCHANGE_DEPTH; i++)
            free(each->buffers[i]);
    }
    free(x->lanes);
    free(x->outgoing);
}

/* In the order posted, so that a rank's last buffer is consumed after its others. */
static bool receive(exchange *x)
{
    lane *in = x->incoming;
    int has_come, size;
    MPI_Status status;
    MPI_Test(&in->requests[in->current], &has_come, &status);
    if (!has_come)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    x->consume(x->context, in->buffers[in->current], (size_t)size);
    x->unfinished -= status.MPI_TAG == LAST;
    post_receive(x, in->current);
    in->current = (in->current + 1) % EXCHANGE_DEPTH;
    return true;
}

static void deliver(exchange *x, int rank, int tag)
{
    lane *out = &x->lanes[rank];
    const char *buffer = out->buffers[out->current];
    const ptrdiff_t size = x->outgoing[rank].next - buffer;
    if (rank == x->rank) {
        x->consume(x->context, buffer, (size_t)size);
    } else {
        MPI_Isend(buffer, (int)size, MPI_BYTE, rank, tag, MPI_COMM_WORLD,
                  &out->requests[out->current]);
        out->current = (out->current + 1) % EXCHANGE_DEPTH;
        for (int is_free = 0; !is_free;) {
            while (receive(x)) {}
            MPI_Test(&out->requests[out->current], &is_free, MPI_STATUS_IGNORE);
        }
    }
    start_buffer(x, rank);
}

void exchange_flush(exchange *x, int rank)
{
    deliver(x, rank, MORE);
}

void exchange_finish(exchange *x)
{
    for (int i = 1; i <= x->ranks; i++)
        deliver(x, (x->rank + i) % x->ranks, LAST);
    while (x->unfinished > 0)
        receive(x);
    x->unfinished = x->ranks - 1;
}
