/* A monitor from glibc, whose static initialisers are all zero. */
#ifndef BENCH_THREADS_WITH_GLIBC_H
#define BENCH_THREADS_WITH_GLIBC_H

#include "posix.h"

typedef struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
} monitor;

#define monitor_lock(self) pthread_mutex_lock(&(self)->mutex)
#define monitor_unlock(self) pthread_mutex_unlock(&(self)->mutex)
#define monitor_wait(self) pthread_cond_wait(&(self)->condition, &(self)->mutex)
#define monitor_notify(self) pthread_cond_signal(&(self)->condition)

#endif
