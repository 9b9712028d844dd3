#include "supervise.h"

#include "crew.h"
#include "deadline.h"
#include "die.h"
#include "judge.h"
#include "placement.h"
#include "process.h"
#include "relay.h"
#include "sentinel.h"
#include "spawn.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct supervisor {
    judge *referee;
    crew *ranks;
} supervisor;

static void hear(void *context, const job_event *heard)
{
    judge_hear(((supervisor *)context)->referee, heard);
}

static void obey(void *context, job_order given)
{
    crew_obey(((supervisor *)context)->ranks, given);
}

static relay *start_ranks(supervisor *self, job_request job)
{
    placement *places = placement_create(job.ranks);
    int ranks = placement_ranks(places);
    if (job.is_verbose)
        warnx("starting %d ranks of %s on this host", ranks, *job.command);

    lifeline_ends lifeline = spawn_make_lifeline(ranks);
    spawn_plan plan = {.command = job.command,
                       .places = places,
                       .bind = job.bind,
                       .ranks = ranks,
                       .segment = must(memfd_create("upland", 0), "create the shared segment"),
                       .lifeline = lifeline.theirs};
    self->referee = judge_create(ranks, obey, self);
    self->ranks = crew_create(0, ranks, lifeline.ours, hear, self);
    relay *output = relay_create(ranks);
    for (int rank = 0; rank < ranks; rank++) {
        rank_streams streams = relay_connect(output);
        streams.in = rank == 0 ? STDIN_FILENO : NO_INPUT;
        crew_add(self->ranks, rank, spawn_rank(&plan, rank, rank, streams));
    }
    close(plan.segment);
    close(plan.lifeline);
    placement_destroy(places);
    return output;
}

static void watch(supervisor *self, int signals, int broadcasts)
{
    while (!crew_has_exited(self->ranks)) {
        struct pollfd sources[] = {{signals, POLLIN, 0},
                                   {broadcasts, POLLIN, 0},
                                   {crew_descriptor(self->ranks), POLLIN, 0}};
        poll(sources, COUNT_OF(sources),
             deadline_timeout(smaller(crew_deadline(self->ranks), judge_deadline(self->referee))));
        for (int number; (number = signal_read(signals));)
            judge_hear_signal(self->referee, number);
        uint8_t number;
        if (sources[1].revents && recv(broadcasts, &number, 1, MSG_DONTWAIT) == 1)
            crew_note_broadcast(self->ranks, number);
        else if (sources[1].revents)
            broadcasts = -1;
        crew_advance(self->ranks);
        judge_keep_time(self->referee);
    }
}

int supervise_run(job_request job)
{
    supervisor self;
    int signals = process_take_over();
    sentinel_mark_environment();
    relay *output = start_ranks(&self, job);
    sentinel guard = sentinel_start(job.command);
    relay_start(output);
    watch(&self, signals, guard.reports);
    sentinel_dismiss(guard);
    crew_destroy(self.ranks);
    verdict outcome = judge_finish(self.referee);
    return relay_finish(output, &outcome, signals);
}
