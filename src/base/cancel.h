/* No call of Upland's is a cancellation point: a thread that ended there could leave a lock held or
 * a protocol half done. So every path to one of libc's (reading, writing, opening, closing,
 * polling, sleeping, joining, stdio, and so all of UCX and PMIx) passes through this. */
#ifndef BASE_CANCEL_H
#define BASE_CANCEL_H

#include <pthread.h>

/* Returns the state that it replaced. */
static inline int cancel_disable(void)
{
    int callers;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &callers);
    return callers;
}

static inline void cancel_restore(const int *callers)
{
    pthread_setcancelstate(*callers, NULL);
}

/* To the end of the block, a pthread_cancel of this thread stays pending. */
#define DEFER_CANCELLATION()                                                                       \
    const int callers_cancel_state __attribute__((cleanup(cancel_restore), unused)) =              \
        cancel_disable()

#endif
