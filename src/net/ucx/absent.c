/* Takes ucx.c's place where UCX's headers were not found. Only wire_start is ever called. */
#include "net/wire.h"

#include "base/status.h"

#include <stdlib.h>

/* NOLINTBEGIN(readability-non-const-parameter) */

upl_status wire_start(const void **address, size_t *address_size, int *descriptor)
{
    (void)address, (void)address_size, (void)descriptor;
    return status_fail(UPL_ERR_SYSTEM,
                       "upl_init: this Upland was built without UCX, so a job must be on "
                       "one host; install UCX (Debian's libucx-dev) and build it again");
}

/* NOLINTEND(readability-non-const-parameter) */

void wire_stop(void)
{
    abort();
}

upl_status wire_connect(int rank, const void *address, wire_link **link)
{
    (void)rank, (void)address, (void)link;
    abort();
}

void wire_send(wire_link *link, packet *sent)
{
    (void)link, (void)sent;
    abort();
}

void wire_offer(wire_link *link, packet *sent, const void *data, size_t bytes)
{
    (void)link, (void)sent, (void)data, (void)bytes;
    abort();
}

void wire_accept(packet *offered, void *into)
{
    (void)offered, (void)into;
    abort();
}

bool wire_poll(void)
{
    abort();
}

packet *wire_next(void)
{
    abort();
}

bool wire_arm(void)
{
    abort();
}
