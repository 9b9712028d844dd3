#include "support/run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_MS = 60 * 1000 };

static int open_capture(void)
{
    int file = memfd_create("capture", MFD_CLOEXEC);
    assert_int_equal(fcntl(file, F_SETFL, O_APPEND), 0);
    return file;
}

/* Replaces `*text` with the file's contents, and closes the file. */
static const char *take_text(int file, char **text)
{
    off_t size = lseek(file, 0, SEEK_END);
    free(*text);
    *text = calloc((size_t)size + 1, 1);
    assert_non_null(*text);
    assert_int_equal(pread(file, *text, (size_t)size, 0), size);
    close(file);
    return *text;
}

/* The shell leads a new process group, and ignores no signal, however this program was started. */
__attribute__((format(printf, 2, 0))) static process start(int out, const char *format,
                                                           va_list arguments)
{
    char *command;
    assert_true(vasprintf(&command, format, arguments) >= 0);
    process shell = {.out = open_capture(), .err = open_capture()};

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, out < 0 ? shell.out : out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, shell.err, STDERR_FILENO);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t traits;
    posix_spawnattr_init(&traits);
    posix_spawnattr_setsigdefault(&traits, &all);
    posix_spawnattr_setflags(&traits, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    char *words[] = {"sh", "-c", command, NULL};
    assert_int_equal(posix_spawn(&shell.id, "/bin/sh", &files, &traits, words, environ), 0);
    posix_spawnattr_destroy(&traits);
    posix_spawn_file_actions_destroy(&files);
    free(command);
    return shell;
}

process start_shell(int out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    process shell = start(out, format, arguments);
    va_end(arguments);
    return shell;
}

bool ends_in_time(pid_t id)
{
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, id, 0), .events = POLLIN};
    if (end.fd < 0) {
        assert_int_equal(errno, ESRCH);
        return true;
    }
    bool ended = poll(&end, 1, TIME_LIMIT_MS) == 1;
    close(end.fd);
    return ended;
}

void drop_launchers_race(char *errors)
{
    for (char *at; (at = strstr(errors, ": Warning: setpgid("));) {
        const char *next = at + strcspn(at, "\n");
        next += *next == '\n';
        while (at > errors && at[-1] != '\n')
            at--;
        memmove(at, next, strlen(next) + 1);
    }
}

outcome finish_shell(process shell)
{
    static char *out_text, *err_text;
    bool ended = ends_in_time(shell.id);
    if (!ended)
        kill(-shell.id, SIGKILL);
    int status;
    assert_int_equal(waitpid(shell.id, &status, 0), shell.id);
    outcome result = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                      take_text(shell.out, &out_text), take_text(shell.err, &err_text)};
    drop_launchers_race(err_text);
    if (!ended)
        fail_msg("the command did not end; it wrote: %s%s", result.out, result.err);
    return result;
}

outcome run_shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    process shell = start(-1, format, arguments);
    va_end(arguments);
    return finish_shell(shell);
}

void scenario_dispatch(int argc, char **argv, const scenario *scenarios, size_t count)
{
    if (argc < 2)
        return;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].play();
            exit(0);
        }
    }
    fprintf(stderr, "no scenario is named %s\n", argv[1]);
    exit(99);
}

const char *scenario_program(void)
{
    static char words[2 * PATH_MAX];
    char *path = realpath("/proc/self/exe", NULL);
    assert_non_null(path);
    snprintf(words, sizeof words, "%s '%s'", TEST_EMULATOR, path);
    free(path);
    return words;
}

outcome run_scenario(int ranks, const char *name)
{
    if (ranks == 0)
        return run_shell("exec %s %s", scenario_program(), name);
    return run_shell("exec '%s' -n %d %s %s", TEST_UPCRUN, ranks, scenario_program(), name);
}

void assert_mentions_all(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        if (!strstr(text, *parts))
            fail_msg("expected \"%s\" in: %s", *parts, text);
    }
}

void assert_ended_with(outcome result, int status, const char *const *parts)
{
    const char *newline = strchr(result.err, '\n');
    if (result.status != status || !newline || newline[1] != '\0')
        fail_msg("expected status %d and one line, got %d and: %s", status, result.status,
                 result.err);
    assert_mentions_all(result.err, parts);
}

void assert_printed(outcome result, const char *out)
{
    if (result.status != 0 || *result.err)
        fail_msg("expected success, got status %d and: %s%s", result.status, result.out,
                 result.err);
    assert_string_equal(result.out, out);
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
