#include "spawn.h"

#include "die.h"

#include "job/lifeline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { OUR_END, THEIR_END };

struct spawner {
    char **command;
    const placement *places;
    bool bind;
    pid_t parent;
    int segment;
    int lifeline[2];
    sigset_t signal_mask;
    struct rlimit open_files;
};

spawner *spawner_create(char **command, const placement *places, bool bind)
{
    spawner *starter = must_have(malloc(sizeof *starter));
    *starter = (spawner){.command = command, .places = places, .bind = bind, .parent = getpid()};
    starter->segment = must(memfd_create("upland", 0), "create the shared segment");
    must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, starter->lifeline), "create a socket pair");
    must(fcntl(starter->lifeline[OUR_END], F_SETFD, FD_CLOEXEC), "keep a socket from the ranks");
    sigprocmask(SIG_SETMASK, NULL, &starter->signal_mask);

    /* upcrun holds two pipes for each rank. */
    must(getrlimit(RLIMIT_NOFILE, &starter->open_files), "read the limit on open files");
    rlim_t most = starter->open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    return starter;
}

void spawner_destroy(spawner *starter)
{
    close(starter->segment);
    close(starter->lifeline[THEIR_END]);
    free(starter);
}

int spawner_lifeline(const spawner *starter)
{
    return starter->lifeline[OUR_END];
}

static void export_number(const char *name, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    must(setenv(name, text, 1), "set the environment");
}

static void export_launch(const spawner *starter, int rank)
{
    const int fields[LAUNCH_FIELDS] = {
        [LAUNCH_VERSION] = LAUNCH_PROTOCOL,
        [LAUNCH_RANK] = rank,
        [LAUNCH_RANKS] = placement_ranks(starter->places),
        [LAUNCH_CORES] = placement_processors(starter->places),
        [LAUNCH_SEGMENT] = starter->segment,
        [LAUNCH_LIFELINE] = starter->lifeline[THEIR_END],
    };
    char text[LAUNCH_FIELDS * 16];
    for (int i = 0, used = 0; i < LAUNCH_FIELDS; i++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%d:", fields[i]);
    must(setenv(LAUNCH_VARIABLE, text, 1), "set the environment");
    export_number("UPLAND_RANK", rank);
    export_number("UPLAND_RANKS", fields[LAUNCH_RANKS]);
}

static void connect_streams(int rank, rank_streams streams)
{
    must(dup2(streams.out, STDOUT_FILENO), "connect standard output");
    must(dup2(streams.err, STDERR_FILENO), "connect standard error");
    if (rank != 0) {
        close(STDIN_FILENO);
        must(open("/dev/null", O_RDONLY), "open /dev/null"); /* takes the lowest number */
    }
}

static _Noreturn void become_rank(const spawner *starter, int rank, rank_streams streams)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != starter->parent) /* it died before that took effect */
        _exit(EXIT_UPCRUN_FAILED);
    connect_streams(rank, streams);
    export_launch(starter, rank);
    if (starter->bind)
        placement_bind(starter->places, rank);
    setrlimit(RLIMIT_NOFILE, &starter->open_files);
    sigprocmask(SIG_SETMASK, &starter->signal_mask, NULL);
    execvp(starter->command[0], starter->command);

    int cause = errno;
    int status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    bool searched = cause == ENOENT && !strchr(starter->command[0], '/');
    char message[sizeof(notice){0}.message];
    snprintf(message, sizeof message, "cannot run %s: %s", starter->command[0],
             searched ? "it is not in PATH; for a file in this folder, put ./ before the name"
                      : strerror(cause));
    lifeline_send(starter->lifeline[THEIR_END], NOTICE_END, rank, status, message);
    _exit(status);
}

pid_t spawner_start(const spawner *starter, int rank, rank_streams streams)
{
    pid_t child = must(fork(), "start another rank (see ulimit -u)");
    if (child == 0)
        become_rank(starter, rank, streams);
    close(streams.out);
    if (streams.err != streams.out)
        close(streams.err);
    return child;
}
