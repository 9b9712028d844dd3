#include "support/compare.h"

#include "support/text.h"

#include <err.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOURCE "cases.upc"

enum { MOST_SOURCES_SHOWN = 3, LONGEST_LINE = 512 };

typedef enum build { REFERENCE, TESTED } build;
static const char *const build_names[] = {"reference", "tested"};

typedef struct batch {
    const trial *chosen;
    seeds range;
    verdict *verdict;
    bool *has_failed; /* for each seed */
} batch;

__attribute__((format(printf, 1, 2))) static pid_t start(const char *format, ...)
{
    char *words[] = {"sh", "-c", NULL, NULL};
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&words[2], format, arguments);
    va_end(arguments);
    fflush(stdout);
    pid_t shell;
    if (length < 0 || posix_spawn(&shell, "/bin/sh", NULL, NULL, words, environ) != 0)
        errx(2, "cannot run the shell");
    free(words[2]);
    return shell;
}

/* Returns the exit status, or 128 plus the signal. */
static int finish(pid_t shell)
{
    int status;
    if (waitpid(shell, &status, 0) != shell)
        err(2, "waitpid");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static FILE *open_in(const trial *chosen, const char *name, const char *mode)
{
    char *path;
    if (asprintf(&path, "%s/%s", chosen->folder, name) < 0)
        err(2, "%s", name);
    FILE *file = fopen(path, mode);
    if (!file)
        err(2, "%s", path);
    free(path);
    return file;
}

static void write_case(FILE *out, const trial *chosen, unsigned seed)
{
    text_restart(seed);
    fprintf(out, "/* seed %u */\n", seed);
    for (const char *at = chosen->cases->write_case(seed, chosen->checks_itself); *at; at++) {
        if (*at == '@')
            fprintf(out, "_%u", seed);
        else
            fputc(*at, out);
    }
    fputc('\n', out);
}

void write_program(FILE *out, const trial *chosen, seeds range)
{
    fprintf(out, "#include \"%s/harness.h\"\n\n", chosen->cases->name);
    for (unsigned seed = range.first; seed <= range.last; seed++)
        write_case(out, chosen, seed);
    fputs("static void (*const tests[])(void) = {\n", out);
    for (unsigned seed = range.first; seed <= range.last; seed++)
        fprintf(out, "    test_%u,\n", seed);
    fputs("    NULL};\n\nint main(void)\n{\n    run_all(tests);\n}\n", out);
}

static bool is_plain(const trial *chosen, build which)
{
    return chosen->cases->has_plain_reference && (which == REFERENCE || chosen->checks_itself);
}

static pid_t start_build(const trial *chosen, build which)
{
    const char *folder = chosen->folder, *program = build_names[which];
    const char *flags = which == REFERENCE ? chosen->reference_flags : chosen->flags;
    if (is_plain(chosen, which))
        return start("$UPCC_CC -w -I'" TEST_FOLDER "' %s -x c '%s/" SOURCE "' -o '%s/%s' -lm",
                     flags, folder, folder, program);
    char threads[16] = "";
    if (chosen->static_threads)
        snprintf(threads, sizeof threads, "-T%d", chosen->static_threads);
    return start("'%s' -w -I'" TEST_FOLDER "' %s %s '%s/" SOURCE "' -o '%s/%s'", chosen->upcc,
                 threads, flags, folder, folder, program);
}

static pid_t start_job(const trial *chosen, job shape, build which, const char *output)
{
    const char *folder = chosen->folder, *program = build_names[which];
    if (is_plain(chosen, which))
        return start("TEST_THREADS=%d '%s/%s' </dev/null >'%s/%s'",
                     shape.hosts * shape.ranks_on_each, folder, program, folder, output);
    if (shape.hosts == 1)
        return start("'" TEST_UPCRUN "' -n %d '%s/%s' </dev/null >'%s/%s'", shape.ranks_on_each,
                     folder, program, folder, output);
    return start("'" TEST_FOLDER "/net/job.sh' %d %d \"$(realpath '%s/%s')\" </dev/null >'%s/%s'",
                 shape.hosts, shape.ranks_on_each, folder, program, folder, output);
}

static void show_case(const trial *chosen, unsigned seed, verdict *so_far)
{
    if (so_far->failures++ < MOST_SOURCES_SHOWN)
        write_case(stdout, chosen, seed);
}

/* `expected` and `actual` are lines of checksums, or null. */
static void report(batch *self, unsigned seed, job shape, const char *what, const char *expected,
                   const char *actual)
{
    bool *has_failed = &self->has_failed[seed - self->range.first];
    if (*has_failed)
        return;
    *has_failed = true;
    printf("seed %u %s, with %s THREADS, on %dx%d\n", seed, what,
           self->chosen->static_threads ? "static" : "dynamic", shape.hosts, shape.ranks_on_each);
    if (expected)
        printf("  %s\n  reference: %s  tested:    %s", self->chosen->cases->checksums, expected,
               actual);
    show_case(self->chosen, seed, self->verdict);
}

/* Passes over whatever else a launcher prints. */
static bool read_line(FILE *output, unsigned seed, char line[LONGEST_LINE])
{
    while (fgets(line, LONGEST_LINE, output)) {
        char *end;
        if (strtoul(line, &end, 10) == seed && *end == ' ')
            return true;
    }
    return false;
}

/* Returns the last seed that was reached. */
static unsigned compare_outputs(batch *self, job shape, const char *reference_name)
{
    FILE *reference = open_in(self->chosen, reference_name, "r");
    FILE *tested = open_in(self->chosen, "tested.out", "r");
    unsigned seed = self->range.first;
    for (;; seed++) {
        char expected[LONGEST_LINE], actual[LONGEST_LINE];
        bool has_expected = read_line(reference, seed, expected);
        if (!has_expected || !read_line(tested, seed, actual)) {
            report(self, seed, shape,
                   has_expected ? "did not finish" : "did not finish in the reference", NULL, NULL);
            break;
        }
        if (strcmp(expected, actual) != 0)
            report(self, seed, shape, "differs", expected, actual);
        if (seed == self->range.last)
            break;
    }
    fclose(reference);
    fclose(tested);
    return seed;
}

/* Results do not depend on the hosts, so the reference runs on one, once for each size. */
static unsigned run_jobs(batch *self)
{
    const trial *chosen = self->chosen;
    bool has_reference[MOST_THREADS + 1] = {false};
    for (size_t i = 0; i < chosen->job_count; i++) {
        job shape = chosen->jobs[i];
        int threads = shape.hosts * shape.ranks_on_each, status = 0;
        char reference[32];
        snprintf(reference, sizeof reference, "reference%d.out", threads);
        if (!has_reference[threads])
            status = finish(start_job(chosen, (job){1, threads}, REFERENCE, reference));
        has_reference[threads] = true;
        int tested_status = finish(start_job(chosen, shape, TESTED, "tested.out"));
        if (shape.hosts > 1 && tested_status == TEST_SKIPPED) {
            self->verdict->lacks_hosts = true;
            continue;
        }
        unsigned reached = compare_outputs(self, shape, reference);
        if (status != 0 || tested_status != 0)
            report(self, reached, shape, "was the last in a job that failed", NULL, NULL);
        self->range.last = reached;
    }
    return self->range.last;
}

static void find_what_does_not_compile(const trial *chosen, seeds range, verdict *so_far)
{
    if (range.first == range.last) {
        printf("seed %u does not compile\n", range.first);
        show_case(chosen, range.first, so_far);
        return;
    }
    unsigned middle = range.first + (range.last - range.first) / 2, before = so_far->failures;
    compare(chosen, (seeds){range.first, middle}, so_far);
    if (so_far->failures == before)
        compare(chosen, (seeds){middle + 1, range.last}, so_far);
    if (so_far->failures == before) {
        printf("seeds %u-%u compile only apart\n", range.first, range.last);
        so_far->failures++;
    }
}

void compare(const trial *chosen, seeds range, verdict *so_far)
{
    FILE *source = open_in(chosen, SOURCE, "w");
    write_program(source, chosen, range);
    if (fclose(source) != 0)
        err(2, "%s/" SOURCE, chosen->folder);
    pid_t tested = start_build(chosen, TESTED);
    int reference_status = finish(start_build(chosen, REFERENCE));
    if (finish(tested) != 0 || reference_status != 0) {
        find_what_does_not_compile(chosen, range, so_far);
        return;
    }
    batch self = {chosen, range, so_far, calloc(range.last - range.first + 1, sizeof(bool))};
    if (!self.has_failed)
        err(2, "calloc");
    unsigned reached = run_jobs(&self);
    free(self.has_failed);
    if (reached < range.last)
        printf("seeds %u-%u came after it, and were not compared\n", reached + 1, range.last);
}
