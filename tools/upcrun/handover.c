#include "handover.h"

#include "die.h"

#include "job/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* For the launcher to end by itself after a cut link. */
enum { PATIENCE_SECONDS = 3 };

typedef struct words {
    char **list; /* ends with NULL */
    size_t count;
} words;

__attribute__((format(printf, 2, 3))) static void add(words *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line->list = reallocarray(line->list, line->count + 2, sizeof *line->list);
    must(line->list ? vasprintf(&line->list[line->count], format, arguments) : -1,
         "build the launcher's command");
    va_end(arguments);
    line->list[++line->count] = NULL;
}

static int ranks_on(const handover *job, int host)
{
    return job->ranks / job->hosts + (host < job->ranks % job->hosts);
}

/* Open MPI's mpirun, and PRRTE's prterun. */
static void add_mpirun_options(words *line, const handover *job)
{
    add(line, "-n");
    add(line, "%d", job->ranks);
    if (job->names) {
        char *list = NULL;
        FILE *text = must_have(open_memstream(&list, &(size_t){0}));
        const char *name = job->names;
        for (int host = 0; host < job->hosts; host++, name += strcspn(name, ",") + 1)
            fprintf(text, "%s%.*s:%d", host > 0 ? "," : "", (int)strcspn(name, ","), name,
                    ranks_on(job, host));
        must(fclose(text), "build the launcher's command");
        add(line, "--host");
        add(line, "%s", (char *)must_have(list)); /* fclose hides a failed realloc */
        free(list);
    } else {
        add(line, "--map-by");
        add(line, "ppr:%d:node", ranks_on(job, 0));
    }
    if (!job->bind) {
        add(line, "--bind-to");
        add(line, "none");
    }
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, "UPLAND_", strlen("UPLAND_")) == 0 ||
            strncmp(*variable, "UCX_", strlen("UCX_")) == 0) {
            add(line, "-x");
            add(line, "%.*s", (int)strcspn(*variable, "="), *variable);
        }
    }
}

static void add_srun_options(words *line, const handover *job)
{
    add(line, "--mpi=pmix");
    add(line, "--kill-on-bad-exit");
    add(line, "--ntasks=%d", job->ranks);
    add(line, "--nodes=%d", job->hosts);
    if (job->names)
        add(line, "--nodelist=%s", job->names);
    if (!job->bind)
        add(line, "--cpu-bind=none");
}

static void try_launcher(const char *name, void (*add_options)(words *line, const handover *job),
                         const handover *job)
{
    words line = {0};
    add(&line, "%s", name);
    add_options(&line, job);
    for (char **word = job->command; *word; word++)
        add(&line, "%s", *word);
    execvp(name, line.list);
    if (errno != ENOENT)
        err(EXIT_CANNOT_RUN, "cannot run %s", name);
    while (line.count > 0)
        free(line.list[--line.count]);
    free(line.list);
}

static _Noreturn void become_launcher(const handover *job)
{
    if (getenv("SLURM_JOB_ID"))
        try_launcher("srun", add_srun_options, job);
    try_launcher("mpirun", add_mpirun_options, job);
    try_launcher("prterun", add_mpirun_options, job);
    try_launcher("srun", add_srun_options, job);
    errx(EXIT_NOT_FOUND, "a job on several hosts needs mpirun, prterun or srun in PATH; on Debian, "
                         "install openmpi-bin");
}

/* Passes on a piece of the launcher's errors. Returns false at their end. */
static bool pass_on_errors(int errors, bool *link_was_cut)
{
    static char line[4096]; /* its beginning */
    static size_t length;
    char piece[4096];
    ssize_t count = TEMP_FAILURE_RETRY(read(errors, piece, sizeof piece));
    for (ssize_t i = 0; i < count; i++) {
        if (length < sizeof line - 1)
            line[length++] = piece[i];
        if (piece[i] == '\n') {
            line[length] = '\0';
            *link_was_cut |= strstr(line, "upland: rank ") && strstr(line, LAUNCH_CUT_LINK);
            length = 0;
        }
    }
    return count > 0 && fwrite(piece, 1, (size_t)count, stderr) > 0;
}

/* Returns false if the launcher must be killed. */
static bool await_launcher(pid_t launcher, int errors)
{
    enum { ERRORS, END };
    struct pollfd watched[] = {{errors, POLLIN, 0},
                               {(int)syscall(SYS_pidfd_open, launcher, 0), POLLIN, 0}};
    bool link_was_cut = false;
    while (watched[ERRORS].fd >= 0 || watched[END].fd >= 0) {
        if (TEMP_FAILURE_RETRY(poll(watched, 2, link_was_cut ? PATIENCE_SECONDS * 1000 : -1)) == 0)
            return false;
        if (!watched[ERRORS].revents)
            break;
        if (!pass_on_errors(errors, &link_was_cut))
            watched[ERRORS].fd = -1;
    }
    return true;
}

int handover_run(handover job)
{
    job.ranks = job.ranks ? job.ranks : job.hosts;
    int errors[2], status;
    must(pipe2(errors, O_CLOEXEC), "make a pipe");
    pid_t parent = getpid(), launcher = must(fork(), "start the launcher");
    if (launcher == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* and ranks end when their launcher does */
        if (getppid() != parent)
            _exit(EXIT_UPCRUN_FAILED);
        must(dup2(errors[1], STDERR_FILENO), "connect standard error");
        become_launcher(&job);
    }
    close(errors[1]);
    bool has_ended = await_launcher(launcher, errors[0]);
    if (!has_ended)
        kill(launcher, SIGKILL);
    must((int)TEMP_FAILURE_RETRY(waitpid(launcher, &status, 0)), "wait for the launcher");
    return !has_ended ? 1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
