/* Watching a job from outside while it runs. */
#ifndef TESTS_UPCRUN_JOBS_H
#define TESTS_UPCRUN_JOBS_H

#include "support/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RANKS = 3 };

typedef struct running_job {
    process upcrun;
    FILE *out;
    pid_t ranks[RANKS];
} running_job;

/* For each rank of a scenario, once it is ready to be disturbed. */
static inline void report_for_duty(void)
{
    upl_check(upl_init());
    upl_barrier();
    printf("%d %d\n", upl_rank(), getpid());
}

/* `options` may end with a wrapper. Returns once every rank has reported. */
static inline running_job start_job(const char *options, const char *name)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    running_job job = {start_shell(ends[1], "exec " UPCRUN " -n %d %s %s %s", RANKS, options,
                                   scenario_program(), name),
                       fdopen(ends[0], "r"),
                       {0}};
    close(ends[1]);
    for (int i = 0; i < RANKS; i++) {
        char line[64], *id;
        if (!fgets(line, sizeof line, job.out))
            fail_msg("the job did not start: %s", finish_shell(job.upcrun).err);
        long rank = strtol(line, &id, 10);
        assert_in_range(rank, 0, RANKS - 1);
        job.ranks[rank] = atoi(id);
    }
    return job;
}

/* The outcome's output is what followed the reports. No rank is left. */
static inline outcome finish_job(running_job job)
{
    static char rest[4096];
    outcome result = finish_shell(job.upcrun);
    rest[fread(rest, 1, sizeof rest - 1, job.out)] = '\0';
    fclose(job.out);
    result.out = rest;
    for (int rank = 0; rank < RANKS; rank++)
        assert_true(ends_in_time(job.ranks[rank]));
    return result;
}

#endif
