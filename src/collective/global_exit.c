#include "collective/global_exit.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/spawn.h"
#include "net/net.h"
#include "observe/awaiting.h"
#include "observe/service.h"

#include <upland/impl/face.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Of the C++ ABI. With NULL it runs the remaining exit handlers and all destructors, and returns.
 */
void __cxa_finalize(void *library); /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

enum {
    GRACE_NS = NS_PER_SECOND / 2, /* for a thread to reach a wait */
    ROUSING_NS = 10 * 1000 * 1000,
    HANDLER_SECONDS = 10,
    DEFERENCE_SECONDS = 2 /* to the watchdog of the rank that is stuck, which knows the cause */
};

enum { REQUESTED = 256, NOBODY = -1 };

/* MESSAGE_EXIT, between rank 0 and another leader. */
typedef struct exit_message {
    uint8_t status;
    uint8_t is_ready; /* the sender's whole host */
} exit_message;

typedef struct global_exit {
    job_state *job;
    global_exit_control *control;
    service agent;
    atomic_bool is_stopping;

    wait_hook hook;
    const _Atomic uint32_t *_Atomic futex; /* the latest on which a hooked thread slept */

    _Atomic pid_t exiter; /* 0; then for good the thread that runs the handlers, or NOBODY */
    atomic_bool is_ready;
    _Atomic int ready_hosts; /* rank 0's count of the others */
} global_exit;

static int status_of(const global_exit *self)
{
    return (uint8_t)self->control->request;
}

static void request(global_exit *self, uint8_t status)
{
    if (atomic_compare_exchange_strong(&self->control->request, &(uint32_t){0}, REQUESTED + status))
        wait_wake(&self->control->event, WAIT_ALL_CHANNELS);
}

/* Agents have channels, or each rank's end would wake them all. */
static wait_channels channel_of(int rank)
{
    return UINT32_C(1) << rank % 32;
}

static void become_ready(global_exit *self)
{
    const job_map *map = &self->job->map;
    self->is_ready = true;
    if (++self->control->ready_ranks == map->local_size)
        wait_wake(&self->control->event, channel_of(map_job_rank(map, 0)));
}

/* The program's threads */

static _Noreturn void idle(void)
{
    cancel_disable();
    for (;;)
        pause();
}

void global_exit_await_end(job_state *job)
{
    global_exit *self = job->global_exit;
    if (job->ranks == 1)
        status_end(status_of(self), "");
    if (self->exiter == gettid())
        become_ready(self);
    idle();
}

/* Past Upland's own handler, nothing would stop exit from ending the process. */
void global_exit_continue(job_state *job)
{
    global_exit *self = job->global_exit;
    if (self->exiter != gettid())
        idle();
    wait_current = NULL;
    status_call = NULL;
    if (!job->exit.has_run_handler)
        exit(status_of(self));
    if (!job->in_cluster || exit_order_spares_network())
        __cxa_finalize(NULL);
    global_exit_await_end(job);
}

/* Returns if it is too late, or if another thread runs them. */
static void run_handlers(global_exit *self)
{
    pid_t exiter = 0;
    if (!atomic_compare_exchange_strong(&self->exiter, &exiter, gettid()) && exiter != gettid())
        return;
    self->job->exit.is_global = true;
    wait_set_hook(&self->hook);
    global_exit_continue(self->job);
}

/* A thread that sleeps in one of these holds none of the library's locks. */
static bool awaits_other_ranks(void)
{
    if (!wait_current || wait_current->sleep != stall_sleep)
        return false;
    const awaited_kind kind = ((const awaiting *)wait_current)->kind;
    return kind == AWAITED_BARRIER || kind == AWAITED_COLLECTIVE || kind == AWAITED_LOCK ||
           kind == AWAITED_WORD;
}

static void give_up_handlers(int signal)
{
    (void)signal;
    global_exit_await_end(&this_job);
}

/* The program did not choose this moment for its destructors, so a crash is no fault of its own,
 * and must not change the job's status. */
static void forgive_crashes(void)
{
    const struct sigaction action = {.sa_handler = give_up_handlers, .sa_flags = SA_ONSTACK};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
}

static void before_sleeping(void *context, const futex_wait *futex)
{
    global_exit *self = context;
    if (!awaits_other_ranks())
        return;
    atomic_store_explicit(&self->futex, futex->word, memory_order_relaxed);
    if (self->control->request == 0 || !job_is_member(self->job))
        return;
    if (self->exiter == 0)
        forgive_crashes();
    run_handlers(self);
}

/* Between hosts */

static void tell(const global_exit *self, int rank, bool is_ready)
{
    const exit_message message = {(uint8_t)status_of(self), is_ready};
    net_lock(self->job->net);
    net_send(self->job->net, rank, MESSAGE_EXIT, &message, sizeof message);
    net_unlock(self->job->net);
    wait_hand_over();
}

static upl_status handle_message(void *context, const net_message *message)
{
    global_exit *self = context;
    const exit_message *news = message->data;
    if (message->bytes != sizeof *news || (news->is_ready && self->job->rank != 0))
        return net_refuse(message, "request to exit");
    request(self, news->status);
    self->ready_hosts += news->is_ready != 0;
    wait_wake(&self->control->event, channel_of(0));
    return UPL_OK;
}

/* Each rank's agent */

static void *watch(void *context)
{
    const global_exit *self = context;
    wait_nap((uint64_t)HANDLER_SECONDS * NS_PER_SECOND);
    if (self->is_ready) {
        wait_nap((uint64_t)DEFERENCE_SECONDS * NS_PER_SECOND);
        status_end(status_of(self), "");
    }
    status_fail(UPL_ERR_STATE, "the job is ending, and exit handlers were stopped after %d s",
                HANDLER_SECONDS);
    status_end(status_of(self), status_message());
}

/* The thread may be about to sleep, so one wake-up is not enough. */
static void rouse_hooked_thread(global_exit *self)
{
    const uint64_t end = clock_now() + GRACE_NS;
    for (; self->exiter == 0 && clock_now() < end; wait_nap(ROUSING_NS))
        wait_disturb(atomic_load_explicit(&self->futex, memory_order_relaxed));
    if (atomic_compare_exchange_strong(&self->exiter, &(pid_t){0}, NOBODY))
        become_ready(self);
}

static bool has_news(void *context)
{
    const global_exit *self = context;
    return self->is_stopping || self->control->request != 0;
}

static bool are_all_ready(void *context)
{
    const global_exit *self = context;
    const job_map *map = &self->job->map;
    return self->control->ready_ranks == map->local_size &&
           (map->host != 0 || self->ready_hosts >= map->hosts - 1);
}

static void lead(global_exit *self)
{
    const job_map *map = &self->job->map;
    if (map->host != 0)
        tell(self, 0, false);
    for (int host = 1; map->host == 0 && host < map->hosts; host++)
        tell(self, map->leaders[host], false);
    rouse_hooked_thread(self);
    wait_asleep(&self->control->event, channel_of(self->job->rank), are_all_ready, self,
                WAIT_FOREVER);
    if (map->host == 0)
        status_end(status_of(self), "");
    tell(self, 0, true);
}

static void serve(void *context)
{
    global_exit *self = context;
    const job_state *job = self->job;
    wait_asleep(&self->control->event, channel_of(job->rank), has_news, self, WAIT_FOREVER);
    if (self->control->request == 0)
        return;
    if (spawn_thread(&(pthread_t){0}, 0, watch, self) != 0)
        status_end(status_of(self), "");
    if (job->rank == map_job_rank(&job->map, 0))
        lead(self);
    else
        rouse_hooked_thread(self);
    idle();
}

static void interrupt(void *context)
{
    global_exit *self = context;
    self->is_stopping = true;
    wait_wake(&self->control->event, channel_of(self->job->rank));
}

/* Entry points */

upl_status global_exit_start(job_state *job, global_exit_control *control)
{
    global_exit *self = job->global_exit = malloc(sizeof *self);
    if (!self)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory to prepare for the job's end");
    *self = (global_exit){job,
                          control,
                          {"upland-exit", serve, interrupt, .context = self},
                          .hook = {before_sleeping, self}};
    net_register_message(job->net, MESSAGE_EXIT, (message_handler){handle_message, self});
    return UPL_OK;
}

void global_exit_stop(job_state *job)
{
    service_stop(&job->global_exit->agent);
}

upl_status upl_impl_end_late(bool (*is_in_use)(void))
{
    job_state *job = &this_job;
    DEFER_CANCELLATION();
    if (atomic_exchange(&job->exit.is_face_in_use, is_in_use) || job->ranks == 1)
        return UPL_OK;
    wait_set_hook(&job->global_exit->hook);
    return service_start(&job->global_exit->agent);
}

void upl_impl_exit(int status)
{
    job_state *job = &this_job;
    job_detect();
    if (!job->exit.is_face_in_use || job->is_past_final_barrier || !job_is_member(job))
        status_end((uint8_t)status, "");
    request(job->global_exit, (uint8_t)status);
    run_handlers(job->global_exit);
    idle();
}
