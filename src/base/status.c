#include "base/status.h"

#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { FLUSH_LIMIT_NS = 400 * 1000 * 1000 };

static _Thread_local char thread_message[STATUS_MESSAGE_SIZE];
static atomic_int job_rank = -1;
static status_reporter *_Atomic job_reporter;

void status_enter_job(int rank, status_reporter *reporter)
{
    job_rank = rank;
    job_reporter = reporter;
}

__attribute__((format(printf, 1, 0))) static void describe(const char *format, va_list arguments)
{
    int rank = job_rank;
    int used = rank < 0 ? 0 : snprintf(thread_message, sizeof thread_message, "rank %d: ", rank);
    vsnprintf(thread_message + used, sizeof thread_message - (size_t)used, format, arguments);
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
    status_end(1, thread_message);
}

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(format, arguments);
    va_end(arguments);
    status_end(1, thread_message);
}

static void *exit_at_flush_limit(void *exit_status)
{
    struct timespec limit = clock_timespec(clock_now() + FLUSH_LIMIT_NS);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &limit, NULL) == EINTR) {}
    _exit(*(int *)exit_status);
}

void status_flush_and_exit(int exit_status)
{
    pthread_t timer;
    if (pthread_create(&timer, NULL, exit_at_flush_limit, &exit_status) == 0)
        pthread_detach(timer);
    fflush(NULL);
    _exit(exit_status);
}

void status_end(int exit_status, const char *message)
{
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause(); /* the first thread to get here speaks for all */

    status_reporter *reporter = job_reporter;
    if (!reporter || !reporter(exit_status, message)) {
        if (ftrylockfile(stdout) == 0) { /* the message follows what the program printed */
            fflush(stdout);
            funlockfile(stdout);
        }
        dprintf(STDERR_FILENO, "upland: %s\n", message);
    }
    status_flush_and_exit(exit_status);
}
