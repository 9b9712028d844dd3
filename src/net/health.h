/* Noticing that another rank has gone, and telling others that this one is going. */
#ifndef NET_HEALTH_H
#define NET_HEALTH_H

#include "net/packet.h"

upl_status health_start(void);

/* These need the lock. The first returns when it is next due. */
uint64_t health_check(uint64_t now);
void health_report_broken(const packet *report);

#endif
