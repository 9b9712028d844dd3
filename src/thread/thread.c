#include <upland/thread.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/exit_key.h"
#include "base/numbers.h"
#include "base/pending.h"
#include "base/sanitizer.h"
#include "base/spawn.h"
#include "base/status.h"
#include "observe/signal_stack.h"
#include "thread/semaphore.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    KERNEL_NAME_SIZE = 16,
    SMALLEST_STACK = 64 * 1024 /* Upland's own calls may take half */
};

struct upl_thread {
    /* Only rises. The thread makes it INITIALISED and FINISHED, its starter RUNNABLE. */
    _Atomic upl_thread_state state;
    wait_event changed;

    upl_semaphore go; /* posted once, by upl_thread_start or upl_thread_destroy */
    void *data;       /* published by `go` */
    upl_semaphore resumes;

    /* Constant once the thread is INITIALISED. */
    upl_thread_function *function; /* NULL if it was adopted */
    pthread_t handle;
    upl_stack stack;
    signal_stack *signal_stack; /* NULL if it was adopted */
    int error;                  /* from take_record */
    char name[];
};

UPL_IMPL_THREAD_LOCAL upl_thread *upl_impl_thread;

uint64_t upl_now(void)
{
    return clock_now();
}

/* States */

typedef struct expectation {
    const upl_thread *thread;
    upl_thread_state state;
} expectation;

static bool is_met(void *context)
{
    const expectation *expected = context;
    return atomic_load(&expected->thread->state) >= expected->state;
}

static bool describe_wait(void *thread, wait_description *out)
{
    out->what = phrase_of("for thread \"%.64s\" to finish", ((const upl_thread *)thread)->name);
    return true;
}

static void await_state(upl_thread *thread, upl_thread_state state)
{
    AWAITING(AWAITED_THREAD, describe_wait, thread);
    wait_until(&thread->changed, WAIT_ALL_CHANNELS, is_met, &(expectation){thread, state});
    sanitizer_acquire(&thread->state);
}

static void set_state(upl_thread *self, upl_thread_state state)
{
    sanitizer_release(&self->state);
    atomic_store(&self->state, state);
    wait_wake(&self->changed, WAIT_ALL_CHANNELS);
}

upl_thread_state upl_thread_get_state(const upl_thread *thread)
{
    upl_thread_state state = atomic_load(&thread->state);
    sanitizer_acquire(&thread->state);
    return state;
}

/* Records */

static void release_if_adopted(void)
{
    if (upl_impl_thread && !upl_impl_thread->function) {
        free(upl_impl_thread);
        upl_impl_thread = NULL;
    }
}

static void on_thread_exit(void *record)
{
    upl_thread *self = record;
    pending_complete();
    if (self->function)
        set_state(self, UPL_THREAD_FINISHED);
    release_if_adopted();
}

/* The thread that calls exit runs no key destructor. */
__attribute__((destructor)) static void on_process_exit(void)
{
    release_if_adopted();
}

/* Its destructor sees every way in which a thread can exit. */
static exit_key thread_exit = {.destructor = on_thread_exit};

static upl_thread *new_record(const char *name, upl_thread_function *function)
{
    size_t size = strlen(name) + 1;
    upl_thread *thread = calloc(1, sizeof *thread + size);
    if (thread) {
        thread->function = function;
        memcpy(thread->name, name, size);
    }
    return thread;
}

/* Makes `self` the calling thread's record. Returns an errno value. */
static int take_record(upl_thread *self)
{
    pthread_attr_t attributes;
    int error = exit_key_create(&thread_exit);
    if (error == 0)
        error = pthread_getattr_np(pthread_self(), &attributes);
    if (error != 0)
        return error;
    void *low;
    size_t size;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    self->stack = (upl_stack){low, (char *)low + size};
    upl_impl_thread = self;
    return exit_key_set(&thread_exit, self);
}

upl_thread *upl_impl_adopt(void)
{
    char name[KERNEL_NAME_SIZE] = "";
    prctl(PR_GET_NAME, name);
    upl_thread *self = new_record(name, NULL);
    if (!self)
        fatal("upl_thread_current: no memory to adopt thread \"%s\"", name);
    self->state = UPL_THREAD_RUNNABLE;
    int error = take_record(self);
    if (error != 0)
        fatal("upl_thread_current: cannot adopt thread \"%s\": %s", name, strerror(error));
    return self;
}

const char *upl_thread_name(const upl_thread *thread)
{
    return thread->name;
}

upl_stack upl_thread_stack(const upl_thread *thread)
{
    return thread->stack;
}

/* The life of a created thread */

static void *thread_main(void *record)
{
    upl_thread *self = record;
    prctl(PR_SET_NAME, self->name);
    signal_stack_lend(self->signal_stack);
    self->error = take_record(self);
    set_state(self, UPL_THREAD_INITIALISED);
    semaphore_wait_as(&self->go, AWAITED_WORK, "to be started");
    if (atomic_load(&self->state) == UPL_THREAD_RUNNABLE)
        self->function(self->data);
    return NULL;
}

/* Returns an errno value. */
static int launch(upl_thread *thread, size_t stack_size)
{
    if (!(thread->signal_stack = signal_stack_create()))
        return errno;
    int error = spawn_thread(&thread->handle, stack_size ? larger(stack_size, SMALLEST_STACK) : 0,
                             thread_main, thread);
    if (error != 0)
        signal_stack_destroy(thread->signal_stack);
    return error;
}

upl_status upl_thread_create(const char *name, size_t stack_size, upl_thread_function *function,
                             upl_thread **thread)
{
    if (!name || !function)
        return status_fail(UPL_ERR_ARGUMENT, "upl_thread_create: the %s is NULL",
                           name ? "function" : "name");
    upl_thread *created = new_record(name, function);
    if (!created)
        return status_fail(UPL_ERR_MEMORY, "upl_thread_create: no memory for \"%.64s\"", name);

    int error = launch(created, stack_size);
    if (error != 0) {
        free(created);
    } else {
        await_state(created, UPL_THREAD_INITIALISED);
        if ((error = created->error) != 0)
            upl_thread_destroy(created);
    }
    if (error != 0)
        return status_fail(UPL_ERR_SYSTEM,
                           "upl_thread_create: cannot create \"%.64s\" with stack size %zu: %s; "
                           "check that size, ulimit -u and -v, and vm.max_map_count",
                           name, stack_size, strerror(error));
    *thread = created;
    return UPL_OK;
}

upl_status upl_thread_start(upl_thread *thread, void *data)
{
    if (!thread)
        return status_fail(UPL_ERR_ARGUMENT, "upl_thread_start: the thread is NULL");
    upl_thread_state parked = UPL_THREAD_INITIALISED;
    if (!atomic_compare_exchange_strong(&thread->state, &parked, UPL_THREAD_RUNNABLE))
        return status_fail(UPL_ERR_STATE,
                           "upl_thread_start: \"%.64s\" has already started; a thread runs once",
                           thread->name);
    thread->data = data;
    upl_semaphore_post(&thread->go);
    return UPL_OK;
}

static void require_joinable(const char *call, const upl_thread *thread)
{
    if (!thread)
        fatal("%s: the thread is NULL", call);
    if (!thread->function)
        fatal("%s: \"%.64s\" was adopted; leave it to whatever created it", call, thread->name);
    if (thread == upl_impl_thread)
        fatal("%s: \"%.64s\" would wait for itself; call it from another thread", call,
              thread->name);
}

void upl_thread_join(upl_thread *thread)
{
    awaiting_require_allowed(__func__);
    require_joinable(__func__, thread);
    if (atomic_load(&thread->state) == UPL_THREAD_INITIALISED)
        fatal("upl_thread_join: \"%.64s\" was never started; start it, or destroy it",
              thread->name);
    await_state(thread, UPL_THREAD_FINISHED);
}

void upl_thread_destroy(upl_thread *thread)
{
    if (!thread)
        return;
    require_joinable(__func__, thread);
    if (atomic_load(&thread->state) == UPL_THREAD_INITIALISED)
        upl_semaphore_post(&thread->go);
    else
        await_state(thread, UPL_THREAD_FINISHED);
    DEFER_CANCELLATION();
    pthread_join(thread->handle, NULL);
    signal_stack_recycle(thread->signal_stack);
    free(thread);
}

void upl_thread_suspend(void)
{
    awaiting_require_allowed(__func__);
    semaphore_wait_as(&upl_thread_current()->resumes, AWAITED_SEMAPHORE, "to be resumed");
}

void upl_thread_resume(upl_thread *thread)
{
    if (!thread)
        fatal("upl_thread_resume: the thread is NULL");
    upl_semaphore_post(&thread->resumes);
}
