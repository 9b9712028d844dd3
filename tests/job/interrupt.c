/* However upcrun is stopped, no process and no file is left. */
#include "job/steps.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <signal.h>

enum { RANKS = 3 };

static void report_and_linger(void)
{
    upl_check(upl_init());
    printf("%d\n", getpid());
    fflush(stdout);
    if (upl_rank() == 0)
        upl_barrier();
    compute_for_ever();
}

/* A file that the job has not mapped by name cannot outlive it, in /dev/shm or anywhere else. */
static void assert_shares_only_nameless_memory(pid_t rank)
{
    outcome mappings = run_shell("grep ' rw-s ' /proc/%d/maps", rank);
    assert_int_equal(mappings.status, 0);
    assert_int_equal(occurrences(mappings.out, "/memfd:"), occurrences(mappings.out, "\n"));
}

typedef enum target { LAUNCHER, GROUP } target;

static void check_stop(const char *wrapper, target whom, int signal_number)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    process job = start_shell(ends[1], "TMPDIR=$PWD exec " UPCRUN " -n %d %s %s report_and_linger",
                              RANKS, wrapper, scenario_program());
    close(ends[1]);
    FILE *reports = fdopen(ends[0], "r");
    pid_t ranks[RANKS];
    for (int i = 0; i < RANKS; i++)
        assert_int_equal(fscanf(reports, "%d", &ranks[i]), 1);
    assert_shares_only_nameless_memory(ranks[0]);

    assert_int_equal(kill(whom == GROUP ? -job.id : job.id, signal_number), 0);
    outcome result = finish_shell(job);
    int survivors = 0;
    for (int i = 0; i < RANKS; i++) {
        if (survivors || !ends_in_time(ranks[i]))
            survivors += kill(ranks[i], SIGKILL) == 0;
    }
    fclose(reports);
    assert_int_equal(survivors, 0);
    assert_int_equal(result.status, 128 + signal_number);
    if (!*TEST_EMULATOR) /* which seems to handle SIGTERM, gets it, and says so */
        assert_in_range(occurrences(result.err, "\n"), 0, 1);
    assert_printed(run_shell("ls -A"), "");
}

static void check_stop_with_and_without_wrapper(target whom, int signal_number)
{
    check_stop("", whom, signal_number);
    check_stop("sh -c '\"$@\"; exit' -", whom, signal_number);
}

TEST(ctrl_c_at_a_terminal)
{
    check_stop_with_and_without_wrapper(GROUP, SIGINT);
}

TEST(sigint_to_upcrun_alone)
{
    check_stop_with_and_without_wrapper(LAUNCHER, SIGINT);
}

TEST(sigterm_to_upcrun)
{
    check_stop_with_and_without_wrapper(LAUNCHER, SIGTERM);
}

TEST(sigkill_to_upcrun)
{
    check_stop_with_and_without_wrapper(LAUNCHER, SIGKILL);
}

TEST(what_ranks_started_does_not_outlive_a_killed_upcrun)
{
    outcome result = run_shell("exec " UPCRUN " -n 1 sh -c 'setsid sleep 600 & echo $! >child; "
                               "until [ $(wc -w </proc/$PPID/task/$PPID/children) = 2 ]; do :; "
                               "done; kill -KILL $PPID; wait'");
    assert_int_equal(result.status, 128 + SIGKILL);
    pid_t child = atoi(run_shell("cat child && rm child").out);
    bool has_ended = ends_in_time(child);
    if (!has_ended)
        kill(child, SIGKILL);
    assert_true(has_ended);
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(report_and_linger)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ctrl_c_at_a_terminal),
        cmocka_unit_test(sigint_to_upcrun_alone),
        cmocka_unit_test(sigterm_to_upcrun),
        cmocka_unit_test(sigkill_to_upcrun),
        cmocka_unit_test(what_ranks_started_does_not_outlive_a_killed_upcrun),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
