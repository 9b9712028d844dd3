#include "base/status.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/face.h"
#include "base/spawn.h"
#include "base/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* glibc exports its list of open streams, but no header declares it. */
typedef struct stream_cursor stream_cursor;
void _IO_list_lock(void);
void _IO_list_unlock(void);
stream_cursor *_IO_iter_begin(void);
stream_cursor *_IO_iter_end(void);
stream_cursor *_IO_iter_next(stream_cursor *cursor);
FILE *_IO_iter_file(stream_cursor *cursor);

enum { FLUSH_TICKS_PER_SECOND = 10 };

static _Thread_local char thread_message[STATUS_MESSAGE_SIZE];
UPL_IMPL_THREAD_LOCAL const char *upl_impl_call;
static const status_handler *_Atomic job_handler;

static _Noreturn void end(int exit_status, const char *message, bool is_callers_fault);

void status_set_handler(const status_handler *given)
{
    job_handler = given;
}

/* -1 outside a job. */
static int job_rank(void)
{
    const status_handler *handler = job_handler;
    return handler ? handler->rank : -1;
}

static bool is_supervised(void)
{
    const status_handler *handler = job_handler;
    return handler && handler->on_flush;
}

static bool tell_supervisor(const char *loss)
{
    return is_supervised() && job_handler->on_flush(job_handler->context, loss);
}

/* Begins the thread's message with its rank, and returns the length of that. */
static size_t write_heading(void)
{
    const int rank = job_rank();
    return rank < 0 ? 0
                    : (size_t)snprintf(thread_message, sizeof thread_message,
                                       "%s %d: ", face_term("rank"), rank);
}

__attribute__((format(printf, 1, 0))) static void describe(const char *format, va_list arguments)
{
    const size_t used = write_heading();
    char text[STATUS_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    bool renames = status_call && strncmp(text, "upl_", 4) == 0;
    const char *rest = renames ? text + strcspn(text, " :(") : text;
    snprintf(thread_message + used, sizeof thread_message - used, "%s%.*s",
             renames ? status_call : "", (int)sizeof text - 16, rest);
    face_reword(status_call, thread_message + used, sizeof thread_message - used);
}

upl_status status_fail_verbatim(upl_status status, const char *text)
{
    const size_t used = write_heading();
    snprintf(thread_message + used, sizeof thread_message - used, "%.*s", STATUS_MESSAGE_SIZE - 16,
             text);
    return status;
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
    return status_fail_verbatim(UPL_ERR_FAILED, text);
}

const char *status_cause(void)
{
    const char *after_rank = job_rank() < 0 ? NULL : strchr(thread_message, ':');
    return after_rank ? after_rank + 2 : thread_message;
}

upl_status status_explain(upl_status status, const char *format, ...)
{
    char cause[STATUS_MESSAGE_SIZE], detail[STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(detail, sizeof detail, "%s", status_cause());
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

void upl_impl_fatal(const char *format, ...) __attribute__((alias("fatal")));

/* The last flush. One thread does it, and a watchdog ends the process if that one sticks. The
 * plain fields are written before the watchdog starts. */

static struct {
    int exit_status;
    const char *message;    /* to print afterwards; may be empty */
    status_step *last_step; /* may be NULL */
    void *context;
    clockid_t clock;       /* the flushing thread's processor time */
    atomic_int error;      /* of the first write that failed */
    atomic_bool has_ended; /* by either thread */
} flush;

/* Not by stdio, whose locks a stuck thread may hold. */
static void print_line(const char *message)
{
    const char *const parts[] = {"upland: ", message, "\n"};
    struct iovec line[3];
    for (int i = 0; i < 3; i++)
        line[i] = (struct iovec){(char *)(uintptr_t)parts[i], strlen(parts[i])};
    if (*message)
        (void)!TEMP_FAILURE_RETRY(writev(STDERR_FILENO, line, 3));
}

static void flush_stream(FILE *stream)
{
    if (fflush(stream) != 0)
        atomic_compare_exchange_strong(&flush.error, &(int){0}, errno);
}

/* ThreadSanitizer does not see stdio's locks, and would have fstat race with the file's opening. */
static bool is_regular_file(FILE *stream)
{
    struct statx file;
    return statx(fileno_unlocked(stream), "", AT_EMPTY_PATH, STATX_TYPE, &file) == 0 &&
           S_ISREG(file.stx_mode);
}

/* fflush(NULL) would wait for a thread that is reading, and let a stuck pipe hold up the files. */
static void flush_all_streams(void)
{
    _IO_list_lock();
    for (int may_block = false; may_block <= true; may_block++) {
        for (stream_cursor *at = _IO_iter_begin(); at != _IO_iter_end(); at = _IO_iter_next(at)) {
            FILE *stream = _IO_iter_file(at);
            if (__fpending(stream) == 0)
                continue;
            if (may_block) {
                flush_stream(stream);
            } else if (is_regular_file(stream) && ftrylockfile(stream) == 0) {
                flush_stream(stream);
                funlockfile(stream);
            }
        }
    }
    _IO_list_unlock();
}

/* Standard error may be what is stuck, so the watchdog's own words get a time limit too. */
static void *exit_soon(void *exit_status)
{
    wait_nap(NS_PER_SECOND);
    _exit(*(int *)exit_status);
}

/* `loss` says why output was lost, or is NULL. */
static _Noreturn void leave(const char *loss)
{
    int exit_status = loss && flush.exit_status == 0 ? 1 : flush.exit_status;
    char text[STATUS_MESSAGE_SIZE] = "";
    if (loss)
        snprintf(text, sizeof text, "%s %d could not write all its buffered output: %s",
                 face_term("rank"), job_rank() < 0 ? 0 : job_rank(), loss);
    bool is_told = loss && tell_supervisor(text);
    if (!atomic_exchange(&flush.has_ended, true)) {
        print_line(flush.message);
        if (!is_told && flush.exit_status == 0)
            print_line(text);
    }
    if (job_handler)
        job_handler->before_exit();
    if (flush.last_step)
        flush.last_step(flush.context, exit_status);
    _exit(exit_status);
}

/* A write returns only when it is complete, but its thread runs whenever the reader makes room. So
 * the flush is making progress while that thread's clock advances. */
static void *watch_flush(void *unused)
{
    int patience = flush.exit_status == 0 || is_supervised() ? FLUSH_PATIENCE_SECONDS
                                                             : FLUSH_PATIENCE_IN_FAILURE_SECONDS;
    struct timespec before = {0}, now = {0};
    for (int idle = 0; idle < patience * FLUSH_TICKS_PER_SECOND; idle++, before = now) {
        wait_nap(NS_PER_SECOND / FLUSH_TICKS_PER_SECOND);
        clock_gettime(flush.clock, &now);
        if (now.tv_sec != before.tv_sec || now.tv_nsec != before.tv_nsec) {
            idle = 0;
            tell_supervisor(NULL);
        }
    }
    static int failure;
    failure = flush.exit_status ? flush.exit_status : 1;
    if (!is_supervised())
        spawn_thread(&(pthread_t){0}, 0, exit_soon, &failure);
    leave("its reader has stopped reading, or another thread holds the stream");
    return unused;
}

static _Atomic pid_t flusher; /* a process, since a forked child has its own flush to do */

bool status_is_ending(void)
{
    return flusher == getpid();
}

static _Noreturn void flush_and_exit(int exit_status, const char *message, status_step *last_step,
                                     void *context)
{
    cancel_disable();
    if (atomic_exchange(&flusher, getpid()) == getpid())
        for (;;)
            pause();
    flush.exit_status = exit_status;
    flush.message = message;
    flush.last_step = last_step;
    flush.context = context;
    pthread_getcpuclockid(pthread_self(), &flush.clock);
    pthread_t watchdog;
    if (spawn_thread(&watchdog, 0, watch_flush, NULL) == 0)
        pthread_detach(watchdog);

    /* A handler would cut a write short, and SIGPIPE would leave the other streams unwritten. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    flush_all_streams();
    leave(flush.error ? strerrordesc_np(flush.error) : NULL);
}

void status_flush_and_exit(int exit_status)
{
    flush_and_exit(exit_status, "", NULL, NULL);
}

void status_flush_and_exit_after(int exit_status, status_step *last_step, void *context)
{
    flush_and_exit(exit_status, "", last_step, context);
}

void status_print(const char *message)
{
    DEFER_CANCELLATION();
    if (ftrylockfile(stdout) == 0) {
        flush_stream(stdout);
        funlockfile(stdout);
    }
    print_line(message);
}

static void end(int exit_status, const char *message, bool is_callers_fault)
{
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    cancel_disable();
    while (atomic_flag_test_and_set(&ending))
        pause(); /* the first thread to get here acts for all */

    if (job_handler)
        message = job_handler->on_end(job_handler->context, exit_status, message, is_callers_fault);
    flush_and_exit(exit_status, message, NULL, NULL);
}

void status_end(int exit_status, const char *message)
{
    end(exit_status, message, false);
}
