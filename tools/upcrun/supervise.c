#include "supervise.h"

#include "die.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long ranks have to flush their streams before they are killed. */
enum { GRACE_MS = 500, NS_PER_MS = 1000 * 1000, NOBODY = -1 };

typedef enum rank_stage { STARTED, JOINED, FAILED, FINISHED } rank_stage;

typedef struct rank_state {
    pid_t process; /* 0 once reaped */
    rank_stage stage;
    int exit_status;
} rank_state;

struct supervisor {
    int signals;
    sigset_t callers_mask;
    int lifeline; /* -1 once the job is ending */
    int ranks;
    int running;
    bool any_joined;
    int deserter;   /* a rank that exited with 0 and never joined: a fault only if another does */
    notice failure; /* the first from upl_init; its message is empty until then */
    uint64_t kill_at;
    verdict outcome;
    rank_state state[];
};

static bool is_ending(const supervisor *self)
{
    return self->lifeline < 0;
}

/* The first cause is the job's; the rest are its effects. */
__attribute__((format(printf, 3, 4))) static void end_job(supervisor *self, int exit_status,
                                                          const char *format, ...)
{
    if (is_ending(self))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->outcome.message, sizeof self->outcome.message, format, arguments);
    va_end(arguments);
    self->outcome.exit_status = exit_status;
    close(self->lifeline);
    self->lifeline = -1;
    self->kill_at = clock_now() + (uint64_t)GRACE_MS * NS_PER_MS;
}

static void check_desertion(supervisor *self)
{
    if (self->any_joined && self->deserter != NOBODY)
        end_job(self, 1, "rank %d exited without calling upl_init, but other ranks wait for it",
                self->deserter);
}

static void hear(supervisor *self, const notice *heard)
{
    rank_state *rank = &self->state[heard->rank];
    if (heard->kind == NOTICE_END) {
        end_job(self, heard->exit_status, "%.*s", (int)sizeof heard->message, heard->message);
    } else if (heard->kind == NOTICE_FAILED) {
        rank->stage = FAILED;
        if (!*self->failure.message)
            self->failure = *heard;
    } else if (heard->kind == NOTICE_FINISHED) {
        rank->stage = FINISHED;
    } else if (rank->stage != STARTED) {
        end_job(self, 1, "two programs joined as rank %d; use one upcrun for each", heard->rank);
    } else {
        rank->stage = JOINED;
        self->any_joined = true;
        check_desertion(self);
    }
}

/* Returns false if no rank can send any more. */
static bool read_notices(supervisor *self)
{
    notice heard;
    ssize_t size = 0;
    while (!is_ending(self) &&
           (size = recv(self->lifeline, &heard, sizeof heard, MSG_DONTWAIT)) > 0) {
        if (size == sizeof heard && heard.rank >= 0 && heard.rank < self->ranks)
            hear(self, &heard);
    }
    return size != 0;
}

static void judge_exit(supervisor *self, int rank, int wait_status)
{
    int code = self->state[rank].exit_status = WEXITSTATUS(wait_status);
    if (WIFSIGNALED(wait_status)) {
        int number = WTERMSIG(wait_status);
        end_job(self, 128 + number, "rank %d was killed by signal %d (%s)%s", rank, number,
                strsignal(number), number == SIGKILL ? "; the host may be out of memory" : "");
    } else if (self->state[rank].stage == FAILED) {
        end_job(self, code ? code : 1, "rank %d exited after upl_init had failed: %.*s", rank,
                (int)sizeof self->failure.message, self->failure.message);
    } else if (self->state[rank].stage == JOINED) {
        end_job(self, code ? code : 1,
                "rank %d exited with status %d before the final barrier, as by _exit", rank, code);
    } else if (self->state[rank].stage == STARTED && code != 0) {
        end_job(self, code, "rank %d exited with status %d", rank, code);
    } else if (self->state[rank].stage == STARTED) {
        self->deserter = rank;
        check_desertion(self);
    }
}

static void reap(supervisor *self)
{
    int wait_status;
    for (pid_t child; (child = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        read_notices(self); /* what a rank said before it died comes first */
        for (int rank = 0; rank < self->ranks; rank++) {
            if (self->state[rank].process == child) {
                self->state[rank].process = 0;
                self->running--;
                judge_exit(self, rank, wait_status);
            }
        }
    }
}

static void read_signals(supervisor *self)
{
    struct signalfd_siginfo caught;
    while (read(self->signals, &caught, sizeof caught) > 0) {
        int number = (int)caught.ssi_signo;
        if (number != SIGCHLD)
            end_job(self, 128 + number, "upcrun got signal %d (%s)", number, strsignal(number));
    }
}

/* As a subreaper, upcrun inherits what dead ranks and wrappers leave behind. Each is its child and
 * not yet reaped, so the id cannot have passed to another process. */
static void kill_descendants(const supervisor *self)
{
    for (int rank = 0; rank < self->ranks; rank++) {
        if (self->state[rank].process != 0)
            kill(self->state[rank].process, SIGKILL);
    }
    for (bool found = true; found;) {
        FILE *children = fopen("/proc/thread-self/children", "re");
        char *word = NULL;
        size_t size = 0;
        for (found = false; children && getdelim(&word, &size, ' ', children) > 0;) {
            pid_t child = (pid_t)strtol(word, NULL, 10);
            found |= child > 0 && kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child;
        }
        free(word);
        if (children)
            fclose(children);
    }
}

supervisor *supervisor_create(int ranks, int lifeline)
{
    supervisor *self = must_have(calloc(1, sizeof *self + (size_t)ranks * sizeof(rank_state)));
    *self = (supervisor){.lifeline = lifeline, .ranks = ranks, .deserter = NOBODY};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, exit statuses would be lost */

    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGTERM);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, &self->callers_mask);
    self->signals = must(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals");
    return self;
}

void supervisor_add(supervisor *self, int rank, pid_t process)
{
    self->state[rank].process = process;
    self->running++;
}

/* In milliseconds, for poll. */
static int time_left(const supervisor *self)
{
    uint64_t now = clock_now();
    return is_ending(self) ? (int)((larger(now, self->kill_at) - now) / NS_PER_MS) : -1;
}

verdict supervisor_run(supervisor *self)
{
    for (bool listening = true; self->running > 0 && time_left(self) != 0;) {
        struct pollfd sources[] = {{self->signals, POLLIN, 0},
                                   {listening ? self->lifeline : -1, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), time_left(self));
        read_signals(self);
        listening = read_notices(self);
        reap(self);
    }

    verdict outcome = self->outcome;
    if (is_ending(self))
        kill_descendants(self);
    for (int rank = 0; !is_ending(self) && rank < self->ranks && !outcome.exit_status; rank++)
        outcome.exit_status = self->state[rank].exit_status;

    /* Writing the last output may block; a signal must be able to end that. */
    read_signals(self);
    pthread_sigmask(SIG_SETMASK, &self->callers_mask, NULL);
    free(self);
    return outcome;
}
