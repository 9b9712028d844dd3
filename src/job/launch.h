/* What upcrun and its ranks say to each other.
 *
 * A rank inherits two descriptors, named in its environment: the host's segment, an empty memfd
 * that the ranks lay out among themselves, and the lifeline, one SOCK_SEQPACKET socket that all
 * ranks share. Notices go up the lifeline. Nothing comes down it: when it hangs up, because upcrun
 * ended the job or died, each rank flushes its streams and exits. */
#ifndef JOB_LAUNCH_H
#define JOB_LAUNCH_H

#include <stdint.h>

/* Changes with anything in this file. */
enum { LAUNCH_PROTOCOL = 2 };

enum { LAUNCH_MAX_RANKS = 4096 };

/* The variable holds these numbers in order, in decimal, each followed by a colon. */
#define LAUNCH_VARIABLE "UPLAND_LAUNCH"
enum launch_field {
    LAUNCH_VERSION,
    LAUNCH_RANK,
    LAUNCH_RANKS,
    LAUNCH_CORES,
    LAUNCH_SEGMENT,
    LAUNCH_LIFELINE,
    LAUNCH_FIELDS
};

/* In the message of a rank whose link was cut. mpirun may then never end, so upcrun looks for this.
 */
#define LAUNCH_CUT_LINK " has been silent for "

typedef enum notice_kind {
    NOTICE_JOINED,   /* the rank is in upl_init; others may now wait for it */
    NOTICE_FAILED,   /* its upl_init has returned an error, with this message */
    NOTICE_FINISHED, /* it has passed the final barrier, and may exit */
    NOTICE_END       /* end the job with this status and message; the first to say so wins */
} notice_kind;

typedef struct notice {
    notice_kind kind;
    int32_t rank;
    int32_t exit_status;
    char message[1012];
} notice;

#endif
