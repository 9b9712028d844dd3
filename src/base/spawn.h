/* Starting threads whose stacks are as large as was asked. glibc takes the program's thread-local
 * data out of each thread's stack, which may leave next to nothing. */
#ifndef BASE_SPAWN_H
#define BASE_SPAWN_H

#include <pthread.h>

/* pthread_create, for a thread that can use `stack_size` bytes of stack. 0 stands for the size that
 * threads get by default. Returns an errno value. */
int spawn_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *), void *context);

/* Between these two, threads that other libraries start get that default whole too. The first
 * returns what the second takes. */
size_t spawn_widen_default(void);
void spawn_restore_default(size_t before);

#endif
