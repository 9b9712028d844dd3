/* bench [GROUP [ROW]]: measures Upland beside its peers.
 *
 * To add a group, give it a folder with a table of rows (harness/row.h) and its programs, then name
 * it below and in CMakeLists.txt. */
#include "harness/row.h"
#include "harness/sandbox.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const bench_group atomics_group, threads_group, lazy_group, network_group, compile_group,
    collectives_group, upc_group, check_group;

static const bench_group *const groups[] = {&atomics_group, &threads_group, &lazy_group,
                                            &network_group, &compile_group, &collectives_group,
                                            &upc_group,     &check_group,   NULL};

static _Noreturn void usage(void)
{
    fputs("usage: bench [GROUP [ROW]]\n"
          "Runs the rows of GROUP whose names contain ROW; by default, everything.\n"
          "Groups:",
          stderr);
    for (const bench_group *const *group = groups; *group; group++)
        fprintf(stderr, " %s", (*group)->name);
    fputc('\n', stderr);
    exit(2);
}

static const bench_group *group_named(const char *name)
{
    for (const bench_group *const *group = groups; *group; group++)
        if (strcmp((*group)->name, name) == 0)
            return *group;
    warnx("there is no group '%s'", name);
    usage();
}

int main(int argc, char **argv)
{
    if (argc > 3 || (argc > 1 && argv[1][0] == '-'))
        usage();
    const bench_group *only = argc > 1 ? group_named(argv[1]) : NULL;

    setvbuf(stdout, NULL, _IOLBF, 0);
    sandbox_enter();
    for (const bench_group *const *group = groups; *group; group++)
        if (!only || only == *group)
            group_run(*group, argc > 2 ? argv[2] : "");
    return 0;
}
