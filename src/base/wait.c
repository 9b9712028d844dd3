#include "base/wait.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/pending.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SPINS = 128,                   /* a few microseconds: several cache-line round trips */
    YIELD_NS = 200 * 1000,         /* a few times what sleeping and being woken costs */
    RANK_YIELD_NS = 10 * YIELD_NS, /* where the core is the rank's own, and others wait for it */
    UNRUNG_YIELD_NS = 8 * WAIT_POLL_NS, /* where only a poll would end the sleep */
    MOST_SKIPS = 32,     /* waits that go straight to yielding, after spinning has kept failing */
    YIELDS_AT_LEAST = 8, /* on a crowded core a single yield may outlast YIELD_NS */
    MOST_BACKOFF = 6,    /* pauses: a round trip or two; more would often outlast the wait */
    BACKOFF_FRACTIONS = 8,
    WAITS_PER_LOOK = 16,               /* at which core the thread is on */
    LONG_YIELD_NS = 700 * 1000,        /* the scheduler's shortest slice */
    FIRST_POLL_NS = WAIT_POLL_NS / 16, /* about the kernel's usual timer slack */
    POLLS_PER_PERIOD = 8,
    CONTENDED_LEAST_NS = 16 * 1000 * 1000,
    CONTENDED_MOST_NS = 1000 * 1000 * 1000
};

UPL_IMPL_THREAD_LOCAL const wait_subject *wait_current;
const wait_subject wait_unobserved = {wait_on_futex};

HOT_DATA static atomic_bool cores_are_crowded; /* a hint, so relaxed */

void wait_set_crowded(bool crowded)
{
    atomic_store_explicit(&cores_are_crowded, crowded, memory_order_relaxed);
}

static bool is_crowded(void)
{
    return atomic_load_explicit(&cores_are_crowded, memory_order_relaxed);
}

HOT_DATA static core_table *_Atomic host_cores;

void wait_set_cores(core_table *common)
{
    host_cores = common;
}

static bool is_last_on_core(uint64_t stage)
{
    HOT_DATA static rank_on_core own;
    static UPL_IMPL_THREAD_LOCAL unsigned waits;
    core_table *table = host_cores;
    if (!table)
        return false;
    if (waits++ % WAITS_PER_LOOK == 0)
        core_move(&own, table, (unsigned)sched_getcpu());
    return core_await(&own, stage);
}

HOT_DATA static const wait_driver *_Atomic registered_driver;
static UPL_IMPL_THREAD_LOCAL bool abstains;

void wait_set_driver(const wait_driver *driver)
{
    registered_driver = driver;
}

bool wait_set_driving(bool driving)
{
    bool was_driving = !abstains;
    abstains = !driving;
    return was_driving;
}

static bool drive_with(const wait_driver *driver)
{
    if (abstains || wait_is_contended())
        return false;
    const wait_subject *subject = wait_current;
    wait_current = &wait_unobserved;
    bool found_work = driver->drive(driver->context);
    wait_current = subject;
    return found_work;
}

/* Inline, it makes the spin poll more often, which slows a hand-over between two threads. */
HOT __attribute__((noinline)) static bool drive(void)
{
    const wait_driver *driver = registered_driver;
    return driver && drive_with(driver);
}

void wait_hand_over(void)
{
    const wait_driver *driver = registered_driver;
    if (driver && !abstains)
        driver->hand_over(driver->context);
}

/* A yield to a thread that computes costs a whole time slice, during which the network goes
 * undriven. A sleeper, though, is woken ahead of such threads. So two long yields in quick
 * succession mark the cores as contended, for a time that doubles while the load lasts. These are
 * estimates, and races on them do no harm. */
HOT_DATA static _Atomic uint64_t last_long_yield, contended_until, contended_ns;

HOT bool wait_is_contended(void)
{
    uint64_t end = atomic_load_explicit(&contended_until, memory_order_relaxed);
    if (end == 0)
        return false;
    if (clock_now() < end)
        return true;
    contended_until = 0;
    last_long_yield = end;
    return false;
}

/* By way of libc, each context switch would touch two more pages of code. */
ALWAYS_INLINE void call_yield(void)
{
#ifdef __x86_64__
    long number = SYS_sched_yield;
    __asm__ __volatile__("syscall" : "+a"(number) : : "rcx", "r11", "memory");
#else
    sched_yield();
#endif
}

static void yield_timed(void)
{
    uint64_t start = clock_now();
    call_yield();
    uint64_t end = clock_now();
    if (end - start < LONG_YIELD_NS)
        return;
    if (start < atomic_exchange(&last_long_yield, end) + CONTENDED_LEAST_NS) {
        contended_ns = smaller(larger(2 * contended_ns, CONTENDED_LEAST_NS), CONTENDED_MOST_NS);
        contended_until = end + contended_ns;
    } else {
        contended_ns = contended_ns / 2;
    }
}

/* A thread that does not drive says nothing by a long yield. It waits for the network's lock, so it
 * may well have yielded to the thread that is driving. */
ALWAYS_INLINE void yield(bool is_timed)
{
    if (is_timed || (registered_driver && !abstains))
        yield_timed();
    else
        call_yield();
}

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ __volatile__("isb");
#endif
}

/* Returns false if the deadline passed. */
static bool call_futex(const _Atomic uint32_t *word, int operation, uint32_t value,
                       wait_channels channels, uint64_t deadline)
{
    int callers_errno = errno;
    const struct timespec limit = clock_timespec(deadline);
    bool late = syscall(SYS_futex, word, operation, value, deadline == WAIT_FOREVER ? NULL : &limit,
                        NULL, channels) < 0 &&
                errno == ETIMEDOUT;
    errno = callers_errno;
    return !late;
}

/* A poll is late by a fraction of the time slept, so two threads that answer each other by plain
 * writes soon wait too briefly to sleep at all. Polls fall on multiples of their period, so one
 * timer interrupt serves all a core's sleepers. */
static uint64_t next_poll(uint64_t since)
{
    const uint64_t now = clock_now();
    uint64_t period = FIRST_POLL_NS;
    while (period < WAIT_POLL_NS && period * POLLS_PER_PERIOD <= now - since)
        period *= 2;
    return (now / period + 1) * period;
}

bool wait_on_futex(const futex_wait *futex, uint64_t deadline)
{
    if (!futex->polled)
        return call_futex(futex->word, futex->operation, futex->value, futex->channels, deadline);
    for (uint64_t until = 0; until < deadline;) {
        until = smaller(deadline, next_poll(futex->since));
        if (call_futex(futex->word, futex->operation, futex->value, futex->channels, until) ||
            futex->polled(futex->context))
            return true;
    }
    return false;
}

static UPL_IMPL_THREAD_LOCAL const wait_hook *own_hook;

void wait_set_hook(const wait_hook *hook)
{
    own_hook = hook;
}

/* The kernel keeps a word's private sleepers apart from its others. */
void wait_disturb(const _Atomic uint32_t *word)
{
    if (!word)
        return;
    call_futex(word, FUTEX_WAKE_BITSET, INT_MAX, WAIT_ALL_CHANNELS, WAIT_FOREVER);
    call_futex(word, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, WAIT_ALL_CHANNELS, WAIT_FOREVER);
}

static bool sleep_observed(futex_wait futex, uint64_t deadline)
{
    if (own_hook)
        own_hook->call(own_hook->context, &futex);
    return wait_current ? wait_current->sleep(&futex, deadline) : wait_on_futex(&futex, deadline);
}

/* Spinning fails when threads outnumber cores, or waits are long. Each failure in a row doubles the
 * number of this thread's waits that then skip it. */
ALWAYS_INLINE bool spin_until(wait_condition *holds, void *context, uint64_t deadline)
{
    static UPL_IMPL_THREAD_LOCAL unsigned penalty, skips;
    if (skips > 0) {
        skips--;
        return false;
    }
    for (int spins = 0; spins < SPINS; spins++) {
        relax();
        if (drive() && deadline == WAIT_FOREVER)
            spins = 0;
        if (holds(context)) {
            penalty = 0;
            return true;
        }
    }
    skips = penalty;
    penalty = (unsigned)smaller(2 * penalty + 1, MOST_SKIPS);
    return false;
}

ALWAYS_INLINE bool yield_until(wait_condition *holds, void *context, uint64_t deadline, uint64_t ns,
                               bool is_timed)
{
    uint64_t limit = deadline;
    for (int yields = 0;; yields++) {
        if (yields == YIELDS_AT_LEAST)
            limit = smaller(deadline, clock_now() + ns);
        if ((limit != WAIT_FOREVER && clock_now() >= limit) || wait_is_contended())
            return false;
        yield(is_timed);
        if (drive()) { /* asleep, it would only leave the same work to the progress thread */
            yields = 0;
            limit = deadline;
        }
        if (holds(context))
            return true;
    }
}

ALWAYS_INLINE bool wait_awake(bool may_spin, wait_condition *holds, void *context,
                              uint64_t deadline)
{
    return (may_spin && spin_until(holds, context, deadline)) ||
           yield_until(holds, context, deadline, YIELD_NS, false);
}

bool wait_briefly(wait_condition *holds, void *context, uint64_t deadline)
{
    pending_pause();
    return holds(context) || wait_awake(!is_crowded(), holds, context, deadline);
}

ALWAYS_INLINE bool wait_for_ranks(bool may_spin, wait_condition *holds, void *context)
{
    return (may_spin && spin_until(holds, context, WAIT_FOREVER)) ||
           yield_until(holds, context, WAIT_FOREVER, is_crowded() ? YIELD_NS : RANK_YIELD_NS,
                       false);
}

bool wait_patiently(wait_condition *holds, void *context)
{
    pending_pause();
    return holds(context) || wait_for_ranks(!is_crowded(), holds, context);
}

/* Cores may be crowded by others than this host's ranks, so it yields now and then regardless. */
void wait_poll(void)
{
    static UPL_IMPL_THREAD_LOCAL unsigned polls;
    pending_pause();
    if (!drive() && (is_crowded() || ++polls % SPINS == 0))
        yield(false);
}

static bool sleep_on_event(wait_event *event, wait_channels channels, wait_condition *holds,
                           void *context, uint64_t deadline, bool polls)
{
    futex_wait futex = {&event->epoch, FUTEX_WAIT_BITSET,      0, channels, polls ? holds : NULL,
                        context,       polls ? clock_now() : 0};
    wait_hand_over();
    atomic_fetch_add(&event->sleepers, 1);
    bool held, in_time = true;
    for (futex.value = atomic_load(&event->epoch); !(held = holds(context)) && in_time;
         futex.value = atomic_load(&event->epoch))
        in_time = sleep_observed(futex, deadline);
    atomic_fetch_sub(&event->sleepers, 1);
    return held;
}

bool wait_asleep(wait_event *event, wait_channels channels, wait_condition *holds, void *context,
                 uint64_t deadline)
{
    return sleep_on_event(event, channels, holds, context, deadline, false);
}

bool wait_asleep_polling(wait_event *event, wait_channels channels, wait_condition *holds,
                         void *context, uint64_t deadline)
{
    return sleep_on_event(event, channels, holds, context, deadline, true);
}

/* Unlike a barrier, it needs only one other thread to run, so it spins on a crowded core too: a
 * pair that are on their cores together then stay there. That other may also go on computing once
 * it has ended the wait, so the yields are timed even with no network to drive.
 *
 * If nobody rang for the thread's latest sleep, its writers are unlikely to ring for the next. So
 * where it has a core to itself, it then stays awake for longer. */
bool wait_polling(wait_event *event, wait_channels channels, wait_condition *holds, void *context,
                  uint64_t deadline)
{
    static UPL_IMPL_THREAD_LOCAL bool was_unrung;
    pending_pause();
    if (spin_until(holds, context, deadline) ||
        yield_until(holds, context, deadline,
                    was_unrung && !is_crowded() ? UNRUNG_YIELD_NS : YIELD_NS, true))
        return true;
    const uint32_t epoch = event->epoch;
    const bool held = wait_asleep_polling(event, channels, holds, context, deadline);
    was_unrung = held && event->epoch == epoch;
    return held;
}

bool wait_until_by(wait_event *event, wait_channels channels, wait_condition *holds, void *context,
                   uint64_t deadline)
{
    return wait_briefly(holds, context, deadline) ||
           wait_asleep(event, channels, holds, context, deadline);
}

void wait_until(wait_event *event, wait_channels channels, wait_condition *holds, void *context)
{
    wait_until_by(event, channels, holds, context, WAIT_FOREVER);
}

HOT void wait_in_stage(uint64_t stage, wait_event *event, wait_channels channels,
                       wait_condition *holds, void *context)
{
    pending_pause();
    if (!wait_for_ranks(!is_crowded() || is_last_on_core(stage), holds, context))
        wait_asleep(event, channels, holds, context, WAIT_FOREVER);
}

/* The delay grows by a pause when it was too short, and shrinks by a fraction of one when not. */
static bool back_off(wait_condition *holds, void *context)
{
    static UPL_IMPL_THREAD_LOCAL unsigned delay; /* in those fractions */
    for (unsigned pauses = delay / BACKOFF_FRACTIONS; pauses > 0; pauses--)
        relax();
    const bool held = holds(context);
    if (held)
        delay -= delay > 0;
    else if (delay < MOST_BACKOFF * BACKOFF_FRACTIONS)
        delay += BACKOFF_FRACTIONS;
    return held;
}

void wait_with_backoff(wait_event *event, wait_channels channels, wait_condition *holds,
                       void *context)
{
    pending_pause();
    const bool may_spin = !is_crowded();
    if (!(may_spin && back_off(holds, context)) &&
        !wait_awake(may_spin, holds, context, WAIT_FOREVER))
        wait_asleep(event, channels, holds, context, WAIT_FOREVER);
}

void wait_wake_sleepers(wait_event *event, wait_channels channels)
{
    atomic_fetch_add(&event->epoch, 1);
    call_futex(&event->epoch, FUTEX_WAKE_BITSET, INT_MAX, channels, WAIT_FOREVER);
}

bool wait_sleep(const _Atomic uint32_t *word, uint32_t expected, uint64_t deadline)
{
    wait_hand_over();
    return sleep_observed(
        (futex_wait){word, FUTEX_WAIT_BITSET_PRIVATE, expected, .channels = WAIT_ALL_CHANNELS},
        deadline);
}

void wait_wake_one(const _Atomic uint32_t *word)
{
    call_futex(word, FUTEX_WAKE_BITSET_PRIVATE, 1, WAIT_ALL_CHANNELS, WAIT_FOREVER);
}

void wait_nap(uint64_t ns)
{
    DEFER_CANCELLATION();
    const struct timespec end = clock_timespec(clock_now() + ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) {}
}

void wait_spin(uint64_t ns)
{
    for (uint64_t end = clock_now() + ns; clock_now() < end;)
        relax();
}
