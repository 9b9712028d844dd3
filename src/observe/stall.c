#include "observe/stall.h"

#include "base/cancel.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/status.h"
#include "observe/account.h"

#include <upland/impl/pending.h>

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

/* The library's own locks sleep through this file, so it uses libc's. It guards the rest. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stall *stalls;
static size_t stall_count;
static uint64_t changes, next_census;
static bool is_decided;

/* Written once, by the first sleeper. */
static uint64_t ends_deadlocks, watches_waits;

/* A process with no job */

static uint32_t own_question = 1;

static uint32_t question_alone(void)
{
    return own_question;
}

/* The question is raised after a still census, and answered in a later one with the same list. */
static bool is_deadlock_alone(const census *taken)
{
    static census before;
    bool is_same = before.is_still && taken->is_still && before.changes == taken->changes;
    own_question += !is_same;
    before = *taken;
    return is_same && taken->has_answered;
}

static void report_alone(void)
{
    account own;
    account_take(&own, false);
    accounts_print(stderr, &own, 1);
}

static const stall_judge alone = {question_alone, is_deadlock_alone, report_alone};
static const stall_judge *judge = &alone;

void stall_set_judge(const stall_judge *given)
{
    pthread_mutex_lock(&lock);
    judge = given;
    for (stall *each = stalls; each; each = each->next)
        each->answered = 0;
    changes++;
    pthread_mutex_unlock(&lock);
}

/* The census */

static bool use_locked(stall_user *use, void *context)
{
    pid_t *threads = malloc((stall_count + 1) * sizeof *threads), *next = threads;
    if (!threads)
        return false;
    for (const stall *each = stalls; each; each = each->next)
        *next++ = each->thread;
    qsort(threads, stall_count, sizeof *threads, task_compare_ids);
    use(context, stalls, threads, stall_count);
    free(threads);
    return true;
}

bool stalls_use(stall_user *use, void *context)
{
    pthread_mutex_lock(&lock);
    bool was_used = use_locked(use, context);
    pthread_mutex_unlock(&lock);
    return was_used;
}

static bool is_handled(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

static bool expects_an_alarm(void)
{
    struct itimerval timer;
    return getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value) &&
           is_handled(SIGALRM);
}

/* Faults do not come to a thread that sleeps. */
static bool expects_signals(void)
{
    for (int number = 1; number <= SIGRTMAX; number++) {
        bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
                        number == SIGILL || number == SIGABRT || number == SIGSYS;
        if (!is_fault && is_handled(number))
            return true;
    }
    return false;
}

static bool count_if_harmless(void *count, const task *each)
{
    bool is_harmless = each->is_service || (each->state == 'Z' && each->id == getpid());
    *(size_t *)count += is_harmless;
    return is_harmless;
}

/* The listing may miss threads, so those that it finds harmless must make up the kernel's count.
 * They are found after the count is read, and only a thread that it counts could have started them.
 * A second count shows that none did. */
static void take_census(void *context, const stall *first, const pid_t *threads, size_t count)
{
    census *taken = context;
    bool may_end = false, may_be_for_signal = false, is_idle = true;
    taken->has_answered = true;
    for (const stall *each = first; each; each = each->next) {
        may_end |= each->may_end;
        /* Nobody holds what these wait for. A handler may post it, or end an idle server. */
        may_be_for_signal |= each->kind == AWAITED_SEMAPHORE ||
                             (each->kind == AWAITED_MONITOR && !each->seen.holder);
        is_idle &= each->kind == AWAITED_WORK;
        taken->has_answered &= each->answered == taken->question;
    }
    static uint64_t still_since; /* a count of changes; until the next, no thread runs */
    taken->is_still = changes == still_since;
    if (taken->is_still || may_end || is_idle || expects_an_alarm() ||
        (may_be_for_signal && expects_signals()))
        return;
    size_t all = tasks_count(), known = count;
    tasks_visit(threads, count, count_if_harmless, &known);
    if ((taken->is_still = known == all && tasks_count() == all))
        still_since = changes;
}

static bool finds_deadlock(void)
{
    uint64_t now = clock_now();
    if (!judge || now < next_census || is_decided || !ends_deadlocks)
        return false;
    next_census = now + STALL_TICK_NS / 2;
    census taken = {.changes = changes, .question = judge->question()};
    use_locked(take_census, &taken);
    return is_decided = judge->is_deadlock(&taken);
}

/* Sleeping */

static void forget_parents_threads(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stalls = NULL;
    stall_count = 0;
    judge = &alone;
}

static upl_status read_settings(uint64_t *ends, uint64_t *watches)
{
    TRY(setting_read(SETTING_END_DEADLOCKS, ends));
    return setting_read(SETTING_WATCH_WAITS, watches);
}

upl_status stall_check_settings(void)
{
    uint64_t ends, watches; /* other threads may be using the real ones */
    return read_settings(&ends, &watches);
}

static void prepare(void)
{
    upl_check(read_settings(&ends_deadlocks, &watches_waits));
    pthread_atfork(NULL, NULL, forget_parents_threads);
}

static void enlist(stall *self)
{
    if ((self->next = stalls))
        stalls->link = &self->next;
    *(self->link = &stalls) = self;
    stall_count++;
    changes++;
}

static void delist(const stall *self)
{
    pthread_mutex_lock(&lock);
    if ((*self->link = self->next))
        self->next->link = self->link;
    stall_count--;
    changes++;
    pthread_mutex_unlock(&lock);
}

/* Records a tick, and gives the next question. */
static uint32_t check_in(stall *self, const sighting *seen, uint32_t answered)
{
    pthread_mutex_lock(&lock);
    if (!self->link)
        enlist(self);
    self->seen = *seen;
    self->answered = answered;
    void (*report)(void) = finds_deadlock() ? judge->report : NULL;
    uint32_t question = judge ? judge->question() : 0;
    pthread_mutex_unlock(&lock);
    if (report) {
        report();
        status_end(1, "deadlock: every thread waits for another, so the job was ended; "
                      "UPLAND_END_DEADLOCKS=no leaves it waiting");
    }
    return question;
}

/* The look counts as part of the answer, since it may find a reason to give up. */
static bool sleep_stalled(const awaiting *wait, const wait_bed *bed, uint64_t deadline)
{
    stall self = {.thread = gettid(),
                  .identity = upl_impl_identity(),
                  .kind = wait->kind,
                  .may_end = deadline != WAIT_FOREVER || wait->kind == AWAITED_NETWORK,
                  .where = trail_here()};
    prctl(PR_GET_NAME, self.name);
    bool is_woken = false;
    for (uint32_t question = 0; !is_woken && clock_now() < deadline;) {
        sighting seen = {{""}, 0};
        if (!wait->look(wait->object, &seen))
            break;
        question = check_in(&self, &seen, question);
        wait_hand_over();
        is_woken = wait_in_bed(bed, smaller(deadline, clock_now() + STALL_TICK_NS));
    }
    if (self.link)
        delist(&self);
    return is_woken;
}

/* The looks at these two find mismatched calls and cycles, so they are always taken. */
static bool is_watched(awaited_kind kind)
{
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    pthread_once(&prepared, prepare);
    return watches_waits || kind == AWAITED_COLLECTIVE || kind == AWAITED_JOB_CELL;
}

bool stall_sleep(const wait_bed *bed, uint64_t deadline)
{
    const awaiting *wait = (const awaiting *)wait_current;
    if (!is_watched(wait->kind))
        return wait_in_bed(bed, deadline);
    uint64_t tick = clock_now() + STALL_TICK_NS;
    bool is_woken = wait_in_bed(bed, smaller(deadline, tick));
    if (is_woken || deadline <= tick)
        return is_woken;
    int callers_errno = errno;
    DEFER_CANCELLATION(); /* a census reads files */
    wait_current = &wait_unobserved;
    is_woken = sleep_stalled(wait, bed, deadline);
    wait_current = &wait->subject;
    errno = callers_errno;
    return is_woken;
}
