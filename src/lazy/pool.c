/* A worker is awake, or asleep until it is recruited. It takes a spark only with no frame of its
 * own: one run on top of a blocked frame could wait for that frame's cell, a cycle that is in no
 * program. So a blocked thread's core goes to a spare worker. Sparks are hints, and none has to be
 * run. */
#include "lazy/pool.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/status.h"
#include "lazy/ring.h"
#include "lazy/scope.h"
#include "observe/daemon.h"
#include "thread/semaphore.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_SIZE = 1024,
    SPARES_PER_THREAD = 2,
    EXIT_PATIENCE_NS = 200 * 1000 * 1000 /* for workers that are still inside a function */
};

/* All are written under `lock`. awake <= started <= (1 + SPARES_PER_THREAD) * the largest size. */
static mutex lock;
static atomic_int size; /* 0 until it is first needed */
static int awake, started, blocked;
static bool cannot_start;
static atomic_bool has_surplus, stopping;
static upl_thread *workers[(1 + SPARES_PER_THREAD) * LARGEST_SIZE];
static upl_thread *departed;  /* the latest worker that a spark's function ended, or NULL */
static _Atomic pid_t process; /* that has the workers; a forked child has none */

static upl_semaphore recruited, stopped;

bool upl_impl_pool_is_hungry = true;

/* Call after changing any of the above. Returns whether the pool is hungry. */
static bool update_hunger(void)
{
    int allowed = size > 1 && !stopping ? size - 1 + blocked : 0;
    bool has_more = awake < started || (!cannot_start && started < (1 + SPARES_PER_THREAD) * size);
    has_surplus = awake > allowed;
    bool hungers = size == 0 || (awake < allowed && has_more);
    __atomic_store_n(&upl_impl_pool_is_hungry, hungers, __ATOMIC_SEQ_CST);
    return hungers;
}

static void unlock(void)
{
    update_hunger();
    mutex_unlock(&lock);
}

static bool is_hungry(void)
{
    return __atomic_load_n(&upl_impl_pool_is_hungry, __ATOMIC_SEQ_CST);
}

static bool sparks_exist(void)
{
    const evaluator *each = evaluator_first();
    while (each && !ring_has_sparks(each) && !scope_has_sparks(each))
        each = each->next;
    return each;
}

static bool recruit_if_useful(void)
{
    bool is_useful = is_hungry() && sparks_exist();
    if (is_useful)
        upl_impl_pool_recruit();
    return is_useful;
}

/* Workers */

/* Tries its own sparks first, then the others' in turn, so that thieves spread out. */
static bool run_a_spark(evaluator *self)
{
    evaluator *victim = self;
    do {
        if (scope_run_one(self, victim) || ring_run_one(self, victim))
            return true;
        victim = victim->next ? victim->next : evaluator_first();
    } while (victim != self);
    return false;
}

static bool has_news(void *unused)
{
    (void)unused;
    return has_surplus || sparks_exist();
}

/* A maker adds a spark, then looks for hunger. With the fence, one of us sees the other. */
static void retire(void)
{
    race_reach(RACE_RETIRE);
    mutex_lock(&lock);
    awake--;
    unlock();
    scope_fence_makers();
    recruit_if_useful();
}

/* The main thread's. Whoever recruits a worker may be bound more narrowly, by OpenMP for one. */
static bool get_rank_cores(cpu_set_t *cores)
{
    return sched_getaffinity(getpid(), sizeof *cores, cores) == 0;
}

/* For a worker that exits, or is cancelled, inside a function. Another may take its place. */
static void depart(void *unused)
{
    (void)unused;
    upl_thread *self = upl_thread_current(), *earlier = NULL;
    mutex_lock(&lock);
    awake--;
    if (stopping) {
        upl_semaphore_post(&stopped);
    } else {
        int i = 0;
        while (workers[i] != self)
            i++;
        workers[i] = workers[--started];
        earlier = departed;
        departed = self;
    }
    unlock();
    upl_thread_destroy(earlier);
    scope_fence_makers();
    recruit_if_useful();
    daemon_leave();
}

static void work(void)
{
    cpu_set_t cores;
    if (get_rank_cores(&cores))
        sched_setaffinity(0, sizeof cores, &cores);
    evaluator *self = evaluator_current();
    while (!stopping) {
        while (!has_surplus && (run_a_spark(self) || wait_briefly(has_news, NULL, WAIT_FOREVER))) {}
        retire();
        semaphore_wait_as(&recruited, AWAITED_WORK, "for sparks");
    }
}

static void live(void *unused)
{
    daemon_enter();
    pthread_cleanup_push(depart, unused);
    work();
    pthread_cleanup_pop(false);
    daemon_leave();
    upl_semaphore_post(&stopped);
}

/* An exit handler, so that no spark starts once earlier handlers and C++'s destructors take its
 * data apart. One that is still running is not needed, and may never end, so it is left like any
 * thread. */
static void stop_workers(void)
{
    if (process != getpid())
        return;
    mutex_lock(&lock);
    stopping = true;
    int count = started;
    unlock();

    uint64_t deadline = clock_now() + EXIT_PATIENCE_NS;
    for (int i = 0; i < count; i++)
        upl_semaphore_post(&recruited);
    for (int i = 0; i < count; i++)
        if (!upl_semaphore_wait_until(&stopped, deadline))
            return;
    for (int i = 0; i < count; i++)
        upl_thread_destroy(workers[i]);
    upl_thread_destroy(departed);
}

static bool start_worker(void)
{
    if (process == 0) {
        process = getpid();
        atexit(stop_workers);
        scope_allow_theft();
        daemons_expect();
    }
    cannot_start = upl_thread_create("upland-pool", 0, live, &workers[started]) != UPL_OK;
    if (!cannot_start)
        upl_check(upl_thread_start(workers[started++], NULL));
    return !cannot_start;
}

void upl_impl_pool_recruit(void)
{
    upl_pool_size();
    mutex_lock(&lock);
    if (is_hungry() && awake < started) {
        awake++;
        upl_semaphore_post(&recruited);
    } else if (is_hungry() && start_worker()) {
        awake++;
    }
    unlock();
}

/* Looking for sparks takes a visit to every thread, so only whoever makes the pool hungry does. The
 * makers of later ones see the hunger. */
void pool_count_blocked(int change)
{
    mutex_lock(&lock);
    bool is_due = !is_hungry();
    blocked += change;
    is_due &= update_hunger();
    mutex_unlock(&lock);
    while (is_due && recruit_if_useful()) {}
}

/* The size */

static upl_status default_size(int *chosen)
{
    uint64_t setting;
    TRY(setting_read(SETTING_POOL_SIZE, &setting));
    if (setting > LARGEST_SIZE)
        return status_fail(UPL_ERR_LIMIT, "UPLAND_POOL_SIZE is %zu; it must be at most %d",
                           (size_t)setting, LARGEST_SIZE);
    cpu_set_t cores;
    *chosen = setting > 0              ? (int)setting
              : get_rank_cores(&cores) ? CPU_COUNT(&cores)
                                       : LARGEST_SIZE;
    return UPL_OK;
}

upl_status upl_pool_set_size(int wanted)
{
    if (wanted < 0 || wanted > LARGEST_SIZE)
        return status_fail(UPL_ERR_ARGUMENT,
                           "upl_pool_set_size: the size is %d; it must be from 1 to "
                           "%d, or 0 for the default",
                           wanted, LARGEST_SIZE);
    if (wanted == 0)
        TRY(default_size(&wanted));
    mutex_lock(&lock);
    size = wanted;
    cannot_start = false;
    unlock();
    for (int i = 1; i < wanted; i++)
        recruit_if_useful();
    return UPL_OK;
}

int upl_pool_size(void)
{
    if (size == 0) {
        int chosen = 1;
        upl_check(default_size(&chosen));
        mutex_lock(&lock);
        size = size > 0 ? size : chosen;
        unlock();
    }
    return size;
}
