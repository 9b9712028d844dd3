/* What a random program's messages mean. The handler and the model both go by this.
 *
 * A thread's message is folded into a digest that depends on the order of that thread's messages,
 * and an ask is answered with it. A message may have hops left: then it is sent on to two members.
 * Those have no order, so they are summed. */
#ifndef TESTS_RANDOM_MAIL_H
#define TESTS_RANDOM_MAIL_H

#include "support/test.h"

enum { MOST_RANKS = 32, MOST_THREADS = 2, LARGEST_MESSAGE = 3000 };

/* The bits of a message's first byte. */
enum { MAIL_THREAD = 1, MAIL_SENT_ON = 2, MAIL_HOP = 4, MAIL_HOPS = 3 * MAIL_HOP };

/* Ranks that are equal modulo `teams` share a mailbox. If there are several teams, their members
 * are in falling order. */
typedef struct mail_plan {
    int teams; /* 0 if there is no mail */
    int slow_rank;
    upl_mailbox_options options;
} mail_plan;

int mail_members(const mail_plan *plan, int rank);

/* The job's rank of a member of the team of `rank`. */
int mail_rank_of(const mail_plan *plan, int rank, int member);

typedef struct mail_state {
    uint64_t digests[MOST_RANKS][MOST_THREADS]; /* by the sender's rank in the job */
    uint64_t sum, count;
} mail_state;

typedef struct mail_outcome {
    uint64_t reply;
    size_t onward_count;
    int onward_members[2];
    char onward_first_byte; /* the rest of the message is the same */
} mail_outcome;

mail_outcome mail_receive(mail_state *state, int members, int source, const char *message,
                          size_t size);

/* A rank's end of the real mailbox. It starts zeroed. */
typedef struct mail_owner {
    const mail_plan *plan;
    upl_team team;
    upl_mailbox mailbox;
    mail_state state;
    _Atomic int running; /* handlers */
    uint64_t busywork;
} mail_owner;

/* Collective. */
void mail_open(mail_owner *self, const mail_plan *plan);
void mail_close(mail_owner *self);

#endif
