/* While the program's threads drive, the progress thread only naps, and sends what has been
 * buffered too long. When they stop, it drives: it spins briefly after each arrival, then sleeps on
 * the wire. */
#include "net/progress.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/status.h"
#include "net/batch.h"
#include "net/health.h"
#include "net/inbox.h"
#include "net/lock.h"
#include "net/standby.h"

#include <upland/thread.h>

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    BUFFER_NS = 200 * 1000, /* how long a record may wait */
    NAP_NS = 200 * 1000,
    DOZE_NS = 2000 * 1000, /* waking takes the core from a thread that has kept driving */
    NAPS_BEFORE_DOZING = 8,
    /* Spinning takes the core from a rank that computes, but so does each sleep cost a time slice.
     * So it lasts a few round trips, and longer only while arrivals have been coming in runs. */
    SPIN_NS = 30 * 1000,
    LONG_SPIN_NS = 200 * 1000,
    LONG_RUN = 8
};

typedef enum rest { AWAKE, NAPPING, DOZING, SLEEPING } rest;

static upl_thread *thread;
static int doorbell, wire;
static atomic_bool was_driven, stopping;
static _Atomic rest resting;

static bool handle_arrivals(void)
{
    bool moved = wire_poll();
    for (packet *arrival; moved && (arrival = inbox_next());)
        if (inbox_take(arrival) != UPL_OK)
            status_end(1, upl_error_message()); /* no line of this rank's is to blame */
    return moved;
}

/* The program's threads */

bool progress_drive(void)
{
    atomic_store_explicit(&was_driven, true, memory_order_relaxed);
    return handle_arrivals();
}

static void ring_doorbell(void)
{
    DEFER_CANCELLATION();
    eventfd_write(doorbell, 1);
}

static void wake_from(rest state)
{
    if (resting == state && atomic_compare_exchange_strong(&resting, &state, AWAKE))
        ring_doorbell();
}

void progress_set_timer(void)
{
    wake_from(DOZING);
    wake_from(SLEEPING);
}

static bool drive_while_waiting(void)
{
    if (atomic_load_explicit(&lock_is_taken, memory_order_relaxed) || !lock_try())
        return false;
    int callers_errno = errno;
    batches_send_all();
    bool moved = progress_drive();
    errno = callers_errno;
    lock_release();
    return moved;
}

void progress_hand_over(void)
{
    was_driven = false;
    wake_from(NAPPING);
    wake_from(DOZING);
    wake_from(SLEEPING); /* the wire has been used since it was armed */
}

/* The progress thread */

static uint64_t timer_due(void)
{
    uint64_t since = batches_waiting_since;
    return since ? since + BUFFER_NS : WAIT_FOREVER;
}

/* It reads the timer after showing its state, and the timer's setter does the reverse. */
static void take_rest(rest state, uint64_t deadline)
{
    resting = state;
    struct pollfd watched[] = {{doorbell, POLLIN, 0}, {wire, POLLIN, 0}};
    uint64_t now = clock_now(), end = smaller(deadline, timer_due());
    struct timespec limit = clock_timespec(end > now ? end - now : 0);
    if (state == SLEEPING || atomic_exchange(&was_driven, false))
        ppoll(watched, state == SLEEPING ? 2 : 1, &limit, NULL);
    resting = AWAKE;
    if (watched[0].revents)
        eventfd_read(doorbell, &(eventfd_t){0});
}

static void make_progress(void *unused)
{
    (void)unused;
    wait_set_driving(false);
    prctl(PR_SET_TIMERSLACK, 1000);
    for (uint64_t spin_until = 0, check_due = 0, naps = 0, run = 0; !stopping;) {
        uint64_t now = clock_now();
        naps = was_driven && timer_due() == WAIT_FOREVER ? naps + 1 : 0;
        if (was_driven && now < smaller(timer_due(), check_due)) {
            bool dozes = naps > NAPS_BEFORE_DOZING;
            take_rest(dozes ? DOZING : NAPPING,
                      smaller(check_due, now + (dozes ? DOZE_NS : NAP_NS)));
            continue;
        }

        net_lock();
        if (now >= timer_due())
            batches_send_all();
        if (handle_arrivals())
            spin_until = clock_now() + (++run > LONG_RUN ? LONG_SPIN_NS : SPIN_NS);
        check_due = health_check(now);
        bool sleeps = now >= spin_until && !was_driven && wire_arm();
        net_unlock();
        if (sleeps) {
            run /= 2;
            take_rest(SLEEPING, check_due);
        }
    }
}

upl_status progress_start(int wire_descriptor)
{
    static const wait_driver driver = {drive_while_waiting, progress_hand_over};
    wire = wire_descriptor;
    doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (doorbell < 0)
        return status_fail(UPL_ERR_SYSTEM, "upl_init: eventfd: %s; see ulimit -n", strerror(errno));
    upl_status status = upl_thread_create("upland-progress", 0, make_progress, &thread);
    if (status != UPL_OK) {
        close(doorbell);
        return status_explain(status, "upl_init");
    }
    wait_set_driver(&driver);
    return upl_thread_start(thread, NULL);
}

void progress_stop(void)
{
    wait_set_driver(NULL);
    stopping = true;
    ring_doorbell();
    upl_thread_destroy(thread);
}

void net_abandon(void)
{
    standby_stop();
    if (thread) {
        progress_stop();
        close(doorbell);
    }
}
