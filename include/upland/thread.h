/* Threads. They need no job, and no start-up call.
 *
 * A thread is created parked, and runs its function once, when started. Creating is the step that
 * can run out of resources, so a program can make all its threads before it commits to any work.
 *
 *     upl_thread *worker;
 *     upl_check(upl_thread_create("worker", 0, work, &worker));
 *     upl_check(upl_thread_start(worker, &task));
 *     ...
 *     upl_thread_destroy(worker);
 *
 * Any other thread (the main one, pthreads, OpenMP's) is adopted when it first asks who it is, and
 * its record is released when it exits. An adopted thread cannot be started, joined or destroyed.
 */
#ifndef UPLAND_THREAD_H
#define UPLAND_THREAD_H

#include <upland/status.h>

UPL_IMPL_BEGIN

typedef struct upl_thread upl_thread;
typedef void upl_thread_function(void *data);

typedef enum upl_thread_state {
    UPL_THREAD_CREATED,     /* has not yet reported in; only upl_thread_create sees this */
    UPL_THREAD_INITIALISED, /* parked until it is started */
    UPL_THREAD_RUNNABLE,    /* started, or adopted; it may be blocked or suspended */
    UPL_THREAD_FINISHED     /* its function has ended, and its operations are complete */
} upl_thread_state;

/* The addresses from `low` up to `high`. */
typedef struct upl_stack {
    char *low;
    char *high;
} upl_stack;

/* Returns once the new thread has reported in and parked. gdb and top show the name's first 15
 * bytes. It can use all of `stack_size`, whatever the program's thread-local data. 0 means the
 * system's default; a small size is raised to 64 KiB. */
UPL_IMPL_MUST_CHECK upl_status upl_thread_create(const char *name, size_t stack_size,
                                                 upl_thread_function *function,
                                                 upl_thread **thread);

/* Lets the thread call its function with `data`. A second call fails with UPL_ERR_STATE. */
UPL_IMPL_MUST_CHECK upl_status upl_thread_start(upl_thread *thread, void *data);

/* Waits until the thread has finished. Any other threads may call it, any number of times. Joining
 * a thread that was never started ends the job. */
void upl_thread_join(upl_thread *thread);

/* Waits for a started thread to finish, or ends one that was not started without running it. Then
 * frees it. Nobody else may be using it. NULL is ignored. */
void upl_thread_destroy(upl_thread *thread);

/* Suspends the calling thread until it is resumed. Resumes are counted, so one that comes first is
 * not lost: it makes one later suspend return at once. */
void upl_thread_suspend(void);
void upl_thread_resume(upl_thread *thread);

const char *upl_thread_name(const upl_thread *thread);
upl_stack upl_thread_stack(const upl_thread *thread);
upl_thread_state upl_thread_get_state(const upl_thread *thread);

extern UPL_IMPL_THREAD_LOCAL upl_thread *upl_impl_thread;
upl_thread *upl_impl_adopt(void);

UPL_IMPL_INLINE upl_thread *upl_thread_current(void)
{
    return UPL_IMPL_LIKELY(upl_impl_thread != NULL) ? upl_impl_thread : upl_impl_adopt();
}

/* Nanoseconds on the monotonic clock, which setting the date does not move. Timed waits take their
 * deadlines on it: upl_now() + 1000000 is a millisecond away. */
uint64_t upl_now(void);

UPL_IMPL_END

#endif
