/* The connection to a PMI-1 server: lines of text, each request answered by one reply.
 *
 * A process has one such connection, and an MPI in it expects to own that. It sends `init`, which
 * Slurm answers only once, and `finalize`, after which the connection is closed. So Upland moves
 * the connection to a descriptor of its own, and leaves at PMI_FD a socket to a relay. That thread
 * answers those two requests itself and passes on the rest, whichever library started first. */
#ifndef JOB_PMI_LINK_H
#define JOB_PMI_LINK_H

#include <upland/status.h>

/* Slurm reads no longer request. */
enum { PMI_LINE = 1024 };

typedef struct pmi_reply {
    char line[2 * PMI_LINE];
} pmi_reply;

/* Connects, and sets PMI_FD, PMI_RANK and PMI_SIZE if the launcher gave only a port. `maxes` is the
 * reply to get_maxes. */
upl_status pmi_link_open(pmi_reply *maxes);

/* A call that has a reply is made between these two, while the relay stands still. */
bool pmi_link_acquire(uint64_t deadline);
void pmi_link_release(void);

/* Sends a printf-style request. Fails unless a reply comes in time, with the command `expected` and
 * no error; with NULL for that, it waits for none. */
UPL_IMPL_PRINTF(4)
upl_status pmi_link_call(const char *expected, pmi_reply *reply, uint64_t deadline,
                         const char *format, ...);

/* Sends `finalize`, the first time. */
void pmi_link_finalize(uint64_t deadline);

/* The value of the field `name`, or NULL. It ends at a space, or with the line. */
const char *pmi_field(const pmi_reply *reply, const char *name);

#endif
