/* A thread of Upland's that serves the whole job, and runs none of the program's code. */
#ifndef OBSERVE_SERVICE_H
#define OBSERVE_SERVICE_H

#include <upland/status.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct service {
    const char *name;
    void (*run)(void);
    void (*interrupt)(void); /* makes `run` return */

    pthread_t handle;
    atomic_bool is_running;
    pid_t process;
} service;

/* For upl_init. After a pthread_exit from main, the process ends with its last thread, which must
 * not be a service. So one that the main thread starts also stops with it. */
upl_status service_start(service *self);

/* Does nothing unless it is running. */
void service_stop(service *self);

#endif
