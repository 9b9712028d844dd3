/* For tests that watch jobs and their reports. With --hosts, a test runs its jobs on two hosts. */
#ifndef TESTS_OBSERVE_JOBS_H
#define TESTS_OBSERVE_JOBS_H

#include "net/pair.h"

#include <string.h>

static const char *launcher = UPCRUN " --no-bind";

/* Call in the place of scenario_dispatch. Returns whether there are two hosts. */
static inline bool jobs_dispatch(int argc, char **argv, const scenario *scenarios, size_t count)
{
    bool has_hosts = argc > 1 && strcmp(argv[1], "--hosts") == 0;
    if (has_hosts)
        launcher = UPCRUN " --no-bind --hosts h0,h1";
    scenario_dispatch(has_hosts ? 1 : argc, argv, scenarios, count);
    return has_hosts;
}

static inline outcome run_job(const char *options, int ranks, const char *name)
{
    return run_shell("exec %s %s -n %d %s %s", launcher, options, ranks, scenario_program(), name);
}

typedef struct expected_line {
    char text[256];
} expected_line;

/* The end of a line of a report, about the line of `file` that holds the comment `mark`. */
static inline expected_line at_mark(const char *words, const char *file, const char *mark)
{
    char comment[64], text[256];
    snprintf(comment, sizeof comment, "/* %s */", mark);
    FILE *source = fopen(file, "r");
    assert_non_null(source);
    int number = 1;
    while (fgets(text, sizeof text, source) && !strstr(text, comment))
        number++;
    fclose(source);
    expected_line line;
    snprintf(line.text, sizeof line.text, "%s, at %s:%d\n", words, file, number);
    return line;
}

#define AT(words, mark) at_mark(words, __FILE__, mark).text
#define PLACE(mark) (AT("", mark) + strlen(", at "))

#endif
