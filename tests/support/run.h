/* Tests that watch a whole job from outside: its output, its message and its exit status. */
#ifndef TESTS_SUPPORT_RUN_H
#define TESTS_SUPPORT_RUN_H

#include "support/test.h"

#include <sys/types.h>

/* The shell word for the launcher. */
#define UPCRUN "'" TEST_UPCRUN "'"

/* Shell words that run a command on a terminal. Their input is typed at it, and their output is all
 * that it shows. The command stands in double quotes. */
#define ON_TERMINAL(command) "SHELL=/bin/sh script -qec \"" command "\" /dev/null"

/* Valid until the next run. */
typedef struct outcome {
    int status; /* the exit status, or 128 plus the signal */
    const char *out;
    const char *err;
} outcome;

/* Runs a printf-style command with /bin/sh and no input. Fails if it takes a minute. */
__attribute__((format(printf, 1, 2))) outcome run_shell(const char *format, ...);

typedef struct process {
    pid_t id; /* also its process group */
    int out, err;
} process;

/* run_shell in two steps. Standard output goes to the descriptor `out`, not to the outcome. */
__attribute__((format(printf, 2, 3))) process start_shell(int out, const char *format, ...);
outcome finish_shell(process shell);

/* mpirun calls setpgid on each child, and warns if that has done so itself and gone on to exec.
 * This removes those lines, which mean nothing; finish_shell calls it. */
void drop_launchers_race(char *errors);

/* Waits up to a minute for any process to end. */
bool ends_in_time(pid_t id);

/* A scenario is what the ranks of one such job do. It lives in the test program, which starts
 * itself with the scenario's name as its argument. */
typedef struct scenario {
    const char *name;
    void (*play)(void);
} scenario;

/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

/* Call first in main. If the program was given a scenario's name, plays it and exits with 0. */
void scenario_dispatch(int argc, char **argv, const scenario *scenarios, size_t count);

/* The shell words that start this program, under the emulator if there is one. */
const char *scenario_program(void);

/* Runs a scenario under upcrun or, if `ranks` is 0, by itself. */
outcome run_scenario(int ranks, const char *name);

/* Fails unless `text` contains each of the strings that follow. */
#define assert_mentions(text, ...) assert_mentions_all(text, (const char *[]){__VA_ARGS__, NULL})
void assert_mentions_all(const char *text, const char *const *parts);

/* Fails unless the job ended with `status` and exactly one line of errors, with these strings. */
#define assert_ended(result, status, ...)                                                          \
    assert_ended_with(result, status, (const char *[]){__VA_ARGS__, NULL})
void assert_ended_with(outcome result, int status, const char *const *parts);

/* Fails unless the command succeeded, with no errors and exactly this output. */
void assert_printed(outcome result, const char *out);

size_t occurrences(const char *text, const char *part);

#endif
