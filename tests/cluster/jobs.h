/* Starting jobs with the launcher that a test's arguments name. */
#ifndef TESTS_CLUSTER_JOBS_H
#define TESTS_CLUSTER_JOBS_H

#include "support/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct launcher {
    const char *name;
    const char *on_one_host, *on_two_hosts; /* each takes -n and a command */
    const char *then;                       /* goes before the command, on two hosts */
} launcher;

#define SRUN(options) "srun --quiet -N1 " options, "srun --quiet -N2 -m cyclic " options, ""

static inline const launcher *launcher_named(const char *name)
{
    static const launcher all[] = {
        {"mock", "'" TEST_MOCK "'", "'" TEST_MOCK "'",
         "sh -c 'exec nsenter -t $(cat /run/h$((PMI_RANK % 2))) -n -u -i \"$@\"' -"},
        {"mpirun", "mpirun --host h0:4", "mpirun --host h0:4,h1:4 --map-by node", ""},
        {"hydra", "mpiexec", "mpiexec -hosts h0,h1", ""},
        {"hydra_port", "mpiexec -pmi-port", "mpiexec -pmi-port -hosts h0,h1", ""},
        {"srun_pmi2", SRUN("--mpi=pmi2")},
        {"srun_pmi2_killing", SRUN("--mpi=pmi2 --kill-on-bad-exit")},
        {"srun_pmix", SRUN("--mpi=pmix")},
        {"srun_pmix_killing", SRUN("--mpi=pmix --kill-on-bad-exit")}};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (strcmp(all[i].name, name) == 0)
            return &all[i];
    fprintf(stderr, "no launcher is named %s\n", name);
    exit(2);
}

/* Shell words that start four ranks, dealt in turn to one host or two. Valid until the next call.
 */
static inline const char *four_ranks(const launcher *chosen, int hosts)
{
    static char words[1024];
    snprintf(words, sizeof words, "%s -n 4 %s",
             hosts == 1 ? chosen->on_one_host : chosen->on_two_hosts,
             hosts == 1 ? "" : chosen->then);
    return words;
}

/* A launcher may add words of its own to a failure. */
static inline void assert_status(outcome result, int status)
{
    if (result.status != status)
        fail_msg("expected status %d, got %d and: %s%s", status, result.status, result.out,
                 result.err);
}

#endif
