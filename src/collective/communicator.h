/* A team with one sequence of collective calls: all the engine's state, for one member.
 *
 * It is made at its first use with no communication, so a strided set of ranks needs no creating.
 * Its shared part is an arena (team/arena.h) of the host's members, and starts as zero. */
#ifndef COLLECTIVE_COMMUNICATOR_H
#define COLLECTIVE_COMMUNICATOR_H

#include "collective/summary.h"
#include "collective/tree.h"
#include "net/net.h"
#include "team/table.h"

/* A team has one for its blocking calls, and one for those that are not. */
typedef enum communicator_role { ROLE_BLOCKING, ROLE_NONBLOCKING, ROLES } communicator_role;

/* The same on every member. */
typedef struct communicator_id {
    team_id team;
    uint64_t role;
} communicator_id;

enum {
    MOST_STEPS = 128, /* at most this many steps lie between two barriers */
    HISTORY_LENGTH = 2 * MOST_STEPS,
    POST_INLINE = 192,
    EXCHANGE_ROUNDS = 20 /* enough for 2^18 hosts */
};

/* What the host's members share */

typedef struct history_entry {
    _Atomic call_stamp stamp; /* releases the rest */
    _Atomic site where;
    collective_call call;
} history_entry;

/* Readers poll the first line. */
typedef struct post_slot {
    alignas(CACHE_LINE) _Atomic uint64_t step; /* releases the rest */
    call_stamp stamp;
    uint64_t bytes;
    uint64_t staged_at; /* in the writer's staging buffer, unless the post is inline */
    unsigned char value[POST_INLINE];
    _Atomic uint32_t readers; /* that have yet to release it; the only word that they write */
} post_slot;

/* What a member shows the others. */
typedef struct member_area {
    alignas(CACHE_LINE) operand given; /* at the barrier; its arrival releases it */
    alignas(CACHE_LINE) history_entry history[HISTORY_LENGTH]; /* by the call's number */
    post_slot posts[MOST_STEPS];                               /* by the step's */
} member_area;

/* See barrier.c. */
typedef struct node_state {
    /* By the barrier's parity. Processors fetch lines in pairs, so each node has two. */
    alignas(2 * CACHE_LINE) _Atomic uint64_t ballots[2];
    wait_event released; /* only the root's is used */
} node_state;

/* Written by the last to arrive at a node, before it arrives at the parent. */
typedef struct node_summary {
    alignas(CACHE_LINE) uint64_t barrier; /* that it is of */
    summary below;
} node_summary;

/* A barrier's result, unless the root's ballots say it all. It is written once all the host's
 * members have arrived, so they have all finished with the last one. */
typedef struct barrier_outcome {
    alignas(CACHE_LINE) _Atomic uint64_t barrier; /* releases the rest */
    uint64_t ballots;                             /* the root's */
    bool is_unanimous;                            /* then the members' calls are left out */
    operand total;
    member_call first, differing;
} barrier_outcome;

/* See exchange.c. */
typedef struct exchange_state {
    ticket_lock lock; /* guards the rest; only ever taken under the network's */
    uint64_t begun;   /* the latest barrier that all this host's members have reached */
    int round;
    bool has_sent; /* in that round */
    summary partial;
    struct {
        bool is_full;
        summary theirs;
    } received[2][EXCHANGE_ROUNDS]; /* another host may be one barrier ahead, so by parity */
} exchange_state;

typedef struct host_state {
    barrier_outcome outcome;
    alignas(CACHE_LINE) wait_event posted; /* by the writer's channel; for releases too */
    wait_event changed;                    /* for post_await_change */
} host_state;

/* What a member keeps to itself */

/* A post in the staging buffer. Positions there only grow, and wrap when they are used. */
typedef struct staged_post {
    uint64_t step, begin;
} staged_post;

/* The rule that a team's calls are made one at a time guards it, except as noted. */
typedef struct communicator {
    const team *team;
    communicator_id id;
    struct engine *engine;
    struct communicator *next; /* in the engine's table, under the network's lock */

    arena memory; /* holds these, which are by a member's place on the host: */
    host_state *host;
    node_state *nodes;
    node_summary *summaries;
    uint64_t *words; /* the values of a sequential contribution */
    exchange_state *exchange;
    member_area *areas;
    member_area *own_area;

    tree_node *tree;
    int leaf;
    int leaf_degree; /* a copy, since most arrivals need no more of the tree */

    atomic_bool is_in_call;
    uint64_t calls, digest;
    call_stamp stamp;
    uint64_t agreed; /* the calls up to this are known to be every member's */
    uint64_t ballot; /* for the current call's barriers */
    site_cache callers;

    uint64_t barriers; /* that it has arrived at */
    bool is_in_barrier;
    bool spans_hosts;
    bool is_flat;       /* the root is the only node, on the only host */
    bool needs_outcome; /* even if all agree; otherwise the root's sum is the release */
    bool was_last;      /* and has seen that sum */
    uint64_t unanimous_sum;
    uint64_t ballots_before[2]; /* the root's, after the last barrier of each parity */
    contribution brought;       /* a leader's handler reads it while the barrier is under way */

    uint64_t step, last_free_step; /* a barrier must come before any later step */

    arena staging; /* a buffer for each of the host's members */
    staged_post staged[MOST_STEPS];
    uint64_t oldest_staged, newest_staged, staging_end;

    struct request_queue *requests; /* for ROLE_NONBLOCKING; see request.c */

    /* Of the current call, in a checked program; see diagnose/check/interval.c. */
    struct {
        uint64_t before, latest; /* the names of the rank's interval before it, and since */
        uint64_t barriers;       /* as it began */
    } checked;
} communicator;

enum { COMMUNICATOR_BUCKETS = 64 };

/* What a rank's communicators have in common. A message may come before its communicator is made.
 * The network's lock guards the lists.
 *
 * Locks are taken in this order: the team table's; then either the arena registry's, or the
 * network's and within it an exchange's. A thread that waits for one of the first two may run
 * handlers, so no handler takes them. */
typedef struct engine {
    network *net;
    team_table *teams;
    const job_topology *topology;                 /* NULL until the first barrier's end */
    communicator *spanning[COMMUNICATOR_BUCKETS]; /* those with members on other hosts */
    struct early_round *early_rounds;
    _Atomic uint64_t open_requests; /* started, and not yet found complete by the program */
} engine;

/* For upl_init: before the network starts, and after the first barrier. */
upl_status engine_start(job_state *job);
upl_status engine_follow_topology(const job_state *job);

/* After a failed start-up, gives back the world's mapping. */
void engine_abandon(const job_state *job);

/* These end the job, naming `call`, if the team is not the caller's or memory is short. */
static inline communicator *communicator_world(const char *call)
{
    job_require(call);
    return this_job.world;
}

communicator *communicator_of(const char *call, upl_team handle);
communicator *communicator_in_role(const char *call, team *of, communicator_role role);

/* Makes it unless it is there. */
upl_status communicator_prepare(const char *call, team *of, communicator_role role);

/* After a barrier that followed the last call of each. */
void communicators_destroy(team *of);

/* For a handler: NULL unless this rank has it. */
communicator *communicator_find(const engine *self, communicator_id id);

/* The numbers of a team's arenas. */
static inline uint32_t communicator_part(const communicator *comm, bool is_staging)
{
    return 2 * (uint32_t)comm->id.role + is_staging;
}

static inline bool communicator_id_equal(communicator_id a, communicator_id b)
{
    return a.team == b.team && a.role == b.role;
}

/* For wait_in_stage: the member's latest step or barrier. */
static inline uint64_t communicator_stage(const communicator *comm)
{
    return comm->id.team + comm->stamp + comm->step + comm->barriers;
}

/* Nothing for the world, and otherwise such as " in the team of ranks 0, 2". */
phrase communicator_phrase(const communicator *comm);

#endif
