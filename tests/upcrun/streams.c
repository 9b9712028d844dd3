/* How the ranks' input and output pass through upcrun. With --hosts, between two hosts. */
#include "support/run.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Shell words for upcrun. Between hosts, a single rank is on the far one. */
#define RANKS_OF UPCRUN " $BOTH_HOSTS -n"
#define ONE_RANK UPCRUN " $FAR_HOST -n 1"

static bool has_hosts;

enum { RANKS = 4, PIECES = 4, LONGEST_PIECE = 400 * 1000 };

/* The longest lines are more than a pipe holds, and more than upcrun holds back. */
static const size_t piece_sizes[] = {1, 20, 1500, LONGEST_PIECE, 20};

/* Each rank writes lines of its own letter, even ranks to stdout and odd ones to stderr. The
 * barriers put other ranks' pieces between any two pieces of a line. */
static void write_lines_in_pieces(void)
{
    static char letters[LONGEST_PIECE + 1];
    upl_check(upl_init());
    memset(letters, 'a' + upl_rank(), LONGEST_PIECE);
    int stream = upl_rank() % 2 == 0 ? STDOUT_FILENO : STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(piece_sizes); i++) {
        for (int piece = 0; piece < PIECES; piece++) {
            dprintf(stream, "%.*s", (int)piece_sizes[i], letters);
            upl_barrier();
        }
        dprintf(stream, "\n");
    }
}

/* Each of `letters` must have all its lines, whole and in order. */
static void assert_lines_whole(const char *text, const char *letters)
{
    size_t seen[128] = {0};
    for (size_t length; *text; text += length + 1) {
        size_t *line = &seen[*text & 127];
        length = strspn(text, (char[]){*text, '\0'});
        assert_non_null(strchr(letters, *text));
        assert_in_range(*line, 0, COUNT_OF(piece_sizes) - 1);
        assert_int_equal(length, PIECES * piece_sizes[(*line)++]);
        assert_int_equal(text[length], '\n');
    }
    for (; *letters; letters++)
        assert_int_equal(seen[(size_t)*letters], COUNT_OF(piece_sizes));
}

TEST(lines_never_mix)
{
    outcome result = run_shell(RANKS_OF " %d %s write_lines_in_pieces", RANKS, scenario_program());
    assert_int_equal(result.status, 0);
    assert_lines_whole(result.out, "ac");
    assert_lines_whole(result.err, "bd");
}

TEST(lines_never_mix_when_both_streams_go_to_one_place)
{
    const char *const places[] = {">both 2>&1; cat both", "2>&1 | cat"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        outcome result = run_shell(RANKS_OF " %d %s write_lines_in_pieces %s", RANKS,
                                   scenario_program(), places[i]);
        assert_lines_whole(result.out, "abcd");
    }
}

TEST(unfinished_last_lines_do_not_run_together)
{
    outcome result = run_shell(RANKS_OF " 3 printf half");
    assert_mentions(result.out, "half\nhalf\nhalf");
}

TEST(one_rank_s_bytes_pass_unchanged)
{
    assert_printed(run_shell("cat %s >bytes && " ONE_RANK " cat <bytes | cmp - bytes", UPCRUN), "");
}

static void read_in_turn(void)
{
    upl_check(upl_init());
    for (int rank = upl_ranks() - 1; rank >= 0; rank--) {
        char line[16];
        while (rank == upl_rank() && fgets(line, sizeof line, stdin))
            printf("rank %d read %s", rank, line);
        upl_barrier();
    }
}

TEST(only_rank_0_gets_the_input)
{
    assert_printed(
        run_shell("printf 'a\\nb\\n' | " RANKS_OF " 3 %s read_in_turn", scenario_program()),
        "rank 0 read a\nrank 0 read b\n");
}

TEST(closed_standard_streams_do_no_harm)
{
    assert_printed(run_shell(RANKS_OF " 2 %s read_in_turn <&- >&- 2>&-", scenario_program()), "");
}

TEST(results_for_a_closed_output_are_a_failure)
{
    assert_ended(run_shell(RANKS_OF " 2 echo words >&-"), 1, "cannot write the job's output");
    assert_printed(run_shell(RANKS_OF " 2 sh -c 'echo words >&2' >&- 2>/dev/null"), "");
}

TEST(a_reader_that_leaves_ends_the_job_quietly)
{
    outcome result = run_shell("{ " RANKS_OF " 2 yes; echo $? >status; } | head -n 1; cat status");
    assert_printed(result, "y\n141\n");
}

TEST(a_full_disk_is_a_failure)
{
    assert_ended(run_shell(RANKS_OF " 2 echo words >/dev/full"), 1, "No space left on device");
    assert_ended(run_shell(RANKS_OF " 2 yes >/dev/full"), 1, "No space left on device");
}

TEST(full_errors_are_a_failure_and_no_hang)
{
    assert_int_equal(run_shell(RANKS_OF " 2 sh -c 'seq 100000 >&2' 2>/dev/full").status, 1);
}

/* The rank writes only once the reader has gone. */
TEST(output_that_nobody_read_is_no_success)
{
    assert_printed(run_shell("mkfifo gone; { " ONE_RANK " sh -c ': <gone; echo late'; "
                             "echo $? >status; } | { exec <&-; : >gone; }; cat status"),
                   "141\n");
}

/* The reader begins only after the rank has died, with more on its way than a pipe holds. */
TEST(a_slow_reader_gets_all_that_came_before_a_crash)
{
    write_file("doomed", "seq 20000; echo $$ >ready; kill -KILL $$");
    outcome result = run_shell("mkfifo ready; " ONE_RANK " sh doomed | "
                               "{ tail --pid=$(cat ready) -s 0.1 -f /dev/null; wc -l; }");
    assert_string_equal(result.out, "20000\n");
    assert_mentions(result.err, "killed by signal 9");
}

/* As with bash's `> >(sort)`, the reader is upcrun's child, and still at work when the job ends. */
TEST(a_reader_that_upcrun_inherited_outlives_a_failed_job)
{
    outcome result = run_shell("mkfifo feed; (sort <feed & exec " ONE_RANK
                               " sh -c 'echo kept; exit 3' >feed) | cat");
    assert_string_equal(result.out, "kept\n");
}

/* Leaves a process that holds the rank's output open until the FIFO is opened. */
TEST(a_background_child_does_not_keep_the_job_waiting)
{
    assert_printed(run_shell("mkfifo hold; " ONE_RANK " sh -c 'cat hold & echo done'; : >hold"),
                   "done\n");
}

static void report_terminals(void)
{
    upl_check(upl_init());
    printf("rank %d: %d%d%d\n", upl_rank(), isatty(STDIN_FILENO), isatty(STDOUT_FILENO),
           isatty(STDERR_FILENO));
}

TEST(ranks_see_a_terminal_where_upcrun_has_one)
{
    const char *program = scenario_program();
    assert_mentions(run_shell(RANKS_OF " 2 %s report_terminals", program).out, "rank 0: 000\n",
                    "rank 1: 000\n");
    assert_mentions(run_shell(ON_TERMINAL(RANKS_OF " 2 %s report_terminals"), program).out,
                    has_hosts ? "rank 0: 011\r\n" : "rank 0: 111\r\n", "rank 1: 011\r\n");
    assert_mentions(run_shell(ON_TERMINAL(RANKS_OF " 2 %s report_terminals | cat"), program).out,
                    has_hosts ? "rank 0: 001\r\n" : "rank 0: 101\r\n", "rank 1: 001\r\n");
}

/* The prompt is answered only once it has been seen. The terminal echoes the answer. */
TEST(a_terminal_shows_a_prompt_before_its_line_ends)
{
    write_file("ask", "printf name?; read name; echo hello $name");
    assert_printed(run_shell("mkfifo keys; " ON_TERMINAL(
                       ONE_RANK " sh ask") " <>keys |"
                                           "{ head -c 5; echo Ada >keys; cat; }"),
                   "name?Ada\r\nhello Ada\r\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(write_lines_in_pieces),
        SCENARIO(read_in_turn),
        SCENARIO(report_terminals),
    };
    has_hosts = argc > 1 && strcmp(argv[1], "--hosts") == 0;
    setenv("BOTH_HOSTS", has_hosts ? "--hosts h0,h1" : "", true);
    setenv("FAR_HOST", has_hosts ? "--hosts h1" : "", true);
    scenario_dispatch(has_hosts ? 1 : argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_never_mix),
        cmocka_unit_test(lines_never_mix_when_both_streams_go_to_one_place),
        cmocka_unit_test(unfinished_last_lines_do_not_run_together),
        cmocka_unit_test(one_rank_s_bytes_pass_unchanged),
        cmocka_unit_test(only_rank_0_gets_the_input),
        cmocka_unit_test(closed_standard_streams_do_no_harm),
        cmocka_unit_test(results_for_a_closed_output_are_a_failure),
        cmocka_unit_test(a_reader_that_leaves_ends_the_job_quietly),
        cmocka_unit_test(a_full_disk_is_a_failure),
        cmocka_unit_test(full_errors_are_a_failure_and_no_hang),
        cmocka_unit_test(output_that_nobody_read_is_no_success),
        cmocka_unit_test(a_slow_reader_gets_all_that_came_before_a_crash),
        cmocka_unit_test(a_reader_that_upcrun_inherited_outlives_a_failed_job),
        cmocka_unit_test(a_background_child_does_not_keep_the_job_waiting),
        cmocka_unit_test(ranks_see_a_terminal_where_upcrun_has_one),
        cmocka_unit_test(a_terminal_shows_a_prompt_before_its_line_ends),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
