/* Copying bytes between a connection and a stream, within a loop that polls. */
#ifndef UPCRUN_PUMP_H
#define UPCRUN_PUMP_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct pump {
    int from, to;   /* each is -1 once closed */
    int last_reads; /* how many are left, once it drains; before that, -1 */
    int read_error, write_error;
    size_t begin, end; /* of the bytes that are not yet written */
    char bytes[64 * 1024];
} pump;

/* It takes both descriptors, and makes `to` non-blocking. With -1 it is finished at once. */
void pump_start(pump *self, int from, int to);

/* What it waits for. Call pump_advance when that has come. */
struct pollfd pump_need(const pump *self);
void pump_advance(pump *self);

/* Takes only what `from` holds already, and treats that as its end. */
void pump_drain(pump *self);

/* Into a connection, it is finished only when the other side has read everything and hung up. */
bool pump_is_finished(const pump *self);

#endif
