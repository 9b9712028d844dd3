#include "random/mail.h"

#include <stdatomic.h>
#include <string.h>

enum { SLOW_RUN = 20000 }; /* random numbers that the slow handler computes for each run */

int mail_members(const mail_plan *plan, int rank)
{
    return (upl_ranks() - 1 - rank % plan->teams) / plan->teams + 1;
}

int mail_rank_of(const mail_plan *plan, int rank, int member)
{
    if (plan->teams == 1)
        return member;
    return rank % plan->teams + (mail_members(plan, rank) - 1 - member) * plan->teams;
}

static uint64_t digest_of(uint64_t digest, const char *message, size_t size)
{
    for (size_t i = 0; i < size; i++)
        digest = digest * 1000003 + (unsigned char)message[i] + 1;
    return random_next(&digest);
}

mail_outcome mail_receive(mail_state *state, int members, int source, const char *message,
                          size_t size)
{
    const int flags = size > 0 ? *message : MAIL_SENT_ON;
    uint64_t digest = digest_of((uint64_t)source, message, size);
    mail_outcome outcome = {0};
    state->count++;
    if (flags & MAIL_SENT_ON) {
        state->sum += digest;
    } else {
        uint64_t *ordered = &state->digests[source][flags & MAIL_THREAD];
        outcome.reply = *ordered = digest_of(*ordered, message, size);
    }
    if (flags & MAIL_HOPS) {
        outcome.onward_first_byte = (char)((flags - MAIL_HOP) | MAIL_SENT_ON);
        while (outcome.onward_count < COUNT_OF(outcome.onward_members))
            outcome.onward_members[outcome.onward_count++] =
                (int)random_below(&digest, (uint64_t)members);
    }
    return outcome;
}

static uint64_t handle_one(mail_owner *self, const upl_mail *mail, const char *message, size_t size)
{
    const mail_outcome outcome =
        mail_receive(&self->state, upl_team_size(self->team),
                     mail_rank_of(self->plan, upl_rank(), mail->source), message, size);
    for (size_t i = 0; i < outcome.onward_count; i++) {
        char onward[LARGEST_MESSAGE];
        memcpy(onward, message, size);
        *onward = outcome.onward_first_byte;
        upl_mailbox_send(mail->mailbox, outcome.onward_members[i], onward, size);
    }
    return outcome.reply;
}

static void handle(void *context, const upl_mail *mail)
{
    mail_owner *self = context;
    const upl_mailbox_options *options = &self->plan->options;
    /* Relaxed, so that only the mailbox orders one run with the next. */
    if (atomic_fetch_add_explicit(&self->running, 1, memory_order_relaxed) != 0)
        upl_abort(1, "two runs of a handler overlap");
    for (int i = 0; upl_rank() == self->plan->slow_rank && i < SLOW_RUN; i++)
        self->busywork = random_next(&self->busywork);
    upl_message varying = upl_mail_first(mail);
    for (size_t i = 0; i < mail->count; i++) {
        uint64_t reply;
        if (options->is_varying) {
            reply = handle_one(self, mail, varying.data, varying.size);
            varying = upl_mail_next(mail, varying);
        } else {
            reply = handle_one(self, mail, (const char *)mail->messages + i * options->size,
                               options->size);
        }
        if (mail->replies)
            ((uint64_t *)mail->replies)[i] = reply;
    }
    atomic_fetch_sub_explicit(&self->running, 1, memory_order_relaxed);
}

void mail_open(mail_owner *self, const mail_plan *plan)
{
    self->plan = plan;
    self->team = upl_team_world();
    if (plan->teams > 1)
        upl_check(upl_team_split(self->team, upl_rank() % plan->teams, -upl_rank(), &self->team));
    upl_mailbox_options options = plan->options;
    options.handler = handle;
    options.context = self;
    upl_check(upl_mailbox_create(self->team, &options, &self->mailbox));
}

void mail_close(mail_owner *self)
{
    upl_mailbox_free(self->mailbox);
    if (self->plan->teams > 1)
        upl_team_free(self->team);
}
