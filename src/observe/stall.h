/* Waits that last, and the snapshot that finds when all of a process's threads are in one.
 *
 * A sleeper wakes at every tick. From the first it is *stalled*: it stands in a list, with what it
 * waits for. Only a running thread or a message can end an untimed stall, and it changes the
 * sleeper's futex as it does so. A sleep that lasts a whole tick therefore shows that the stall had
 * not been ended when that sleep began. A wait that a plain write can end polls as it sleeps, and
 * last at the tick's end, which shows the same. No thread is spent on watching: the sleepers take
 * the snapshot.
 */
#ifndef OBSERVE_STALL_H
#define OBSERVE_STALL_H

#include "observe/awaiting.h"
#include "observe/site.h"
#include "observe/tasks.h"

#include <upland/status.h>

enum { STALL_TICK_NS = NS_PER_SECOND / 2 };

typedef struct stall {
    struct stall *next, **link;
    pid_t thread;
    uintptr_t identity;
    char name[TASK_NAME_SIZE];
    awaited_kind kind;
    bool may_end; /* by itself */
    call_trace where;
    wait_description description;
    uint32_t answered; /* the latest probe that it read before a whole tick's sleep */
} stall;

typedef struct stall_snapshot {
    /* Every thread that runs the program's code is stalled, and no stall can end by itself. */
    bool is_quiescent;
    uint64_t changes;  /* to the list, so far */
    bool has_answered; /* every stalled thread has answered `probe` */
    uint32_t probe;
} stall_snapshot;

/* Whoever decides that nothing will ever move. */
typedef struct stall_detector {
    /* Raised to ask whether every stall still holds. */
    uint32_t (*probe)(void *context);
    /* Called once a tick while any thread is stalled, one call at a time. */
    bool (*is_deadlock)(void *context, const stall_snapshot *taken);
    /* Says who waits for what, on stderr. */
    void (*report)(void *context);
    void *context;
} stall_detector;

/* For upl_init. Otherwise a bad setting is found only when a thread first sleeps. */
upl_status stall_check_settings(void);

/* Reads them for good, as the first sleeper otherwise does. Call it before starting a thread that
 * the program does not know of, whose getenv could race with the program's setenv. */
void stall_prepare(void);

/* The first detector is for a process that is in no job. With NULL there is none. On return, the
 * old one is no longer being asked. */
void stall_set_detector(const stall_detector *given);

/* Calls `use` with the list, which may be NULL, and with its threads' ids, sorted. Meanwhile no
 * thread joins or leaves it. Returns false if memory is short. */
typedef void stall_user(void *context, const stall *first, const pid_t *threads, size_t count);
bool stalls_use(stall_user *use, void *context);

#endif
