/* What a rank has written survives the job's end, even while it is still in a stdio buffer. */
#include "job/steps.h"
#include "support/scratch.h"

#include <signal.h>

/* Every rank leaves a line and a half in stdout's buffer and a word in a file's. Returns on rank 2
 * only, while rank 0 waits at a barrier and rank 1 computes. */
static void write_without_flushing(void)
{
    static char buffer[BUFSIZ], path[16];
    upl_check(upl_init());
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    snprintf(path, sizeof path, "log%d", upl_rank());
    fprintf(fopen(path, "w"), "file%d ", upl_rank());
    printf("line %d\nhalf %d", upl_rank(), upl_rank());
    upl_barrier();
    if (upl_rank() == 0)
        upl_barrier();
    if (upl_rank() != 2)
        compute_for_ever();
}

static void then_abort(void)
{
    write_without_flushing();
    upl_abort(3, "enough");
}

static void then_exit(void)
{
    write_without_flushing();
}

static void then_die(void)
{
    write_without_flushing();
    raise(SIGKILL);
}

static void then_interrupt(void)
{
    write_without_flushing();
    kill(getppid(), SIGINT);
    compute_for_ever();
}

static void assert_all_kept(outcome result, int status)
{
    assert_int_equal(result.status, status);
    assert_mentions(result.out, "line 0\n", "half 0", "line 1\n", "half 1", "line 2\n", "half 2");
    assert_printed(run_shell("cat log0 log1 log2 && rm log?"), "file0 file1 file2 ");
}

TEST(an_abort_flushes_every_rank)
{
    assert_all_kept(run_scenario(3, "then_abort"), 3);
}

TEST(an_early_exit_flushes_every_rank)
{
    assert_all_kept(run_scenario(3, "then_exit"), 1);
}

TEST(an_interrupt_flushes_every_rank)
{
    assert_all_kept(run_scenario(3, "then_interrupt"), 128 + SIGINT);
}

TEST(a_death_flushes_the_survivors)
{
    outcome result = run_scenario(3, "then_die");
    assert_int_equal(result.status, 128 + SIGKILL);
    assert_mentions(result.out, "line 0\n", "half 0", "line 1\n", "half 1");
    assert_printed(run_shell("cat log0 log1 && rm log?"), "file0 file1 ");
}

static void write_much_and_die(void)
{
    upl_check(upl_init());
    if (upl_rank() != 0)
        compute_for_ever();
    for (int i = 0; i < 50000; i++)
        puts("line");
    dprintf(STDOUT_FILENO, "last words");
    raise(SIGKILL);
}

TEST(all_that_a_dead_rank_wrote_comes_before_the_message)
{
    outcome result = run_shell(UPCRUN " -n 2 %s write_much_and_die 2>&1", scenario_program());
    assert_int_equal(occurrences(result.out, "line\n"), 50000);
    assert_mentions(result.out, "line\nlast words\n");
    assert_mentions(strstr(result.out, "last words"), "rank 0");
}

static void abort_alone(void)
{
    upl_check(upl_init());
    fputs("half", stdout);
    fputs("file", fopen("log", "w"));
    upl_abort(3, "enough");
}

TEST(a_program_by_itself_flushes_too)
{
    assert_string_equal(run_scenario(0, "abort_alone").out, "half");
    assert_printed(run_shell("cat log"), "file");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(then_abort),     SCENARIO(then_exit),          SCENARIO(then_die),
        SCENARIO(then_interrupt), SCENARIO(write_much_and_die), SCENARIO(abort_alone),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_abort_flushes_every_rank),
        cmocka_unit_test(an_early_exit_flushes_every_rank),
        cmocka_unit_test(an_interrupt_flushes_every_rank),
        cmocka_unit_test(a_death_flushes_the_survivors),
        cmocka_unit_test(all_that_a_dead_rank_wrote_comes_before_the_message),
        cmocka_unit_test(a_program_by_itself_flushes_too),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
