/* What works.c needs of a library, besides a monitor, from POSIX. */
#ifndef BENCH_THREADS_POSIX_H
#define BENCH_THREADS_POSIX_H

#include <err.h>
#include <pthread.h>
#include <semaphore.h>

typedef sem_t semaphore;
#define semaphore_prepare(self) sem_init(self, 0, 0)
#define semaphore_post sem_post
#define semaphore_wait sem_wait

/* A plain TLS load. It is not static, or the compiler would know its value. */
extern _Thread_local const char *plain_tls;
_Thread_local const char *plain_tls = "";
#define current_thread() plain_tls

typedef struct thread_call {
    void (*function)(void *data);
    void *data;
} thread_call;

static inline void *make_call(void *context)
{
    const thread_call *call = context;
    call->function(call->data);
    return NULL;
}

static inline void run_in_new_thread(void (*function)(void *data), void *data)
{
    pthread_t thread;
    thread_call call = {function, data};
    if (pthread_create(&thread, NULL, make_call, &call) != 0)
        errx(1, "cannot create a thread");
    pthread_join(thread, NULL);
}

#endif
