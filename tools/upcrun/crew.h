/* The ranks that are this process's children: hearing them, signalling them, and ending them. */
#ifndef UPCRUN_CREW_H
#define UPCRUN_CREW_H

#include "event.h"

#include <stdbool.h>
#include <sys/types.h>

/* How long ranks have to leave once the job ends. Each sign of a flush's progress renews it. */
int crew_patience_ms(int exit_status);

typedef struct crew crew;

/* For ranks `first` to `first + count - 1`. It takes the lifeline. */
crew *crew_create(int first, int count, int lifeline, event_handler *raise, void *context);
void crew_add(crew *self, int rank, pid_t process);

/* If the job was cut short, this also kills whatever the ranks started. */
void crew_destroy(crew *self);

void crew_obey(crew *self, job_order given);

/* Says that this signal was sent to the ranks themselves, as by a kill of their process group. An
 * order to pass it on, just before or after, then sends no second one. */
void crew_note_broadcast(crew *self, int number);

/* Call crew_advance when the descriptor is readable, the deadline has come, or on SIGCHLD. */
int crew_descriptor(const crew *self);
uint64_t crew_deadline(const crew *self);
void crew_advance(crew *self);

bool crew_has_exited(const crew *self);

/* The process that called upl_init or, until one has, the one that was started; 0 after its end. */
pid_t crew_process(const crew *self, int rank);

#endif
