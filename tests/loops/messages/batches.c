/* The runtime's own count of what this rank has sent. It is apart from the tests, which need none
 * of the runtime's headers. */
#include "net/net.h"

long batches_sent(void);

/* With the transfers that do not block. Every round trip takes at least one. */
long batches_sent(void)
{
    return (long)net_latest(this_job.net);
}
