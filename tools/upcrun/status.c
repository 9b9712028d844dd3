#include "status.h"

#include "die.h"

#include "base/clock.h"
#include "global/control.h"
#include "job/cluster.h"
#include "job/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a rank to take the request; and for the report, in which each place takes time to name. */
enum { TAKING_SECONDS = SURVEY_PATIENCE_SECONDS, REPORTING_SECONDS = 30 };

static int segment_of(pid_t process)
{
    glob_t descriptors = {0};
    int segment = -1;
    glob(phrase_of("/proc/%d/fd/*", process).text, 0, NULL, &descriptors);
    for (size_t i = 0; i < descriptors.gl_pathc && segment < 0; i++) {
        char target[64] = "";
        if (readlink(descriptors.gl_pathv[i], target, sizeof target - 1) > 0 &&
            strcmp(target, "/memfd:upland (deleted)") == 0)
            segment = open(descriptors.gl_pathv[i], O_RDWR | O_CLOEXEC);
    }
    globfree(&descriptors);
    return segment;
}

/* The first that the process or a descendant holds, or -1. */
static int find_segment(pid_t process)
{
    int segment = segment_of(process);
    glob_t lists = {0};
    glob(phrase_of("/proc/%d/task/*/children", process).text, 0, NULL, &lists);
    char *word = NULL;
    size_t size = 0;
    for (size_t i = 0; i < lists.gl_pathc && segment < 0; i++) {
        FILE *children = fopen(lists.gl_pathv[i], "re");
        while (children && segment < 0 && getdelim(&word, &size, ' ', children) > 0)
            segment = find_segment((pid_t)strtol(word, NULL, 10));
        if (children)
            fclose(children);
    }
    free(word);
    globfree(&lists);
    return segment;
}

static survey_state *attach(pid_t process)
{
    if (kill(process, 0) != 0)
        err(EXIT_UPCRUN_FAILED, "cannot look at process %d", process);
    int segment = find_segment(process);
    if (segment < 0)
        errx(EXIT_UPCRUN_FAILED,
             "process %d has no rank of a job on this host; give the id of upcrun, or of a rank on "
             "that rank's host",
             process);
    must(flock(segment, LOCK_EX), "wait for another upcrun --status");
    struct stat file;
    void *words = NULL;
    if (fstat(segment, &file) == 0 && (size_t)file.st_size > sizeof(host_control) &&
        segment_attach(segment, sizeof(host_control), &words) != UPL_OK)
        errx(EXIT_UPCRUN_FAILED, "%s", upl_error_message());
    if (!words || ((host_control *)words)->survey.protocol != cluster_protocol)
        errx(EXIT_UPCRUN_FAILED,
             "the ranks of process %d cannot be asked: they have not called upl_init, were started "
             "with no launcher, or have another version of Upland",
             process);
    return &((host_control *)words)->survey;
}

static bool is_answered(void *state)
{
    return ((survey_state *)state)->request == REQUEST_NONE;
}

static bool await_answer(survey_state *state, uint64_t seconds)
{
    return wait_until_by(&state->event, WAIT_ALL_CHANNELS, is_answered, state,
                         clock_now() + seconds * NS_PER_SECOND);
}

void status_show(pid_t process)
{
    survey_state *state = attach(process);
    state->request = REQUEST_MADE;
    wait_wake(&state->event, WAIT_ALL_CHANNELS);
    if (!await_answer(state, TAKING_SECONDS) &&
        (atomic_compare_exchange_strong(&state->request, &(survey_request){REQUEST_MADE},
                                        REQUEST_NONE) ||
         !await_answer(state, REPORTING_SECONDS)))
        errx(EXIT_UPCRUN_FAILED, "no rank of process %d answers: they are stopped, or have ended",
             process);
    printf("%.*s", (int)sizeof state->report, state->report);
}
