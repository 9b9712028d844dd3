/* The batches and non-blocking transfers that are not yet complete, in the order of their tickets.
 * Everything here needs the lock. */
#ifndef NET_LEDGER_H
#define NET_LEDGER_H

#include "net/net.h"

typedef struct ledger_entry {
    struct ledger_entry *older, *newer;
    net_ticket ticket;
} ledger_entry;

/* Gives it the next ticket. */
void ledger_add(ledger_entry *entry);

/* Marks it complete, and wakes those who then need wait no longer. */
void ledger_remove(ledger_entry *entry);

#endif
