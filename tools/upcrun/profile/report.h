/* A job's profile: the sum of its ranks' records, and the three ways to present it. */
#ifndef UPCRUN_PROFILE_REPORT_H
#define UPCRUN_PROFILE_REPORT_H

#include "places.h"
#include "terms.h"

#include <stdio.h>

typedef struct thread_report {
    int rank;
    unsigned number; /* among its rank's */
    char name[TASK_NAME_SIZE];
    uint64_t waited, accesses;
} thread_report;

typedef struct rank_report {
    int rank, host;
    char host_name[sizeof(profile_record){0}.host_name];
    uint64_t began, latest;
    uint64_t origin; /* the moment on its host's clock that is the profile's time 0 */
    uint64_t waits[AWAITED_KINDS];
} rank_report;

typedef struct event_report {
    profile_event wait;
    size_t rank_index;
    const call_path *path; /* or NULL */
} event_report;

/* A zeroed one is empty. It lasts until upcrun exits. */
typedef struct report {
    char program[sizeof(profile_record){0}.program];
    const profile_terms *terms; /* the first record's */
    int ranks, hosts;
    size_t recorded, finished; /* how many ranks */
    rank_report *by_rank;
    thread_report *threads;
    size_t thread_count;
    event_report *events;
    size_t event_count;
    place_table places;

    uint64_t length, accesses, bytes, atomic_count, card_atomics;
    profile_sum waits[AWAITED_KINDS], round_trips;
    profile_sum traffic[PROFILE_GROUPS][PROFILE_GROUPS]; /* by who accesses, then whose memory */
    uint64_t atomics[TYPE_TABLE_SIZE][PROFILE_OPS];
    profile_domain domains[PROFILE_DOMAINS];
    size_t domain_count;
    upl_lazy_counters lazy;
    profile_fullness queues, batches;
    uint64_t held_back;
    profile_dropped dropped;

    phrase notes[9]; /* what the reader must know to trust it */
    size_t note_count;
} report;

/* Trusts nothing in the record, and terminates its strings. Returns NULL, or why it was not added.
 */
const char *report_add(report *self, profile_record *record);

/* After the last record. */
void report_conclude(report *self);

/* A word for each of the PROFILE_ACTIVITIES. */
const char *report_activity_name(unsigned activity);

typedef struct domain_names {
    const char *type, *mechanism;
    phrase ops; /* as "get, add" */
} domain_names;

/* For one of a report's. The names need no escaping. */
domain_names report_domain_names(const report *of, profile_domain domain);

#define PAGE_OPENING "<!DOCTYPE html>\n<!-- An Upland profile -->\n"
#define TRACE_OPENING "{\"otherData\":{\"writer\":\"upcrun --profile\","

void summary_write(FILE *to, const report *of);
void page_write(FILE *to, const report *of);
void trace_write(FILE *to, const report *of);

#endif
