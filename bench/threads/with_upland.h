/* What works.c needs of a library, from Upland. Zeroed objects are ready for use. */
#ifndef BENCH_THREADS_WITH_UPLAND_H
#define BENCH_THREADS_WITH_UPLAND_H

#include <upland/upland.h>

typedef upl_monitor monitor;
#define monitor_lock upl_monitor_lock
#define monitor_unlock upl_monitor_unlock
#define monitor_wait upl_monitor_wait
#define monitor_notify upl_monitor_notify

typedef upl_semaphore semaphore;
#define semaphore_prepare(self) (*(self) = (semaphore){0})
#define semaphore_post upl_semaphore_post
#define semaphore_wait upl_semaphore_wait

#define current_thread upl_thread_current

static inline void run_in_new_thread(void (*function)(void *data), void *data)
{
    upl_thread *thread;
    upl_check(upl_thread_create("bench", 0, function, &thread));
    upl_check(upl_thread_start(thread, data));
    upl_thread_destroy(thread);
}

#endif
