/* What a rank has written survives the job's end, even while it is still in a stdio buffer.
 * --slow runs the tests that must wait out a stuck flush. */
#include "job/steps.h"
#include "support/scratch.h"

#include <pthread.h>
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

/* Ending with a status of 0. The last rank has RESULTS bytes in a buffer, for the file "results".
 */

enum { RESULTS = 1000 * 1000 };

static void buffer_results(void)
{
    static char buffer[2 * RESULTS];
    upl_check(upl_init());
    if (upl_rank() == upl_ranks() - 1) {
        FILE *results = fopen("results", "w");
        setvbuf(results, buffer, _IOFBF, sizeof buffer);
        fprintf(results, "%*d", RESULTS, 0);
    }
    upl_barrier();
    if (upl_rank() != 0)
        for (;;)
            pause();
}

static void succeed(void)
{
    buffer_results();
    upl_abort(0, "found it");
}

static void give_up(void)
{
    buffer_results();
    upl_abort(3, "enough");
}

/* Plays a scenario while `reader` reads the results, and prints its status and the reader's words.
 */
static outcome run_with_reader(const char *launcher, const char *name, const char *reader)
{
    return run_shell("rm -f results over; mkfifo results over; { %s; } <results >seen & "
                     "%s %s %s; echo $?; exec 3<>over; echo >&3; wait; cat seen",
                     reader, launcher, scenario_program(), name);
}

/* This takes longer than a failed job waits for a flush that is stuck. */
#define SLOW_READER "{ for i in $(seq 15); do head -c 40000; sleep 0.2; done; cat; } | wc -c"

TEST(a_slow_flush_is_finished_whatever_the_status)
{
    assert_string_equal(run_with_reader("", "succeed", SLOW_READER).out, "0\n1000000\n");
    assert_string_equal(run_with_reader(UPCRUN " -n 2", "give_up", SLOW_READER).out,
                        "3\n1000000\n");
}

TEST(a_stuck_flush_does_not_hold_up_a_failed_job)
{
    assert_string_equal(run_with_reader("", "give_up", "read _ <over").out, "3\n");
    assert_string_equal(run_with_reader(UPCRUN " -n 2", "give_up", "read _ <over").out, "3\n");
}

TEST(a_stuck_flush_is_no_success)
{
    outcome result = run_with_reader(UPCRUN " -n 2", "succeed", "read _ <over");
    assert_string_equal(result.out, "1\n");
    assert_mentions(result.err, "found it", "rank 1 could not write", "stopped reading");
}

static void succeed_with_half_a_line(void)
{
    fputs("half", stdout);
    upl_abort(0, "found it");
}

TEST(a_failed_flush_is_no_success)
{
    const char *const launchers[] = {"", UPCRUN " -n 1", UPCRUN " -n 2"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        outcome result =
            run_shell("ln -sf /dev/full results; %s %s succeed", launchers[i], scenario_program());
        assert_int_equal(result.status, 1);
        assert_mentions(result.err, "found it", "No space left on device");
    }
    assert_int_equal(run_shell("%s succeed_with_half_a_line >/dev/full", scenario_program()).status,
                     1);
}

static void *read_for_ever(void *stream)
{
    fgetc(stream);
    return NULL;
}

/* glibc's own flush takes the streams newest first, and waits for each one's lock. */
static void succeed_while_reading(void)
{
    int ends[2];
    pthread_t reader;
    fputs("kept", fopen("log", "w"));
    FILE *silent = pipe(ends) == 0 ? fdopen(ends[0], "r") : NULL;
    pthread_create(&reader, NULL, read_for_ever, silent);
    for (; ftrylockfile(silent) == 0; sched_yield())
        funlockfile(silent);
    upl_abort(0, "found it");
}

TEST(a_thread_that_is_reading_holds_up_no_flush)
{
    assert_ended(run_scenario(0, "succeed_while_reading"), 0, "found it");
    assert_printed(run_shell("cat log"), "kept");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(then_abort),
        SCENARIO(then_exit),
        SCENARIO(then_die),
        SCENARIO(then_interrupt),
        SCENARIO(write_much_and_die),
        SCENARIO(abort_alone),
        SCENARIO(succeed),
        SCENARIO(give_up),
        SCENARIO(succeed_with_half_a_line),
        SCENARIO(succeed_while_reading),
    };
    bool is_slow = argc > 1 && strcmp(argv[1], "--slow") == 0;
    scenario_dispatch(is_slow ? 1 : argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_abort_flushes_every_rank),
        cmocka_unit_test(an_early_exit_flushes_every_rank),
        cmocka_unit_test(an_interrupt_flushes_every_rank),
        cmocka_unit_test(a_death_flushes_the_survivors),
        cmocka_unit_test(all_that_a_dead_rank_wrote_comes_before_the_message),
        cmocka_unit_test(a_program_by_itself_flushes_too),
        cmocka_unit_test(a_slow_flush_is_finished_whatever_the_status),
        cmocka_unit_test(a_failed_flush_is_no_success),
        cmocka_unit_test(a_thread_that_is_reading_holds_up_no_flush),
    };
    const struct CMUnitTest slow[] = {
        cmocka_unit_test(a_stuck_flush_does_not_hold_up_a_failed_job),
        cmocka_unit_test(a_stuck_flush_is_no_success),
    };
    if (is_slow)
        return cmocka_run_group_tests(slow, scratch_enter, scratch_leave);
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
