/* Aggregation by hand, in MPI, for any number of ranks. Records go into a buffer for each
 * destination. A full one is sent without waiting, and the rank then consumes what has arrived in
 * its posted receives. Its own buffer is consumed where it is.
 *
 *     outgoing *out = exchange_room(x, rank, size);
 *     memcpy(out->next, record, size);
 *     out->next += size;
 *     ...
 *     exchange_finish(x);
 */
#ifndef BENCH_APPS_EXCHANGE_H
#define BENCH_APPS_EXCHANGE_H

#include <mpi.h>
#include <stddef.h>

enum { EXCHANGE_DEPTH = 4 }; /* sends in flight to each rank, and receives posted */

typedef void exchange_consumer(void *context, const char *records, size_t size);

typedef struct outgoing {
    char *next, *end;
} outgoing;

typedef struct exchange {
    outgoing *outgoing; /* by destination */
    struct lane *lanes; /* likewise */
    struct lane *incoming;
    int rank, ranks;
    int unfinished; /* the other ranks whose last buffer has not come */
    size_t buffer_size;
    exchange_consumer *consume;
    void *context;
} exchange;

/* Only one may be in use at a time. */
exchange exchange_create(size_t buffer_size, exchange_consumer *consume, void *context);
void exchange_destroy(exchange *x);

void exchange_flush(exchange *x, int rank);

/* Collective: returns once this rank has consumed all that was sent to it. Another collective call
 * must come before the next record. */
void exchange_finish(exchange *x);

static inline outgoing *exchange_room(exchange *x, int rank, size_t size)
{
    outgoing *out = &x->outgoing[rank];
    if (__builtin_expect(out->next + size > out->end, 0))
        exchange_flush(x, rank);
    return out;
}

#endif
