/* Deciding, from events and upcrun's signals, when a job ends and with what status. */
#ifndef UPCRUN_JUDGE_H
#define UPCRUN_JUDGE_H

#include "event.h"

#include <stdbool.h>

typedef struct judge judge;

typedef struct verdict {
    int exit_status;
    bool is_interrupted; /* by a signal to upcrun, which should then not wait for a stuck reader */
    char message[sizeof(job_event){0}.text]; /* empty if the job ran to its end */
    char loss[sizeof(job_event){0}.text];    /* why a status of 0 became a failure, if it did */
} verdict;

judge *judge_create(int ranks, order_handler *give, void *context);

/* Destroys the judge. */
verdict judge_finish(judge *self);

void judge_hear(judge *self, const job_event *heard);

/* A signal that upcrun got. Any but a request, SIGINT or SIGHUP is passed over. */
void judge_hear_signal(judge *self, int number);

/* The first cause is the job's; the rest are its effects. But none leaves the status at 0. */
__attribute__((format(printf, 3, 4))) void judge_fail(judge *self, int exit_status,
                                                      const char *format, ...);

/* Call judge_keep_time when this has come. */
uint64_t judge_deadline(const judge *self);
void judge_keep_time(judge *self);

/* NULL unless the job has been cut short. */
const verdict *judge_ruling(const judge *self);

bool judge_is_interrupted(const judge *self);

#endif
