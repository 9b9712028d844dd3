/* Reporting errors. An error is described once, where its cause is known, as "call: what; fix". */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include <upland/status.h>

/* A message's limit, with its terminator. Each thread has one in static TLS, which is scarce. */
enum { STATUS_MESSAGE_SIZE = 384 };

/* Unless it is NULL, it replaces the upl_ name that begins a message of the calling thread. */
extern UPL_IMPL_THREAD_LOCAL const char *status_call;

/* Sets the calling thread's message, and returns `status`. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(2) upl_status status_fail(upl_status status, const char *format, ...);

/* Puts a printf-style cause before the calling thread's message, and returns `status`. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(2) upl_status
    status_explain(upl_status status, const char *format, ...);

/* Returns from the enclosing function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        upl_status tried = (call);                                                                 \
        if (tried != UPL_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* The calling thread's message, to fill with a failure that another thread or rank described. */
char *status_message(void);

/* Ends the job with exit status 1. The message gains the program's line, where that is known. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(1) _Noreturn void fatal(const char *format, ...);

/* Ends the job with this exit status and this whole message, which may be empty. */
UPL_IMPL_COLD _Noreturn void status_end(int exit_status, const char *message);

/* Prints the job's last message, after what the program has printed. */
void status_print(const char *message);

/* How long a last flush may make no progress. */
enum { FLUSH_PATIENCE_SECONDS = 10, FLUSH_PATIENCE_IN_FAILURE_SECONDS = 2 };

/* Flushes stdio, for as long as that makes progress, and ends this process. If output is lost, a
 * status of 0 becomes 1, with a message. Of several callers, the first gives the status. */
_Noreturn void status_flush_and_exit(int exit_status);

/* The same, but calls `last_step`, unless it is NULL, between the flush and the exit. */
typedef void status_step(int exit_status);
_Noreturn void status_flush_and_exit_after(int exit_status, status_step *last_step);

/* Whoever knows the job's status, and kills this process if its flush takes too long for that. */
typedef struct status_overseer {
    void (*on_progress)(void);            /* several times a second, in a slow flush */
    bool (*on_loss)(const char *message); /* returns whether it took the message */
} status_overseer;

void status_set_overseer(const status_overseer *overseer);

/* Hands the job's last message to whoever prints it. If that fails, this process prints it. */
typedef bool status_reporter(int exit_status, const char *message);

/* From now on, messages name `rank`, and the last one goes to `reporter` unless that is NULL. */
void status_enter_job(int rank, status_reporter *reporter);

/* Whoever must see the end coming. Neither function need return. */
typedef struct status_witness {
    /* Called once. Returns the message to give. */
    const char *(*before_end)(int exit_status, const char *message, bool is_callers_fault);
    /* Called by each thread that is about to end the process. */
    void (*before_exit)(void);
} status_witness;

/* There is none at first, or after NULL. */
void status_set_witness(const status_witness *witness);

#endif
