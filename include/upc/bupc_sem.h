/* Berkeley's semaphores. <upc.h> includes this.
 *
 *     bupc_memput_signal(inbox, data, bytes, ready, 1);      bupc_sem_wait(ready);
 *                                                            use(inbox);
 *
 * A post first completes the poster's earlier operations, so whoever takes it sees them. Any thread
 * may post or wait, but waiting is fastest on the host that allocated the semaphore. */
#ifndef UPC_BUPC_SEM_H
#define UPC_BUPC_SEM_H

#include <stddef.h>

/* Flags: at most one of each pair. A boolean semaphore counts no higher than 1; the default is an
 * integer one. The others promise a single producer or consumer, or many, and change nothing. */
#define BUPC_SEM_BOOLEAN 1
#define BUPC_SEM_INTEGER 2
#define BUPC_SEM_SPRODUCER 4
#define BUPC_SEM_MPRODUCER 8
#define BUPC_SEM_SCONSUMER 16
#define BUPC_SEM_MCONSUMER 32

/* The most that one call may add or take. */
#define BUPC_SEM_MAXVALUE 2147483647

#ifdef __UPC__

typedef shared struct __bupc_sem bupc_sem_t;

/* It starts at 0, with affinity to the caller. Null means that there is not enough memory. */
bupc_sem_t *bupc_sem_alloc(int __flags);
void bupc_sem_free(bupc_sem_t *__semaphore);

void bupc_sem_post(bupc_sem_t *__semaphore);
void bupc_sem_postN(bupc_sem_t *__semaphore, size_t __count);
void bupc_sem_wait(bupc_sem_t *__semaphore);
void bupc_sem_waitN(bupc_sem_t *__semaphore, size_t __count);

/* These take all or nothing, without waiting, and say which. */
int bupc_sem_try(bupc_sem_t *__semaphore);
int bupc_sem_tryN(bupc_sem_t *__semaphore, size_t __count);

/* upc_memput and then bupc_sem_postN, in one message where that can be. The two are the same here.
 */
void bupc_memput_signal(shared void *__to, const void *__from, size_t __bytes,
                        bupc_sem_t *__semaphore, size_t __count);
void bupc_memput_signal_async(shared void *__to, const void *__from, size_t __bytes,
                              bupc_sem_t *__semaphore, size_t __count);

#endif

#endif
