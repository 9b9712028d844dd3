#include "job/lifeline.h"

#include "base/numbers.h"
#include "base/status.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HANG_UP, STOP };

static struct pollfd watched[2];
static void (*raise_alarm)(void);
static pthread_t watcher;
static atomic_bool watching;
static pid_t main_thread; /* a forked child's is another */

bool lifeline_send(int lifeline, notice_kind kind, int rank, int exit_status, const char *message)
{
    notice sent = {.kind = kind, .rank = rank, .exit_status = exit_status};
    snprintf(sent.message, sizeof sent.message, "%s", message ? message : "");
    /* EPIPE means that the job has ended already, for a reason that upcrun has. */
    return TEMP_FAILURE_RETRY(send(lifeline, &sent, sizeof sent, MSG_NOSIGNAL)) >= 0 ||
           errno == EPIPE || errno == ECONNRESET;
}

static void *watch(void *unused)
{
    pthread_setname_np(pthread_self(), "upland-lifeline");
    TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
    if (watched[HANG_UP].revents & (POLLHUP | POLLIN))
        raise_alarm();
    return unused;
}

static void on_main_exit(void *unused)
{
    (void)unused;
    if (gettid() == main_thread)
        lifeline_stop_watching();
}

/* After a pthread_exit from main, the process ends with its last thread, which must not be ours.
 * upcrun's signals still end such a rank, though without flushing it. */
static void stop_with_main_thread(void)
{
    static pthread_key_t key;
    main_thread = getpid();
    if (gettid() == main_thread && pthread_key_create(&key, on_main_exit) == 0)
        pthread_setspecific(key, &key);
}

upl_status lifeline_watch(int descriptor, void (*alarm)(void))
{
    raise_alarm = alarm;
    watched[HANG_UP] = (struct pollfd){.fd = descriptor, .events = POLLIN};
    watched[STOP] = (struct pollfd){.fd = eventfd(0, EFD_CLOEXEC), .events = POLLIN};
    if (watched[STOP].fd < 0)
        return status_fail(UPL_ERR_SYSTEM, "upl_init: eventfd: %s; see ulimit -n", strerror(errno));

    /* The program's signals are for the program's threads. */
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int error = pthread_create(&watcher, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (error != 0) {
        close(watched[STOP].fd);
        return status_fail(UPL_ERR_SYSTEM,
                           "upl_init: cannot start a thread: %s; see ulimit -u, -v and -s",
                           strerror(error));
    }
    watching = true;
    stop_with_main_thread();
    return UPL_OK;
}

void lifeline_stop_watching(void)
{
    if (atomic_exchange(&watching, false) && eventfd_write(watched[STOP].fd, 1) == 0 &&
        pthread_join(watcher, NULL) == 0)
        close(watched[STOP].fd);
}
