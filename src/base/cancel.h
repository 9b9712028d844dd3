/* No call of Upland's is a cancellation point: a thread that ended there could leave a lock held or
 * a protocol half done. So every path to one of libc's (reading, writing, opening, closing,
 * polling, sleeping, joining, stdio, and so all of UCX and PMIx) passes through this. */
#ifndef BASE_CANCEL_H
#define BASE_CANCEL_H

#include <upland/impl/compiler.h>

#include <pthread.h>
#include <stdbool.h>

/* Each change of libc's state is an atomic instruction, so only the outermost block makes any. */
extern UPL_IMPL_THREAD_LOCAL bool cancel_is_deferred;

enum { CANCEL_WAS_DEFERRED = -1 };

/* Returns the state that it replaced. */
static inline int cancel_disable(void)
{
    int callers = CANCEL_WAS_DEFERRED;
    if (!cancel_is_deferred)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &callers);
    cancel_is_deferred = true;
    return callers;
}

static inline void cancel_restore(const int *callers)
{
    if (*callers == CANCEL_WAS_DEFERRED)
        return;
    cancel_is_deferred = false;
    pthread_setcancelstate(*callers, NULL);
}

/* To the end of the block, a pthread_cancel of this thread stays pending. */
#define DEFER_CANCELLATION()                                                                       \
    const int callers_cancel_state __attribute__((cleanup(cancel_restore), unused)) =              \
        cancel_disable()

#endif
