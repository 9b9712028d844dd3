#include "observe/service.h"

#include "base/status.h"
#include "observe/tasks.h"

#include <string.h>
#include <unistd.h>

static void *serve(void *context)
{
    const service *self = context;
    pthread_setname_np(pthread_self(), self->name);
    self->run();
    return NULL;
}

/* A forked child's main thread has another id. */
static void on_main_exit(void *context)
{
    service *self = context;
    if (gettid() == self->process)
        service_stop(self);
}

upl_status service_start(service *self)
{
    sigset_t callers = task_mask_as_service();
    int error = pthread_create(&self->handle, NULL, serve, self);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (error != 0)
        return status_fail(UPL_ERR_SYSTEM,
                           "upl_init: cannot start a thread: %s; see ulimit -u, -v and -s",
                           strerror(error));
    self->is_running = true;
    self->process = getpid();
    pthread_key_t key;
    if (gettid() == self->process && pthread_key_create(&key, on_main_exit) == 0)
        pthread_setspecific(key, self);
    return UPL_OK;
}

void service_stop(service *self)
{
    if (atomic_exchange(&self->is_running, false)) {
        self->interrupt();
        pthread_join(self->handle, NULL);
    }
}
