/* Carrying the ranks' output to upcrun's, so that lines of different ranks never mix. It has its
 * own thread: a reader that stalls must not keep upcrun from ending a failed job. */
#ifndef UPCRUN_RELAY_H
#define UPCRUN_RELAY_H

typedef struct relay relay;

/* What a rank writes to. They are one descriptor if upcrun's two streams go to one place. */
typedef struct rank_streams {
    int out;
    int err;
} rank_streams;

relay *relay_create(int ranks);

/* Makes the next rank's streams, which the caller must close. Each is a terminal if upcrun's is. */
rank_streams relay_connect(relay *self);

void relay_start(relay *self);

/* Passes on all that the ranks wrote, prints the job's message if it has one, and destroys the
 * relay. Returns `exit_status`, or a failure in place of 0 if output was lost. */
int relay_finish(relay *self, int exit_status, const char *message);

#endif
