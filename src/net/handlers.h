/* The network's table of handlers: the one way in which it calls the layers above.
 *
 * Each layer registers its own before net_start; what arrives for no handler is refused. A handler
 * runs under the network's lock, on any thread. It may send active messages, but must not append,
 * transfer or wait for another rank. It trusts nothing that it is given, beyond a record's shape.
 * Its failure ends the job.
 *
 * The handler of a record or a region may run in a relay (route.h), which need not be in any team
 * with the sender. So it acts for the final rank that it is given, and on the host's segment alone.
 * An active message's runs in the rank that it was sent to. */
#ifndef NET_HANDLERS_H
#define NET_HANDLERS_H

#include "net/record.h"

typedef struct network network;

/* Records. A failure's message follows "a message from rank N was refused: ". */

typedef struct record_handler {
    /* Fills the record's result. */
    upl_status (*handle)(void *context, const net_record *request);
    void *context;
    record_shape shape;
    /* NULL if all the kind's records have that shape. Otherwise it is given one that has at least
     * those words, and corrects its shape. It runs ahead of the handlers of
     * earlier records, and may read only the head's flags and those words. */
    upl_status (*measure)(net_record *request);
    /* NULL, or `handle` for a long record with no result that is still in the transport's buffer.
     * The request has only its first RECORD_WORDS_AT_HAND arguments; `bytes` has all, not aligned.
     * It must be brief, send nothing, and do nothing if it fails: `handle` is then asked. */
    upl_status (*handle_in_place)(void *context, const net_record *request, const char *bytes);
} record_handler;

void net_register_record(network *net, record_kind kind, record_handler handler);

/* Active messages. A failure's message stands alone, since the fault may be the program's. */

typedef enum message_kind {
    MESSAGE_ROUND,    /* collective/exchange.c */
    MESSAGE_HISTORY,  /* collective/history.c */
    MESSAGE_WAKE,     /* sync/futex.c */
    MESSAGE_MAIL,     /* mailbox/inbox.c */
    MESSAGE_DEADLOCK, /* diagnose/deadlock.c */
    MESSAGE_DUMP,     /* diagnose/job_dump.c */
    MESSAGE_WARNING,  /* diagnose/check/report.c */
    MESSAGE_CARD,     /* net/card_link.c */
    MESSAGE_FLOOD,    /* net/onesided.c */
    MESSAGE_EXIT,     /* collective/global_exit.c */
    MESSAGE_KINDS
} message_kind;

typedef struct net_message {
    int source;       /* a rank of another host */
    const void *data; /* aligned for any type; it lasts until the handler returns */
    size_t bytes;
} net_message;

typedef struct message_handler {
    upl_status (*handle)(void *context, const net_message *message);
    void *context;
} message_handler;

void net_register_message(network *net, message_kind kind, message_handler handler);

/* Fails with "a message from rank N was refused: it is a malformed <what>". */
upl_status net_refuse(const net_message *message, const char *what);

/* The targets of bulk transfers, which come a piece at a time. Failures are as for records. */

typedef enum region_kind {
    REGION_HEAP, /* the offset is a global pointer's */
    REGION_KINDS
} region_kind;

typedef struct net_range {
    int source;
    int rank; /* the final one, which is on this host */
    uint64_t offset, bytes;
} net_range;

typedef struct region_handler {
    /* The memory must stay until the source's transfer is complete. */
    upl_status (*locate)(void *context, const net_range *range, void **address);
    void *context;
} region_handler;

void net_register_region(network *net, region_kind kind, region_handler handler);

#endif
