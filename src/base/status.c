#include "base/status.h"

#include "base/wait.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FLUSH_LIMIT_NS = 400 * 1000 * 1000 };

static _Thread_local char thread_message[STATUS_MESSAGE_SIZE];
UPL_IMPL_THREAD_LOCAL const char *status_call;
static atomic_int job_rank = -1;
static status_reporter *_Atomic job_reporter;
static const status_witness *_Atomic job_witness;

static _Noreturn void end(int exit_status, const char *message, bool is_callers_fault);

void status_set_witness(const status_witness *witness)
{
    job_witness = witness;
}

void status_enter_job(int rank, status_reporter *reporter)
{
    job_rank = rank;
    job_reporter = reporter;
}

__attribute__((format(printf, 1, 0))) static void describe(const char *format, va_list arguments)
{
    int rank = job_rank;
    int used = rank < 0 ? 0 : snprintf(thread_message, sizeof thread_message, "rank %d: ", rank);
    char text[STATUS_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    bool renames = status_call && strncmp(text, "upl_", 4) == 0;
    const char *rest = renames ? text + strcspn(text, " :(") : text;
    snprintf(thread_message + used, sizeof thread_message - (size_t)used, "%s%.*s",
             renames ? status_call : "", (int)sizeof text - 16, rest);
}

upl_status status_fail(upl_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(format, arguments);
    va_end(arguments);
    return status;
}

upl_status upl_fail(const char *format, ...)
{
    char text[STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return status_fail(UPL_ERR_FAILED, "%s", text);
}

upl_status status_explain(upl_status status, const char *format, ...)
{
    char cause[STATUS_MESSAGE_SIZE], detail[STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *after_rank = job_rank < 0 ? NULL : strchr(thread_message, ':');
    snprintf(detail, sizeof detail, "%s", after_rank ? after_rank + 2 : thread_message);
    return status_fail(status, "%s: %s", cause, detail);
}

char *status_message(void)
{
    return thread_message;
}

const char *upl_error_message(void)
{
    return thread_message;
}

void upl_check(upl_status status)
{
    if (status == UPL_OK)
        return;
    if (thread_message[0] == '\0')
        fatal("upl_check: status %d, from a call that this thread did not make", (int)status);
    end(1, thread_message, true);
}

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(format, arguments);
    va_end(arguments);
    end(1, thread_message, true);
}

static _Noreturn void leave(int exit_status)
{
    const status_witness *witness = job_witness;
    if (witness)
        witness->before_exit();
    _exit(exit_status);
}

static void *exit_at_flush_limit(void *exit_status)
{
    wait_nap(FLUSH_LIMIT_NS);
    leave(*(int *)exit_status);
}

void status_flush_and_exit(int exit_status)
{
    pthread_t timer;
    if (pthread_create(&timer, NULL, exit_at_flush_limit, &exit_status) == 0)
        pthread_detach(timer);
    fflush(NULL);
    leave(exit_status);
}

void status_print(const char *message)
{
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    if (*message)
        dprintf(STDERR_FILENO, "upland: %s\n", message);
}

static void end(int exit_status, const char *message, bool is_callers_fault)
{
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause(); /* the first thread to get here speaks for all */

    const status_witness *witness = job_witness;
    if (witness)
        message = witness->before_end(exit_status, message, is_callers_fault);
    status_reporter *reporter = job_reporter;
    if (!reporter || !reporter(exit_status, message))
        status_print(message);
    status_flush_and_exit(exit_status);
}

void status_end(int exit_status, const char *message)
{
    end(exit_status, message, false);
}
