/* upcrun: starts a job's ranks on this host, relays their output, and ends them together. */
#include "die.h"
#include "placement.h"
#include "relay.h"
#include "spawn.h"
#include "supervise.h"

#include "base/settings.h"
#include "job/launch.h"

#include <upland/version.h>

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

typedef struct options {
    int ranks; /* 0 for one on each core */
    bool bind;
    char **command;
} options;

static _Noreturn void help(void)
{
    printf("Usage: upcrun [OPTION]... PROGRAM [ARGUMENT]...\n"
           "Run PROGRAM as a job of several ranks.\n\n"
           "  -n, --ranks N  start N ranks, up to %d (default: one for each usable core)\n"
           "      --no-bind  do not bind ranks to cores\n"
           "  -h, --help     print this help\n"
           "      --version  print the version\n\n"
           "Settings, from the environment, with their defaults:\n",
           LAUNCH_MAX_RANKS);
    settings_print_help(stdout);
    exit(0);
}

static int parse_ranks(const char *text)
{
    char *end;
    long ranks = strtol(text, &end, 10);
    if (*end || ranks < 1 || ranks > LAUNCH_MAX_RANKS)
        errx(EXIT_USAGE, "-n is \"%s\"; it must be a number of ranks from 1 to %d", text,
             LAUNCH_MAX_RANKS);
    return (int)ranks;
}

static options parse_options(int argc, char **argv)
{
    static const struct option names[] = {{"ranks", required_argument, NULL, 'n'},
                                          {"no-bind", no_argument, NULL, 'b'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    options chosen = {.bind = true};
    argv[0] = "upcrun"; /* for getopt's messages */
    for (int option; (option = getopt_long(argc, argv, "+n:h", names, NULL)) != -1;) {
        switch (option) {
        case 'n': chosen.ranks = parse_ranks(optarg); break;
        case 'b': chosen.bind = false; break;
        case 'h': help();
        case 'v': printf("upcrun (Upland) %s\n", upl_version_string()); exit(0);
        default: errx(EXIT_USAGE, "see upcrun --help");
        }
    }
    if (optind >= argc)
        errx(EXIT_USAGE, "no program was given; see upcrun --help");
    chosen.command = argv + optind;
    return chosen;
}

/* Otherwise a descriptor of ours could take a closed stream's number. */
static void open_standard_streams(void)
{
    int descriptor;
    while ((descriptor = must(open("/dev/null", O_RDWR), "open /dev/null")) <= STDERR_FILENO) {}
    close(descriptor);
}

int main(int argc, char **argv)
{
    options chosen = parse_options(argc, argv);
    open_standard_streams();
    placement *places = placement_create(chosen.ranks);
    int ranks = placement_ranks(places);

    spawner *starter = spawner_create(chosen.command, places, chosen.bind);
    supervisor *watcher = supervisor_create(ranks, spawner_lifeline(starter));
    relay *output = relay_create(ranks);
    for (int rank = 0; rank < ranks; rank++)
        supervisor_add(watcher, rank, spawner_start(starter, rank, relay_connect(output)));
    spawner_destroy(starter);
    placement_destroy(places);

    relay_start(output);
    verdict outcome = supervisor_run(watcher);
    return relay_finish(output, outcome.exit_status, outcome.message);
}
