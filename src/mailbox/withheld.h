/* In a checked program, the replies of upl_mailbox_ask_nbi go to copies, and the program's bytes
 * hold poison until the call that completes them. So an early read is always wrong, and an early
 * write is reported. */
#ifndef MAILBOX_WITHHELD_H
#define MAILBOX_WITHHELD_H

#include <stddef.h>

/* Newest first. */
typedef struct withheld_reply withheld_reply;

/* Returns where the reply is to go. */
void *withheld_add(withheld_reply **list, void *reply, size_t bytes);

/* Empties the list, all of whose replies have come. */
void withheld_deliver(const char *call, withheld_reply **list, size_t bytes);

#endif
