/* A monitor from nsync. */
#ifndef BENCH_THREADS_WITH_NSYNC_H
#define BENCH_THREADS_WITH_NSYNC_H

#include "posix.h"

#include <nsync.h>

typedef struct monitor {
    nsync_mu mutex;
    nsync_cv condition;
} monitor;

#define monitor_lock(self) nsync_mu_lock(&(self)->mutex)
#define monitor_unlock(self) nsync_mu_unlock(&(self)->mutex)
#define monitor_wait(self) nsync_cv_wait(&(self)->condition, &(self)->mutex)
#define monitor_notify(self) nsync_cv_signal(&(self)->condition)

#endif
