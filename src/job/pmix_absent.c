/* Takes pmix.c's place where PMIx's headers were not found. */
#include "job/pmix.h"

#include "base/status.h"

/* NOLINTBEGIN(readability-non-const-parameter) */

static upl_status refuse(void)
{
    return status_fail(
        UPL_ERR_SYSTEM,
        "upl_init: this Upland was built without PMIx, so only upcrun can "
        "start it, on one host; install PMIx (Debian's libpmix-dev) and build it again");
}

upl_status pmix_connect(int *rank, int *ranks)
{
    (void)rank, (void)ranks;
    return refuse();
}

void pmix_disconnect(void)
{
}

upl_status pmix_leader(int *rank)
{
    (void)rank;
    return refuse();
}

upl_status pmix_exchange(const char *key, const void *value, size_t bytes)
{
    (void)key, (void)value, (void)bytes;
    return refuse();
}

upl_status pmix_look_up(int rank, const char *key, void **value, size_t *bytes)
{
    (void)rank, (void)key, (void)value, (void)bytes;
    return refuse();
}

/* NOLINTEND(readability-non-const-parameter) */
