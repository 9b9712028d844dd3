/* What travels between two ranks. Both ends are little-endian. */
#ifndef NET_PACKET_H
#define NET_PACKET_H

#include <upland/status.h>

#include <stdalign.h>

/* The most that a body holds. */
enum { PACKET_LARGEST = 64 * 1024 };

typedef enum packet_kind {
    PACKET_BATCH,    /* records; `bytes` is the size of their results */
    PACKET_RESULTS,  /* answers the oldest unanswered batch */
    PACKET_PUT,      /* offers bulk data for `offset`, as transfer `id` */
    PACKET_PUT_DONE, /* answers it */
    PACKET_GET,      /* asks for `bytes` at `offset`, as transfer `id` */
    PACKET_GOT,      /* answers it, by offering the data */
    PACKET_NOTE,     /* for the layer above; `id` is 1 unless it is an aside */
    PACKET_PING,     /* `id` is 1 on a side link. These two have no `number`, and overtake. */
    PACKET_PONG,
    PACKET_FAREWELL /* the job has ended; `id` is its exit status */
} packet_kind;

typedef struct packet_header {
    uint32_t kind;
    uint32_t source;
    uint64_t number; /* among those from this source to this rank, from 0 */
    uint64_t id, offset, bytes;
} packet_header;

/* What an arrival is. */
typedef enum packet_state {
    PACKET_WHOLE,   /* its body is here */
    PACKET_OFFERED, /* `size` bytes wait at the source, for wire_accept */
    PACKET_LANDED,  /* those bytes have been received */
    PACKET_GARBLED, /* it had no header, or too large a body */
    PACKET_BROKEN   /* no packet: a link to `source` has failed; the body says why, as text */
} packet_state;

/* From malloc. */
typedef struct packet {
    struct packet *next;
    packet_state state;
    union { /* the wire's */
        struct wire_offer *offer;
        struct wire_link *link; /* that it is sent on; or that broke, if that is known */
    };
    char *data; /* the wire's: where the `size` bytes in transit are */
    size_t size;
    packet_header header;
    alignas(max_align_t) uint64_t body[];
} packet;

/* With room for `size` bytes. Ends the job if memory is short. */
packet *packet_create(packet_kind kind, size_t size);

#endif
