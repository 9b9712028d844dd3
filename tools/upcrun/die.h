/* upcrun's own failures. Exiting is enough to end the job: no rank outlives its upcrun. */
#ifndef UPCRUN_DIE_H
#define UPCRUN_DIE_H

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* As for env(1). */
enum { EXIT_UPCRUN_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Dies if a system call failed, saying what could not be done. */
static inline int must(int result, const char *action)
{
    if (result < 0)
        errx(EXIT_UPCRUN_FAILED, "cannot %s: %s%s", action, strerror(errno),
             errno == EMFILE ? "; raise ulimit -n" : "");
    return result;
}

static inline void *must_have(void *allocation)
{
    if (!allocation)
        errx(EXIT_UPCRUN_FAILED, "out of memory");
    return allocation;
}

#endif
