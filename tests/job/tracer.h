/* Runs a command under ptrace, lists the calls of its start-up, and makes one of them fail. Its
 * programs have marker.c preloaded, and say where start-up begins and ends (marks.h). */
#ifndef TESTS_JOB_TRACER_H
#define TESTS_JOB_TRACER_H

#include "support/run.h"

/* A system call or an allocation, named so that another run can find it. */
typedef struct call {
    /* "rank 1", or "first" for any other program; "first.2" is its second child or thread. */
    char task[24];
    long number;
    int ordinal; /* among that task's calls with that number */
} call;

enum { MOST_CALLS = 1 << 16 };

typedef struct trace {
    outcome result;
    int error;           /* that the chosen call returned; 0 if it was not reached */
    const char *misdeed; /* a crash, a hang, a stray process or a new file; or NULL */
    size_t count;
    call calls[MOST_CALLS]; /* those that can fail; complete only if none was chosen */
} trace;

/* `command` is for /bin/sh's exec. `chosen` may be NULL. The result is valid until the next. */
const trace *trace_run(const char *command, const call *chosen);

#endif
