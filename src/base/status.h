/* Reporting errors. An error is described once, where its cause is known, as "call: what; fix". */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include <upland/impl/face.h>
#include <upland/status.h>

/* A message's limit, with its terminator. Each thread has one in static TLS, which is scarce. */
enum { STATUS_MESSAGE_SIZE = 384 };

/* Unless it is NULL, it replaces the upl_ name that begins a message of the calling thread. */
#define status_call upl_impl_call

/* Sets the calling thread's message, and returns `status`. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(2) upl_status status_fail(upl_status status, const char *format, ...);

/* The same for a text that is not to be put into a face's terms. */
UPL_IMPL_COLD upl_status status_fail_verbatim(upl_status status, const char *text);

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

/* That message, without the rank that it begins with. */
const char *status_cause(void);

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
typedef void status_step(void *context, int exit_status);
_Noreturn void status_flush_and_exit_after(int exit_status, status_step *last_step, void *context);

/* Whether this process has begun either. */
bool status_is_ending(void);

/* The job's part in an early end. None of its functions need return. */
typedef struct status_handler {
    int rank; /* which messages name */
    /* Called once, by the thread that ends the job. Returns what is left for this process to print.
     */
    const char *(*on_end)(void *context, int exit_status, const char *message,
                          bool is_callers_fault);
    /* Called with NULL several times a second in a slow flush, and with a message if output is
     * lost. Returns whether it took that. It is NULL unless a supervisor knows the job's status,
     * and kills this process if its flush takes too long. */
    bool (*on_flush)(void *context, const char *loss);
    /* Called by each thread that is about to end the process. */
    void (*before_exit)(void);
    void *context;
} status_handler;

/* Call once. The handler must last, unchanged, as long as the process. */
void status_set_handler(const status_handler *given);

#endif
