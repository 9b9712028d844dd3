/* Finding and describing values that depend on themselves. */
#ifndef LAZY_CYCLE_H
#define LAZY_CYCLE_H

#include "lazy/await.h"

/* Call under the waiters' lock. If `newest` closes a cycle, gives one of its waiters a failure that
 * names the path, and returns that one, to be woken. Otherwise returns NULL. */
waiter *cycle_break(waiter *newest);

#endif
