#include "net/progress.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/pending.h"
#include "base/status.h"
#include "net/network.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    NAP_NS = 200 * 1000,
    STREAM_NAP_NS = 2 * NAP_NS,
    /* Waking takes the core from a thread that has kept driving, for several times as long as that
     * one takes to put the alarm off. */
    NAPS_BEFORE_DOZING = 4,
    DOZE_NS = 2000 * 1000,
    LEAST_DOZE_LEFT_NS = DOZE_NS / 4,
    POLLS_PER_LOOK = 16, /* at how much is left */
    /* Spinning takes the core from a rank that computes, but so does each sleep cost a time slice.
     * So it lasts a few round trips, and longer only while arrivals have been coming in runs. */
    SPIN_NS = 30 * 1000,
    LONG_SPIN_NS = 200 * 1000,
    LONG_RUN = 8,
    SLEEPER_SPIN_NS = 50 * 1000, /* a round trip to a rank that is on its core */
    SLEEPER_LIMIT_NS = 20 * 1000 * 1000
};

/* The program's threads */

static void ring(int bell)
{
    DEFER_CANCELLATION();
    eventfd_write(bell, 1);
}

/* Returns when the first, a doorbell, rings; when another is ready; or at the deadline. */
static void await_any(struct pollfd watched[], size_t count, uint64_t deadline)
{
    uint64_t now = clock_now();
    const struct timespec limit = clock_timespec(deadline > now ? deadline - now : 0);
    if (ppoll(watched, count, &limit, NULL) > 0 && watched[0].revents)
        eventfd_read(watched[0].fd, &(eventfd_t){0});
}

/* If `is_armed`, it also returns when the network has news. */
static void await_bell(const progress_state *self, int bell, bool is_armed, uint64_t deadline)
{
    struct pollfd watched[] = {{bell, POLLIN, 0},
                               {self->transport_descriptor, POLLIN, 0},
                               {self->relay_descriptor, POLLIN, 0}};
    await_any(watched, is_armed ? COUNT_OF(watched) : 1, deadline);
}

/* For the end of a doze. That also silences it (timerfd_create(2)). */
static void set_alarm(progress_state *self, uint64_t now)
{
    atomic_store_explicit(&self->alarm_due, now + DOZE_NS, memory_order_relaxed);
    timerfd_settime(self->alarm, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = clock_timespec(now + DOZE_NS)}, NULL);
}

static void put_off_alarm(progress_state *self)
{
    const uint64_t due = atomic_load_explicit(&self->alarm_due, memory_order_relaxed);
    const uint64_t now = due != 0 ? clock_now() : 0;
    if (due != 0 && now + LEAST_DOZE_LEFT_NS > due)
        set_alarm(self, now);
}

/* Whether the caller may then sleep in await_bell. */
static bool arm(network *net)
{
    return transport_arm(net->transport) &&
           (!routes_are_relayed(&net->routes) || bell_arm(&net->relay.bell));
}

static void wake_from(progress_state *self, progress_rest rest)
{
    if (self->resting == rest && atomic_compare_exchange_strong(&self->resting, &rest, REST_AWAKE))
        ring(self->doorbell);
}

/* An arrival wakes a sleeping progress thread even if a driver takes it first. The kernel then puts
 * it back to sleep, so it never learns that it could nap, and each arrival costs two context
 * switches. A driver that takes several in quick succession therefore tells it. */
static void count_stolen(progress_state *self)
{
    enum { SEVERAL = 4 };
    if (++self->stolen.count % SEVERAL != 0)
        return;
    const uint64_t now = clock_now();
    if (now < self->stolen.since + NAP_NS)
        wake_from(self, REST_SLEEPING);
    self->stolen.since = now;
}

bool progress_drive(network *net)
{
    progress_state *self = &net->progress;
    atomic_store_explicit(&self->is_driven, true, memory_order_relaxed);
    const bool moved = dispatch_arrivals(net);
    atomic_store_explicit(&self->was_driven, true, memory_order_relaxed);
    atomic_store_explicit(&self->is_driven, false, memory_order_relaxed);
    if (moved && self->resting == REST_SLEEPING)
        count_stolen(self);
    if (++self->polls % POLLS_PER_LOOK == 0)
        put_off_alarm(self);
    return moved;
}

void progress_set_timer(progress_state *self)
{
    wake_from(self, REST_DOZING);
    wake_from(self, REST_SLEEPING);
}

void progress_hand_over(progress_state *self)
{
    self->was_driven = false;
    atomic_store_explicit(&self->paced_at, 0, memory_order_relaxed);
    wake_from(self, REST_NAPPING);
    wake_from(self, REST_DOZING);
    wake_from(self, REST_SLEEPING); /* the transport has been used since it was armed */
}

static bool drive_while_waiting(void *context)
{
    network *net = context;
    int callers_errno = errno;
    bool moved = false;
    sources_flush_own(net);
    if (lock_try_if_free(&net->lock)) {
        DEFER_CANCELLATION(); /* once, for the poll and its answers */
        batches_send_all(net);
        moved = progress_drive(net);
        lock_release(&net->lock);
    }
    errno = callers_errno;
    return moved;
}

static void hand_over_before_sleeping(void *context)
{
    network *net = context;
    int callers_errno = errno;
    sources_flush_own(net);
    errno = callers_errno;
    progress_hand_over(&net->progress);
}

/* The sleeper. It tests its condition and asks to be woken in one hold of the lock. */

void progress_wake_sleeper(progress_state *self)
{
    if (self->sleeper_needs_waking)
        ring(self->sleepers_doorbell);
    self->sleeper_needs_waking = false;
}

static bool drive_and_sleep_until(network *net, wait_condition *holds, void *context)
{
    progress_state *self = &net->progress;
    const uint64_t start = clock_now(), end = start + SLEEPER_LIMIT_NS;
    for (uint64_t now = start, last_news = start; lock_acquire_if_open(&net->lock);
         now = clock_now()) {
        self->sleeper_needs_waking = false;
        batches_send_all(net);
        bool moved = progress_drive(net), held = holds(context), is_over = held || now >= end;
        if (moved && !wait_is_contended())
            last_news = clock_now();
        bool sleeps = !is_over && !moved && now >= last_news + SLEEPER_SPIN_NS && arm(net);
        self->sleeper_needs_waking = sleeps;
        net_unlock(net);
        if (is_over)
            return held;
        if (sleeps)
            await_bell(self, self->sleepers_doorbell, true, end);
    }
    return false;
}

bool progress_sleep_until(network *net, wait_condition *holds, void *context)
{
    DEFER_CANCELLATION();
    pending_pause();
    int callers_errno = errno;
    bool may_drive = wait_set_driving(false), held = false;
    if (may_drive && !atomic_exchange(&net->progress.has_sleeper, true)) {
        const wait_subject *subject = wait_current;
        wait_current = &wait_unobserved;
        held = drive_and_sleep_until(net, holds, context);
        wait_current = subject;
        net->progress.has_sleeper = false;
    }
    wait_set_driving(may_drive);
    errno = callers_errno;
    return held;
}

/* The progress thread */

static uint64_t due_after(uint64_t since)
{
    return since ? since + BUFFER_NS : WAIT_FOREVER;
}

static uint64_t timer_due(const network *net)
{
    return smaller(due_after(net->batch.waiting_since), due_after(net->sources.since));
}

/* Bulk data may keep a driver in one call for milliseconds. Waiting for its lock would take its
 * core, and have that core thought contended. Where it really is, a second thread that an arrival
 * wakes is a second chance to run. */
static bool has_driver(const progress_state *self)
{
    return (self->is_driven || self->has_sleeper) && !wait_is_contended();
}

/* If the alarm rings, nobody has driven much lately. */
static void doze(progress_state *self, uint64_t deadline)
{
    struct pollfd watched[] = {{self->doorbell, POLLIN, 0}, {self->alarm, POLLIN, 0}};
    set_alarm(self, clock_now());
    await_any(watched, COUNT_OF(watched), deadline);
    atomic_store_explicit(&self->alarm_due, 0, memory_order_relaxed);
    if (watched[1].revents)
        self->was_driven = false;
}

static void take_rest(network *net, progress_rest rest, uint64_t deadline)
{
    progress_state *self = &net->progress;
    self->resting = rest;
    if (rest == REST_SLEEPING || atomic_exchange(&self->was_driven, false) || has_driver(self)) {
        deadline = smaller(deadline, timer_due(net));
        if (rest == REST_DOZING)
            doze(self, deadline);
        else
            await_bell(self, self->doorbell, rest == REST_SLEEPING, deadline);
    }
    self->resting = REST_AWAKE;
}

static bool has_paced_within(const progress_state *self, uint64_t ns, uint64_t now)
{
    const uint64_t paced_at = atomic_load_explicit(&self->paced_at, memory_order_relaxed);
    return paced_at != 0 && now < paced_at + ns;
}

/* A thread that streams drives, and sends what is due. To take a turn at that would take its core,
 * mostly to wait for its lock. So until it stops, this one only looks after the sources; and even
 * each waking costs the stream a few percent. Returns the time. */
static uint64_t stand_by(network *net, uint64_t deadline)
{
    progress_state *self = &net->progress;
    uint64_t now;
    while ((now = clock_now()) < deadline && !self->is_stopping &&
           has_paced_within(self, self->is_driven ? STREAM_NS : BUFFER_NS, now)) {
        if (now >= due_after(net->sources.since))
            sources_flush_all(net);
        self->resting = REST_DOZING;
        const bool is_awaited = timer_due(net) != WAIT_FOREVER;
        if (is_awaited)
            self->resting = REST_NAPPING;
        await_bell(self, self->doorbell, false, now + (is_awaited ? STREAM_NAP_NS : STREAM_NS));
        self->resting = REST_AWAKE;
    }
    return now;
}

static void make_progress(void *context)
{
    DEFER_CANCELLATION();
    network *net = context;
    progress_state *self = &net->progress;
    wait_set_driving(false);
    prctl(PR_SET_TIMERSLACK, 1000);
    for (uint64_t spin_until = 0, check_due = 0, naps = 0, run = 0; !self->is_stopping;) {
        const uint64_t now = stand_by(net, check_due);
        const bool is_driven = has_driver(self) || self->was_driven;
        naps = is_driven && timer_due(net) == WAIT_FOREVER ? naps + 1 : 0;
        if (is_driven && now < smaller(timer_due(net), check_due)) {
            if (naps > NAPS_BEFORE_DOZING)
                take_rest(net, REST_DOZING, check_due);
            else
                take_rest(net, REST_NAPPING, smaller(check_due, now + NAP_NS));
            continue;
        }

        const bool is_due = now >= timer_due(net), is_streaming = batches_are_filling(net, now);
        if (now >= due_after(net->sources.since))
            sources_flush_all(net);
        lock_acquire_napping(&net->lock);
        if (is_due)
            batches_send_due(net, is_streaming);
        /* A thread that streamed lately may only be between two calls, and want its core back. */
        if (dispatch_arrivals(net) && !self->is_unhurried &&
            !has_paced_within(self, STREAM_NS, now))
            spin_until = clock_now() + (++run > LONG_RUN ? LONG_SPIN_NS : SPIN_NS);
        check_due = keepalive_check(net, now);
        bool sleeps = now >= spin_until && !self->was_driven && arm(net);
        net_unlock(net);
        if (sleeps) {
            run /= 2;
            take_rest(net, REST_SLEEPING, check_due);
        }
    }
}

static void close_bells(const progress_state *self)
{
    close(self->doorbell);
    close(self->sleepers_doorbell);
    close(self->alarm);
}

upl_status progress_start(network *net, int transport_descriptor)
{
    progress_state *self = &net->progress;
    self->transport_descriptor = transport_descriptor;
    self->relay_descriptor = routes_are_relayed(&net->routes) ? net->relay.bell.descriptor : -1;
    self->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    self->sleepers_doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    self->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    upl_status status =
        self->doorbell < 0 || self->sleepers_doorbell < 0 || self->alarm < 0
            ? status_fail(UPL_ERR_SYSTEM, "eventfd or timerfd: %s; see ulimit -n", strerror(errno))
            : upl_thread_create("upland-progress", 0, make_progress, &self->thread);
    if (status != UPL_OK) {
        close_bells(self);
        return status_explain(status, "upl_init");
    }
    self->driver = (wait_driver){drive_while_waiting, hand_over_before_sleeping, net};
    wait_set_driver(&self->driver);
    return upl_thread_start(self->thread, net);
}

void progress_stop(network *net)
{
    wait_set_driver(NULL);
    net->progress.is_stopping = true;
    ring(net->progress.doorbell);
    upl_thread_destroy(net->progress.thread);
}

void progress_abandon(network *net)
{
    if (net->progress.thread) {
        progress_stop(net);
        close_bells(&net->progress);
    }
}
