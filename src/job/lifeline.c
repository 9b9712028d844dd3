#include "job/lifeline.h"

#include "base/numbers.h"
#include "base/status.h"
#include "observe/service.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HANG_UP, STOP };

static struct pollfd watched[2];
static void (*raise_alarm)(void);

bool lifeline_send(int lifeline, notice_kind kind, int rank, int exit_status, const char *message)
{
    notice sent = {.kind = kind, .rank = rank, .exit_status = exit_status};
    snprintf(sent.message, sizeof sent.message, "%s", message ? message : "");
    /* EPIPE means that the job has ended already, for a reason that upcrun has. */
    return TEMP_FAILURE_RETRY(send(lifeline, &sent, sizeof sent, MSG_NOSIGNAL)) >= 0 ||
           errno == EPIPE || errno == ECONNRESET;
}

static void watch(void)
{
    TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
    if (watched[HANG_UP].revents & (POLLHUP | POLLIN))
        raise_alarm();
}

static void interrupt(void)
{
    eventfd_write(watched[STOP].fd, 1);
}

/* If it stops with the main thread, upcrun's signals still end the rank, though without flushing.
 */
static service watcher = {.name = "upland-lifeline", .run = watch, .interrupt = interrupt};

upl_status lifeline_watch(int descriptor, void (*alarm)(void))
{
    raise_alarm = alarm;
    watched[HANG_UP] = (struct pollfd){.fd = descriptor, .events = POLLIN};
    watched[STOP] = (struct pollfd){.fd = eventfd(0, EFD_CLOEXEC), .events = POLLIN};
    if (watched[STOP].fd < 0)
        return status_fail(UPL_ERR_SYSTEM, "upl_init: eventfd: %s; see ulimit -n", strerror(errno));
    upl_status status = service_start(&watcher);
    if (status != UPL_OK)
        close(watched[STOP].fd);
    return status;
}

void lifeline_stop_watching(void)
{
    if (watcher.is_running) {
        service_stop(&watcher);
        close(watched[STOP].fd);
    }
}
