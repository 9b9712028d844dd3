/* Non-blocking calls. A team's are numbered from 1, and run in that order on a communicator of
 * their own, so blocking calls do not get in their way.
 *
 * A call that is one barrier, with nothing before it, arrives as it starts: the other members then
 * need nothing more of this one. Any other is queued for the team's worker thread, or for a waiter
 * if that claims the queue first. Each team has its own worker, because members may start calls on
 * different teams in different orders. A worker is no service thread: while it runs, the job is not
 * deadlocked.
 *
 * Why none is left behind. While completed < queued, either some thread has the claim or the worker
 * has been woken: a starter wakes it after raising `queued`, and whoever gives up the claim does so
 * after that, unless it then finds that nothing is queued. All these accesses are seq_cst. */
#include "collective/request.h"

#include "base/pending.h"
#include "base/status.h"
#include "collective/engine.h"
#include "collective/reduce/team.h"
#include "memory/checker.h"
#include "observe/awaiting.h"
#include "observe/daemon.h"
#include "thread/worker.h"

#include <upland/reduction.h>
#include <upland/thread.h>

#include <stdlib.h>

typedef struct request {
    struct request *next;
    collective_call call;
    upl_reducer how;
    operands data;    /* none for a barrier */
    uintptr_t caller; /* where the program's call returns to, if it has data */
    bool has_arrived;
} request;

/*     observed <= completed <= started        queued <= started */
typedef struct request_queue {
    communicator *comm; /* the claim guards it; or, while completed == started, `is_starting` */

    atomic_bool is_starting; /* guards these: */
    request *newest;
    upl_thread *worker;
    _Atomic uint64_t started; /* releases the request */
    _Atomic uint64_t queued;  /* the latest that did not arrive as it started */

    atomic_bool is_claimed; /* guards these: */
    request *finished;      /* the latest to complete, or at first a blank; the head of the list */
    _Atomic uint64_t completed; /* releases the result */

    _Atomic uint64_t observed; /* the latest that the program has found complete */
    result_queue withheld;     /* in a checked program, the results of later ones */
    atomic_bool is_closing;
    wait_event changed;
} request_queue;

enum { FOR_WAITERS = 1, FOR_WORKER = 2 }; /* channels */

/* Running */

static bool is_one_barrier(const request *self)
{
    return self->data.count == 0 || reduction_fits_barrier(&self->data);
}

static void arrive(communicator *comm, request *self)
{
    const contribution own =
        self->data.count > 0 ? reduction_contribution(&self->data) : (contribution){0};
    collective_begin_barrier(comm, &self->call);
    barrier_arrive(comm, &own);
    self->has_arrived = true;
}

static void complete_next(request_queue *queue)
{
    communicator *comm = queue->comm;
    request *self = queue->finished->next;
    if (is_one_barrier(self)) {
        if (!self->has_arrived)
            arrive(comm, self);
        upl_check(barrier_wait(comm));
    } else {
        collective_begin(comm, &self->call);
        reduction_allreduce(comm, &self->data);
    }
    collective_end(comm);
    free(queue->finished);
    queue->finished = self;
    queue->completed++;
    wait_wake(&queue->changed, FOR_WAITERS);
}

static bool has_queued(const request_queue *queue)
{
    return queue->completed < queue->queued;
}

static bool claim(request_queue *queue)
{
    return atomic_compare_exchange_strong(&queue->is_claimed, &(bool){false}, true);
}

static void unclaim(request_queue *queue)
{
    queue->is_claimed = false;
    wait_wake(&queue->changed, FOR_WAITERS | (has_queued(queue) ? FOR_WORKER : 0));
}

/* The worker */

static bool needs_worker(void *context)
{
    const request_queue *queue = context;
    return queue->is_closing || (has_queued(queue) && !queue->is_claimed);
}

static void await_work(request_queue *queue)
{
    static char text[] = "for non-blocking collective calls";
    AWAITING(AWAITED_WORK, awaiting_describe_text, text);
    wait_asleep(&queue->changed, FOR_WORKER, needs_worker, queue, WAIT_FOREVER);
}

static void work(void *context)
{
    request_queue *queue = context;
    daemon_enter();
    for (await_work(queue); !queue->is_closing; await_work(queue)) {
        if (!claim(queue))
            continue;
        while (has_queued(queue))
            complete_next(queue);
        unclaim(queue);
    }
    daemon_leave();
}

/* Starting */

static void *allocate(const char *call, size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        fatal("%s: no memory for a request", call);
    return memory;
}

static request_queue *queue_of(const char *call, upl_team team_handle)
{
    communicator *comm =
        communicator_in_role(call, team_require(call, team_handle), ROLE_NONBLOCKING);
    if (!comm->requests) {
        request *blank = allocate(call, sizeof *blank);
        comm->requests = allocate(call, sizeof *comm->requests);
        *comm->requests = (request_queue){comm, .newest = blank, .finished = blank};
    }
    return comm->requests;
}

static void withhold(request_queue *queue, request *self, uint64_t number)
{
    operands *data = &self->data;
    const bool is_in_place = data->from == data->to;
    data->to = checker->withhold(&queue->withheld, number, self->caller, data->to,
                                 data->count * self->how.size);
    if (is_in_place)
        data->from = data->to;
}

static upl_request start(const char *call, upl_team team_handle, request *self)
{
    request_queue *queue = queue_of(call, team_handle);
    if (atomic_exchange(&queue->is_starting, true))
        fatal("%s: another thread is starting a call on this team; start a team's calls from one "
              "thread at a time",
              call);
    const uint64_t number = queue->started + 1;
    const bool is_queued = queue->completed < number - 1 || !is_one_barrier(self);
    if (queue->completed == number - 1)
        collective_require_idle(queue->comm, call);
    pending_complete(); /* the thread that runs it could not */
    if (UPL_IMPL_UNLIKELY(checker) && self->data.count > 0)
        withhold(queue, self, number);
    if (!is_queued)
        arrive(queue->comm, self);
    queue->newest->next = self;
    queue->newest = self;
    queue->comm->engine->open_requests++;
    queue->started = number;
    if (is_queued) {
        if (!queue->worker)
            upl_check(worker_start(call, "upland-team", work, queue, &queue->worker));
        queue->queued = number;
        wait_wake(&queue->changed, FOR_WORKER);
    }
    atomic_store_explicit(&queue->is_starting, false, memory_order_release);
    return (upl_request){team_handle, number};
}

upl_request upl_team_allreduce_nb(upl_team team_handle, void *to, const void *from, size_t count,
                                  upl_reducer how)
{
    request *self = allocate(__func__, sizeof *self);
    self->how = how;
    self->caller = (uintptr_t)__builtin_return_address(0);
    self->data = (operands){&self->how, to, from, count};
    self->call = reduction_call(CALL_TEAM_ALLREDUCE_NB, &self->data);
    return start(__func__, team_handle, self);
}

upl_request upl_team_barrier_nb(upl_team team_handle)
{
    request *self = allocate(__func__, sizeof *self);
    self->call.kind = CALL_TEAM_BARRIER_NB;
    return start(__func__, team_handle, self);
}

/* Waiting */

typedef struct request_wait {
    request_queue *queue;
    uint64_t number;
} request_wait;

static request_queue *existing_queue(const team *of)
{
    const communicator *comm = of->communicators[ROLE_NONBLOCKING];
    return comm ? comm->requests : NULL;
}

static request_wait find(const char *call, upl_request request_handle)
{
    request_queue *queue = existing_queue(team_require(call, request_handle.upl_impl_team));
    if (!queue || request_handle.upl_impl_number > queue->started)
        fatal("%s: this rank did not start that request", call);
    return (request_wait){queue, request_handle.upl_impl_number};
}

static bool is_complete(const request_wait *wait)
{
    return wait->queue->completed >= wait->number;
}

static bool is_complete_or_unclaimed(void *context)
{
    const request_wait *wait = context;
    return is_complete(wait) || !wait->queue->is_claimed;
}

/* Those before it are complete too. */
static void observe(const request_wait *wait)
{
    if (UPL_IMPL_UNLIKELY(checker))
        checker->deliver(&wait->queue->withheld, wait->number);
    uint64_t before = wait->queue->observed;
    while (before < wait->number) {
        if (atomic_compare_exchange_weak(&wait->queue->observed, &before, wait->number)) {
            wait->queue->comm->engine->open_requests -= wait->number - before;
            return;
        }
    }
}

void upl_request_wait(upl_request request_handle)
{
    static char text[] = "in upl_request_wait";
    awaiting_require_allowed(__func__);
    if (request_handle.upl_impl_number == 0)
        return;
    request_wait wait = find(__func__, request_handle);
    while (!is_complete(&wait)) {
        if (claim(wait.queue)) {
            while (!is_complete(&wait))
                complete_next(wait.queue);
            unclaim(wait.queue);
        } else {
            AWAITING(AWAITED_COLLECTIVE, awaiting_describe_text, text);
            wait_until(&wait.queue->changed, FOR_WAITERS, is_complete_or_unclaimed, &wait);
        }
    }
    observe(&wait);
}

/* It finishes only a call that arrived as it started. The worker has the rest. */
bool upl_request_test(upl_request request_handle)
{
    if (request_handle.upl_impl_number == 0)
        return true;
    const request_wait wait = find(__func__, request_handle);
    request_queue *queue = wait.queue;
    if (!is_complete(&wait) && !has_queued(queue) && claim(queue)) {
        if (!is_complete(&wait) && queue->finished->next->has_arrived &&
            barrier_is_complete(queue->comm))
            complete_next(queue);
        unclaim(queue);
    }
    if (!is_complete(&wait)) {
        wait_poll();
        return false;
    }
    observe(&wait);
    return true;
}

/* Ending */

void requests_close(const team *of)
{
    request_queue *queue = existing_queue(of);
    if (!queue)
        return;
    if (queue->observed < queue->started)
        fatal("upl_team_free: the team has a non-blocking call that was not waited for; call "
              "upl_request_wait first");
    if (queue->worker) {
        queue->is_closing = true;
        wait_wake(&queue->changed, FOR_WORKER);
        upl_thread_destroy(queue->worker);
    }
    queue->comm->requests = NULL;
    free(queue->finished);
    free(queue);
}

void requests_check_at_exit(const engine *all, int exit_status)
{
    if (all->open_requests > 0)
        status_end(exit_status ? exit_status : 1,
                   "exit: a non-blocking collective call was not waited for; call upl_request_wait "
                   "first, or end the job with upl_abort");
}
