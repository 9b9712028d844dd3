/* A job of two ranks under upcrun --debugger, one of which waits for gdb. */
#ifndef TESTS_JOB_WAITING_H
#define TESTS_JOB_WAITING_H

#include "observe/jobs.h"

#include <fcntl.h>
#include <unistd.h>

#define GDB_OPTIONS " -nx -batch -iex 'set debuginfod enabled off' -iex 'set debug-file-directory'"

typedef struct waiting_job {
    process shell;
    FILE *output;
    pid_t rank;
    char command[128];
} waiting_job;

static inline waiting_job start_waiting(const char *settings, const char *wrapper, const char *name)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    waiting_job job = {.shell = start_shell(ends[1], "%s exec %s --debugger -n 2 %s %s %s 2>&1",
                                            settings, launcher, wrapper, scenario_program(), name),
                       .output = fdopen(ends[0], "r")};
    close(ends[1]);
    for (char line[1024]; !job.rank;) {
        assert_non_null(fgets(line, sizeof line, job.output));
        if (sscanf(line, "upland: rank %*d waits for a debugger; on %*s run: %127[^\n]",
                   job.command) == 1)
            job.rank = atoi(job.command + strlen("gdb -p "));
    }
    return job;
}

static inline int finish_waiting(waiting_job job)
{
    int status = finish_shell(job.shell).status;
    assert_true(ends_in_time(job.rank));
    fclose(job.output);
    return status;
}

#endif
