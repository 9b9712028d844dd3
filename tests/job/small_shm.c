/* A container's /dev/shm holds 64 MB. A job may use more than that. */
#include "job/steps.h"

/* Words that run a command with such a /dev/shm. Only root can do without a user namespace. */
#define WITH_SMALL_SHM                                                                             \
    "unshare --mount $([ $(id -u) = 0 ] || echo --map-root-user) "                                 \
    "sh -c 'mount -t tmpfs -o size=64m tmpfs /dev/shm && \"$@\"' - "

TEST(a_job_fills_120_mb)
{
    assert_printed(run_shell(WITH_SMALL_SHM UPCRUN " -n 3 %s fill_memory", scenario_program()),
                   "filled\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(fill_memory)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    outcome trial = run_shell(WITH_SMALL_SHM "true");
    if (trial.status != 0) {
        printf("skipped, as a private /dev/shm is not permitted here: %s", trial.err);
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_job_fills_120_mb)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
