/* The thread that answers heartbeats while a service holds the lock for long. */
#ifndef NET_STANDBY_H
#define NET_STANDBY_H

#include <upland/status.h>

/* It looks for such a service this often. */
upl_status standby_start(uint64_t period_ns);

/* Does nothing unless it has started. */
void standby_stop(void);

#endif
