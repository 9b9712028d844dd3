/* How a traced process tells its tracer (tracer.h) what it is doing: by system calls that no kernel
 * has. Untraced, they do nothing. */
#ifndef TESTS_JOB_MARKS_H
#define TESTS_JOB_MARKS_H

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

typedef enum mark {
    MARK_LOADED = 9000, /* a program has been loaded, with this rank or -1; start-up begins */
    MARK_PAUSE,         /* the thread's calls are no part of start-up, until the next resumption */
    MARK_RESUME,
    MARK_END, /* of the process's start-up */
    MARK_ALLOCATION
} mark;

/* Returns whether the tracer has made it fail. */
static inline bool mark_fails(mark kind, long argument)
{
    int before = errno;
    bool fails = syscall(kind, argument) != 0 && errno == ENOMEM;
    errno = fails ? ENOMEM : before;
    return fails;
}

#endif
