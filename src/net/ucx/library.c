#include "net/ucx/library.h"

#include "base/numbers.h"
#include "base/status.h"
#include "observe/crash.h"
#include "observe/tasks.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define OLDEST_MINOR 12 /* of major version 1 */

#if UCP_API_VERSION < UCP_VERSION(1, OLDEST_MINOR)
#error "Upland needs UCX 1.12 or later; for one host only, configure with -DUPLAND_NETWORK=OFF"
#endif

enum {
    LOG_LINE_SIZE = 256,
    MOST_REFUSALS = 16 /* of locked memory; UCX may ask again for ever, within one call */
};

/* The errors that are the user's to mend. */
typedef enum fault { NO_FAULT, FEW_DESCRIPTORS, LITTLE_LOCKED_MEMORY, BAD_BUFFER } fault;

/* A process has one copy of the library, and one log, whose handler takes no context. */

ucx_functions ucx; /* written once, by ucx_load */
UPL_IMPL_THREAD_LOCAL bool ucx_is_called;
atomic_bool ucx_is_unusable;

static char logged_error[LOG_LINE_SIZE]; /* the first unreported; the transport's user has it */
static _Atomic fault logged_fault;       /* any thread may log, so these are atomic */
static _Atomic unsigned refusals;
static _Atomic ucp_worker_h watcher;
static bool user_reads_log; /* written before the handler is pushed */
static atomic_bool is_exiting;

/* The log */

static rlim_t soft_limit(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* UCX's statuses do not tell these from other errors, but its messages mostly quote errno. */
static fault fault_in(const char *line, int error)
{
    if (strstr(line, strerror(EMFILE)) || strstr(line, "ulimit -n"))
        return FEW_DESCRIPTORS;
    if (strstr(line, "ibv_") && (strstr(line, strerror(ENOMEM)) || strstr(line, strerror(EPERM))) &&
        soft_limit(RLIMIT_MEMLOCK) != RLIM_INFINITY)
        return LITTLE_LOCKED_MEMORY;
    return ucx_is_called && error == EFAULT && strstr(line, "tcp_ep") ? BAD_BUFFER : NO_FAULT;
}

/* The process has one log, and MPI may share it. UCX's own thread has a service's mask if Upland
 * started it. */
static bool is_uplands_message(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    return ucx_is_called || is_exiting || task_mask_is_services(&mask);
}

/* UCX would print among the program's output, even of harmless events such as a rank's leaving. */
__attribute__((format(printf, 6, 0))) static ucs_log_func_rc_t
on_log(const char *file, unsigned number, const char *function, ucs_log_level_t level,
       const ucs_log_component_config_t *component, const char *format, va_list arguments)
{
    (void)file, (void)number, (void)function, (void)component;
    if (level == UCS_LOG_LEVEL_FATAL || level > UCS_LOG_LEVEL_WARN)
        return UCS_LOG_FUNC_RC_CONTINUE;
    int callers_errno = errno;
    char line[LOG_LINE_SIZE];
    vsnprintf(line, sizeof line, format, arguments);
    if (ucx_is_called && level == UCS_LOG_LEVEL_ERROR && !*logged_error)
        memcpy(logged_error, line, sizeof line);
    fault found = fault_in(line, callers_errno);
    if (found != NO_FAULT && atomic_exchange(&logged_fault, found) == NO_FAULT) {
        ucp_worker_h worker = watcher;
        if (worker)
            ucx.ucp_worker_signal(worker);
    }
    if (found == LITTLE_LOCKED_MEMORY && is_uplands_message() && ++refusals == MOST_REFUSALS)
        ucx_check_log();
    bool is_shown = user_reads_log || !is_uplands_message();
    errno = callers_errno;
    return is_shown ? UCS_LOG_FUNC_RC_CONTINUE : UCS_LOG_FUNC_RC_STOP;
}

/* UCX's destructors warn of whatever a process that ends leaves open. */
static void note_exit(void)
{
    is_exiting = true;
}

/* Failures */

const char *ucx_cause(ucs_status_t status)
{
    static char cause[STATUS_MESSAGE_SIZE];
    switch (atomic_exchange(&logged_fault, NO_FAULT)) {
    case FEW_DESCRIPTORS:
        snprintf(cause, sizeof cause, "too many open files; raise ulimit -n, which is %ju",
                 (uintmax_t)soft_limit(RLIMIT_NOFILE));
        break;
    case LITTLE_LOCKED_MEMORY:
        snprintf(cause, sizeof cause,
                 "the network card needs more locked memory; raise ulimit -l, which is %ju KiB",
                 (uintmax_t)(soft_limit(RLIMIT_MEMLOCK) / KIB));
        break;
    case BAD_BUFFER:
        snprintf(cause, sizeof cause, "the private buffer of a put or a get is not valid memory");
        break;
    case NO_FAULT:
        snprintf(cause, sizeof cause, "%s; %s%s", ucx.ucs_status_string(status),
                 "UCX_LOG_LEVEL=info says more, and UCX_NET_DEVICES chooses the interfaces",
                 *logged_error ? "; it logged: " : "");
        strncat(cause, logged_error, sizeof cause - strlen(cause) - 1);
    }
    *logged_error = '\0';
    cause[strcspn(cause, "\n")] = '\0';
    return cause;
}

void ucx_forget_log(void)
{
    logged_fault = NO_FAULT;
    refusals = 0;
}

upl_status ucx_check(const char *what, ucs_status_t status)
{
    if (watcher)
        ucx_check_log();
    if (status != UCS_OK || logged_fault != NO_FAULT)
        return status_fail(UPL_ERR_SYSTEM, "UCX cannot %s: %s", what, ucx_cause(status));
    *logged_error = '\0';
    return UPL_OK;
}

void ucx_watch_log(ucp_worker_h worker)
{
    watcher = worker;
}

void ucx_check_log(void)
{
    fault found = atomic_load_explicit(&logged_fault, memory_order_relaxed);
    if (found == NO_FAULT)
        return;
    if (found == LITTLE_LOCKED_MEMORY)
        ucx_is_unusable = true;
    fatal("UCX cannot go on: %s", ucx_cause(UCS_ERR_NO_RESOURCE));
}

/* Loading */

static bool is_in_ucx(void)
{
    return ucx_is_called;
}

static upl_status import(const library_import *imports)
{
    return library_load("libucp.so.0", "UCX (Debian's libucx0)", imports);
}

static upl_status check_version(void)
{
    __typeof__(ucp_get_version) *get_version;
    TRY(import((library_import[]){{"ucp_get_version", (library_function **)&get_version}, {0}}));
    unsigned major, minor, release;
    get_version(&major, &minor, &release);
    if (major > 1 || minor >= OLDEST_MINOR)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "upl_init: this host has UCX %u.%u.%u, and a job on several hosts needs "
                       "1.%d or later; install one, or put it first in LD_LIBRARY_PATH",
                       major, minor, release, OLDEST_MINOR);
}

#define IMPORT(function) {#function, (library_function **)&ucx.function},

upl_status ucx_load(void)
{
    static const library_import imports[] = {UCX_FUNCTIONS(IMPORT){0}};
    TRY(library_check_threads("UCX"));
    stack_t callers; /* as it loads, UCX replaces the thread's signal stack */
    bool is_saved = sigaltstack(NULL, &callers) == 0;
    upl_status status = check_version();
    if (is_saved)
        sigaltstack(&callers, NULL);
    TRY(status);
    TRY(import(imports));
    if (atexit(note_exit) != 0)
        return status_fail(UPL_ERR_MEMORY, "upl_init: cannot register an exit handler");
    user_reads_log = getenv("UCX_LOG_LEVEL") != NULL;
    ucx.ucs_log_push_handler(on_log);
    crash_watch_network(is_in_ucx);
    return UPL_OK;
}
