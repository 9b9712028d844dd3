/* Each shepherd passes through three stages: its rank runs, has exited, and has had its output
 * read. Once all are past the first they are told to drain. Once all are past the last, upcrun has
 * everything, and closes their connections; what the launcher says or returns after that is no
 * news. A shepherd that is lost skips to the end, and fails the job. */
#include "oversee.h"

#include "crew.h"
#include "deadline.h"
#include "die.h"
#include "process.h"
#include "pump.h"
#include "relay.h"
#include "status.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LAG_MS = 2000,        /* for a shepherd's answer, beyond its own patience */
    AFTERMATH_MS = 300,   /* for the cause of the launcher's end to arrive by its own way */
    FOREGROUND_MS = 250,  /* between looks at whether a terminal may be read */
    LEAVING_SECONDS = 10, /* for the launcher to end after the job */
    MOST_ASKERS = 16
};

typedef enum stage { RUNNING, EXITED, DRAINED, STAGES } stage;

enum { SIGNALS, CALLS, LAUNCHER, INPUT, FIRST_SHEPHERD };

typedef struct overseer {
    muster *called;
    int ranks;
    judge *referee;
    struct pollfd *watched; /* the sources above, then each control connection */
    stage *stages;
    int reached[STAGES]; /* how many shepherds are at each stage or beyond */
    uint64_t give_up_at; /* on shepherds that hold up a job's end */
    uint64_t mourn_at;   /* the launcher, which ended early */
    bool was_requested;  /* to save, by a signal that may have killed the launcher too */
    bool has_lost;       /* a shepherd */
    bool is_mystery;     /* that loss, or the launcher's end, was the first sign of trouble */
    int askers[MOST_ASKERS], asker_count;
    pump input;
} overseer;

static void send_order(const overseer *self, int rank, job_order given)
{
    int link = self->watched[FIRST_SHEPHERD + rank].fd;
    if (link >= 0)
        link_send(link, &given, sizeof given); /* a failure shows when it is next read */
}

/* Draining waits for upcrun's reader, which may be slow, so only an interrupted job limits it. */
static void renew_patience(overseer *self)
{
    const verdict *ruling = judge_ruling(self->referee);
    bool is_limited =
        (ruling && self->reached[EXITED] < self->ranks) || judge_is_interrupted(self->referee);
    self->give_up_at =
        is_limited ? deadline_in(crew_patience_ms(ruling ? ruling->exit_status : 0) + LAG_MS)
                   : NEVER;
}

static void broadcast(void *context, job_order given)
{
    overseer *self = context;
    for (int rank = 0; rank < self->ranks; rank++)
        send_order(self, rank, given);
    renew_patience(self);
}

static void reach(overseer *self, int rank, stage next)
{
    while (self->stages[rank] < next) {
        stage now = ++self->stages[rank];
        if (++self->reached[now] == self->ranks && now == EXITED)
            broadcast(self, (job_order){ORDER_DRAIN, 0});
    }
}

static void lose(overseer *self, int rank, const char *cause)
{
    int *link = &self->watched[FIRST_SHEPHERD + rank].fd;
    close(*link);
    *link = -1;
    if (self->stages[rank] == DRAINED)
        return;
    self->has_lost = true;
    self->is_mystery |= !judge_ruling(self->referee);
    judge_fail(self->referee, 1, "upcrun lost touch with rank %d on %s: %s", rank,
               self->called->stations[rank].host, cause);
    reach(self, rank, DRAINED);
}

/* upcrun --status */

static void take_askers(overseer *self)
{
    greeting heard;
    for (int link; (link = switchboard_answer(&self->called->board, &heard)) >= 0;) {
        if (heard.role != ROLE_ASKER || self->asker_count == MOST_ASKERS) {
            close(link);
            continue;
        }
        if (self->asker_count == 0)
            send_order(self, 0, (job_order){ORDER_SURVEY, 0});
        self->askers[self->asker_count++] = link;
    }
}

static void answer_askers(overseer *self, const job_event *piece)
{
    for (int i = 0; i < self->asker_count; i++)
        send(self->askers[i], piece, sizeof *piece, MSG_NOSIGNAL | MSG_DONTWAIT);
    while (piece->kind == EVENT_REPORTED && self->asker_count > 0)
        close(self->askers[--self->asker_count]);
}

/* Watching */

static void hear(overseer *self, int rank)
{
    job_event heard;
    if (!link_receive(self->watched[FIRST_SHEPHERD + rank].fd, &heard, sizeof heard)) {
        lose(self, rank,
             errno == ECONNRESET ? "its processes were killed" : "the host or its link is down");
        return;
    }
    heard.rank = rank;
    heard.text[sizeof heard.text - 1] = '\0';
    judge_hear(self->referee, &heard);
    if (heard.kind == EVENT_EXITED || heard.kind == EVENT_DRAINED)
        reach(self, rank, heard.kind == EVENT_EXITED ? EXITED : DRAINED);
    if (heard.kind == EVENT_REPORT || heard.kind == EVENT_REPORTED)
        answer_askers(self, &heard);
    else
        renew_patience(self);
}

/* Reading a terminal from the background would stop upcrun, though no rank may want the input. */
static bool input_is_anothers(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void carry_input(overseer *self)
{
    pump_advance(&self->input);
    if (self->input.read_error != 0 && self->input.read_error != EBADF) /* as nohup leaves it */
        judge_fail(self->referee, 1, "cannot read the job's input: %s",
                   strerror(self->input.read_error));
}

static void keep_time(overseer *self)
{
    judge_keep_time(self->referee);
    if (deadline_has_passed(self->mourn_at)) {
        self->mourn_at = NEVER;
        if (!self->was_requested && !judge_ruling(self->referee)) {
            self->is_mystery = true;
            judge_fail(self->referee, 1, "the launcher ended before the job did");
        }
    }
    if (!deadline_has_passed(self->give_up_at))
        return;
    stage awaited = self->reached[EXITED] < self->ranks ? EXITED : DRAINED;
    for (int rank = 0; rank < self->ranks; rank++) {
        if (self->stages[rank] < awaited)
            lose(self, rank, "it does not answer");
    }
}

static void step(overseer *self)
{
    struct pollfd *watched = self->watched;
    uint64_t deadline =
        smaller(smaller(self->give_up_at, self->mourn_at), judge_deadline(self->referee));
    watched[INPUT] = pump_need(&self->input);
    if (watched[INPUT].fd >= 0 && watched[INPUT].fd == self->input.from && input_is_anothers()) {
        watched[INPUT].fd = -1;
        deadline = smaller(deadline, deadline_in(FOREGROUND_MS));
    }
    poll(watched, FIRST_SHEPHERD + (nfds_t)self->ranks, deadline_timeout(deadline));

    for (int number; (number = signal_read(watched[SIGNALS].fd));) {
        self->was_requested |= signal_is_request(number);
        judge_hear_signal(self->referee, number);
        if (number != SIGCHLD)
            renew_patience(self);
    }
    for (int rank = 0; rank < self->ranks; rank++) {
        if (watched[FIRST_SHEPHERD + rank].revents)
            hear(self, rank);
    }
    if (watched[CALLS].revents)
        take_askers(self);
    if (watched[INPUT].revents)
        carry_input(self);
    if (watched[LAUNCHER].revents) {
        watched[LAUNCHER].fd = -1;
        self->mourn_at = deadline_in(AFTERMATH_MS);
    }
    keep_time(self);
}

/* Beginning and ending */

static relay *connect_streams(overseer *self)
{
    relay *output = relay_create(self->ranks + 1);
    uint64_t silence = link_silence_seconds();
    for (int rank = 0; rank < self->ranks; rank++) {
        const int *links = self->called->stations[rank].links;
        self->watched[FIRST_SHEPHERD + rank] = (struct pollfd){links[ROLE_CONTROL], POLLIN, 0};
        link_expect(links[ROLE_CONTROL], sizeof(job_event));
        link_limit_silence(links[ROLE_CONTROL], silence);
        relay_add(output, links[ROLE_OUTPUT], false);
        if (links[ROLE_ERRORS] >= 0)
            relay_add(output, links[ROLE_ERRORS], true);
    }
    /* The original stays open, so that the launcher's last words do not kill it by SIGPIPE. */
    relay_add(output, must(dup(self->called->chatter), "copy a descriptor"), true);
    pump_start(&self->input, must(dup(STDIN_FILENO), "copy a descriptor"),
               self->called->stations[0].links[ROLE_INPUT]);
    return output;
}

static int dismiss(overseer *self)
{
    for (int rank = 0; rank < self->ranks; rank++) {
        if (self->watched[FIRST_SHEPHERD + rank].fd >= 0)
            close(self->watched[FIRST_SHEPHERD + rank].fd);
    }
    return keeper_finish(self->called->launcher, self->has_lost ? 1 : LEAVING_SECONDS);
}

int oversee_run(muster *called, job_request job, int signals)
{
    static overseer self;
    int ranks = job.ranks;
    self = (overseer){.called = called,
                      .ranks = ranks,
                      .referee = judge_create(ranks, broadcast, &self),
                      .watched =
                          must_have(calloc(FIRST_SHEPHERD + (size_t)ranks, sizeof *self.watched)),
                      .stages = must_have(calloc((size_t)ranks, sizeof *self.stages)),
                      .give_up_at = NEVER,
                      .mourn_at = NEVER};
    self.watched[SIGNALS] = (struct pollfd){signals, POLLIN, 0};
    self.watched[CALLS] = (struct pollfd){called->board.ready, POLLIN, 0};
    self.watched[LAUNCHER] = (struct pollfd){called->launcher.line, POLLIN, 0};
    status_advertise(&called->board.own);
    relay *output = connect_streams(&self);
    relay_start(output);
    while (self.reached[DRAINED] < ranks)
        step(&self);
    switchboard_close(&called->board);

    /* If the launcher ended the job, as for scancel or MPI_Abort, it knows why. Ranks may die of
     * the latter before the launcher has gone. */
    const verdict *ruling = judge_ruling(self.referee);
    if (job.mpi != NO_MPI && ruling && ruling->exit_status != 0 && !self.was_requested)
        self.is_mystery |=
            poll(&(struct pollfd){called->launcher.line, POLLIN, 0}, 1, AFTERMATH_MS) > 0;
    verdict outcome = judge_finish(self.referee);
    int launchers_status = self.is_mystery ? dismiss(&self) : 0;
    if (launchers_status > 0)
        outcome.exit_status = launchers_status;
    int exit_status = relay_finish(output, &outcome, signals);
    if (!self.is_mystery)
        dismiss(&self);
    free(called->stations);
    return exit_status;
}
