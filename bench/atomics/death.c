#include "death.h"

#include "harness/clock.h"
#include "harness/process.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>

/* Returns the process ids that victim.c prints, by rank. */
static pid_t *read_pids(const bench_process *job, long ranks)
{
    pid_t *pids = calloc((size_t)ranks, sizeof *pids);
    if (!pids)
        err(1, "calloc");
    for (long i = 0; i < ranks; i++) {
        char line[64], *rest;
        if (!fgets(line, sizeof line, job->output))
            errx(1, "'%s' ended after %ld ranks had started", job->command, i);
        long rank = strtol(line, &rest, 10), pid = strtol(rest, NULL, 10);
        if (rank < 0 || rank >= ranks || pids[rank] || pid <= 1)
            errx(1, "'%s' printed: %s", job->command, line);
        pids[rank] = (pid_t)pid;
    }
    return pids;
}

double death_seconds(const char *ranks)
{
    char command[64];
    snprintf(command, sizeof command, "upcrun -n %s bench-atomics-victim", ranks);
    long count = strtol(ranks, NULL, 10);
    bench_process job = process_start(command, PROCESS_QUIET);
    pid_t *pids = read_pids(&job, count);

    uint64_t start = clock_now();
    kill(pids[count - 1], SIGKILL);
    process_finish(&job, 128 + SIGKILL);
    double seconds = clock_seconds_since(start);

    for (long rank = 0; rank < count; rank++)
        if (kill(pids[rank], 0) == 0)
            errx(1, "rank %ld outlived '%s'", rank, command);
    free(pids);
    return seconds;
}
