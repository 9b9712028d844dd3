/* killed HOSTS RANKS SEEDS: a rank that is killed amid a random program's traffic ends the job,
 * with a message, and no rank is left. Each seed has another victim. */
#include "support/run.h"
#include "support/scratch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static int hosts, ranks, seeds;

static void assert_no_rank_is_left(void)
{
    const char *ids = run_shell("cat ranks && rm ranks").out;
    assert_int_equal(occurrences(ids, "\n"), ranks);
    for (int rank = 0; rank < ranks; rank++) {
        char *rest;
        assert_true(ends_in_time((pid_t)strtol(ids, &rest, 10)));
        ids = rest;
    }
}

TEST(a_killed_rank_ends_the_job)
{
    char placement[64] = "";
    if (hosts > 1)
        snprintf(placement, sizeof placement, "--hosts $(seq -s , -f h%%g 0 %d)", hosts - 1);
    for (int seed = 1; seed <= seeds; seed++) {
        const int victim = ranks - 1 - (seed - 1) % ranks;
        const outcome result =
            run_shell("exec " UPCRUN " -n %d %s --no-bind sh -c 'echo $$ >>ranks; exec \"$@\"' sh "
                      "'" TEST_PROGRAMS "' %d %d %d",
                      ranks, placement, seed, seed, victim);
        char name[32];
        snprintf(name, sizeof name, "rank %d", victim);
        if (result.status != 128 + SIGKILL)
            fail_msg("seed %d: the job ended with %d and: %s", seed, result.status, result.err);
        assert_mentions(result.err, name, "signal 9");
        assert_no_rank_is_left();
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s HOSTS RANKS SEEDS\n", argv[0]);
        return 2;
    }
    hosts = (int)strtol(argv[1], NULL, 10);
    ranks = (int)strtol(argv[2], NULL, 10);
    seeds = (int)strtol(argv[3], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_killed_rank_ends_the_job)};
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
