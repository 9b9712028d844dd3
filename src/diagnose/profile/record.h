/* What a rank records for a profile, and upcrun reads once the rank has ended.
 *
 * The record is a file of fixed size that the rank maps and counts in, so it is there however the
 * rank ends. What does not fit is counted in `dropped`. Times are in nanoseconds, and moments are
 * on the host's monotonic clock. */
#ifndef DIAGNOSE_PROFILE_RECORD_H
#define DIAGNOSE_PROFILE_RECORD_H

#include "base/numbers.h"
#include "memory/types.h"
#include "observe/awaiting.h"
#include "observe/site.h"
#include "observe/tasks.h"

#include <upland/domain.h>
#include <upland/impl/window.h>
#include <upland/lazy.h>

#include <stdalign.h>

#define PROFILE_FILE_FORMAT "rank-%d.upland"
#define PROFILE_MAGIC "Upland profile 6" /* change it with the layout */

enum {
    PROFILE_MOST_RANKS = UPL_IMPL_WINDOW_RANKS,
    PROFILE_THREADS = 64,
    PROFILE_GROUPS = 128, /* of ranks, in the traffic map */
    PROFILE_OPS = 16,     /* by the number of an operation's bit */
    PROFILE_DOMAINS = 64, /* kinds of them */
    PROFILE_MODULES = 16,
    PROFILE_LINES = 2048,
    PROFILE_EVENTS = 16384,
    PROFILE_TENTHS = 10,
    PROFILE_LONG_WAIT = 100 * 1000 /* from this length, each wait is an event and finds its line */
};

/* What a line does: it waits, for an awaited_kind, or it is one of these. A round trip is an access
 * and a wait for the network, and is counted as those too. */
enum {
    PROFILE_READ = AWAITED_KINDS,
    PROFILE_WRITE,
    PROFILE_ATOMIC,
    PROFILE_ROUND_TRIP,
    PROFILE_ACTIVITIES
};

/* The amount is a time for waits and round trips, and bytes for the rest. */
typedef struct profile_sum {
    uint64_t count, amount;
} profile_sum;

/* These are exact. When threads outnumber the places, one that has exited hands its place on. */
typedef struct profile_thread {
    alignas(CACHE_LINE) char name[TASK_NAME_SIZE];
    profile_sum waits[AWAITED_KINDS];
    profile_sum round_trips;
    profile_sum traffic[PROFILE_GROUPS + 1];        /* with other ranks; the last is scrap */
    uint64_t atomics[TYPE_TABLE_SIZE][PROFILE_OPS]; /* on any rank */
    uint64_t card_atomics;                          /* of those */
} profile_thread;

/* These are estimated from samples. A free place has none. */
typedef struct profile_line {
    call_trace calls;
    uint64_t activity;
    uint64_t samples;
    profile_sum sum;
    char routine[48]; /* the face's that was called, or empty */
    phrase awaited;   /* of waits on words: the latest sampled, as it ended */
} profile_line;

typedef struct profile_event {
    uint64_t start, length;
    uint16_t thread, kind;
    uint32_t line; /* PROFILE_LINES if it was dropped */
} profile_event;

/* A kind of atomic domain that the rank created. A free place has no operations. */
typedef struct profile_domain {
    uint16_t type, ops, mechanism;
} profile_domain;

typedef struct profile_module {
    site base; /* less its offset; 0 in a free place */
    char path[sizeof(site_path)];
} profile_module;

typedef struct profile_fullness {
    uint64_t tenths[PROFILE_TENTHS]; /* how many buffers left so full */
    uint64_t used, capacity;         /* the first summed over them all */
} profile_fullness;

typedef struct profile_dropped {
    uint64_t operations; /* and waits, of threads that found no place */
    uint64_t samples;
    uint64_t events;
    uint64_t domains;
} profile_dropped;

typedef struct profile_record {
    char magic[24];
    int32_t rank, ranks, host, hosts;
    char program[64], host_name[72];
    char face[16];          /* the name of the program's, or empty */
    uint64_t began, latest; /* the last moment at which it is known to have run */
    uint64_t has_finished;
    uint64_t thread_count, event_count;
    profile_dropped dropped;
    upl_lazy_counters lazy;
    profile_fullness queues, batches;
    uint64_t held_back; /* times that a sender waited for room in the batches */
    profile_domain domains[PROFILE_DOMAINS];
    profile_module modules[PROFILE_MODULES];
    profile_thread threads[PROFILE_THREADS];
    profile_line lines[PROFILE_LINES]; /* a hash table */
    profile_event events[PROFILE_EVENTS];
} profile_record;

/* Adds it to a list of PROFILE_DOMAINS, unless it is there. Returns false if there is no room. */
static inline bool profile_list_domain(profile_domain *list, profile_domain kind)
{
    for (profile_domain *each = list; each < list + PROFILE_DOMAINS; each++) {
        if (each->ops == 0)
            *each = kind;
        if (each->type == kind.type && each->ops == kind.ops && each->mechanism == kind.mechanism)
            return true;
    }
    return false;
}

/* A rank's group is its number shifted right by this. */
static inline unsigned profile_group_shift(int ranks)
{
    return ranks <= PROFILE_GROUPS ? 0 : floor_log2((uint64_t)(ranks - 1) / PROFILE_GROUPS) + 1;
}

#endif
