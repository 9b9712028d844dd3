/* Daemon threads: those that must not keep the process alive.
 *
 * After a pthread_exit from main, a process ends with its last thread, as if by exit(0). Daemons
 * would put that off for ever, so a further thread waits until only they are left, and then calls
 * exit. Every thread with a service's signal mask is a daemon (see tasks.h). */
#ifndef OBSERVE_DAEMON_H
#define OBSERVE_DAEMON_H

#include <signal.h>

/* Says that the process has daemons. Call it, from one of the program's threads, on starting one.
 */
void daemons_expect(void);

/* Between these two, the threads that the caller starts are services, for it has their signal mask.
 * It is no daemon itself. The first returns its own mask, which the second takes. */
sigset_t daemon_borrow_mask(void);
void daemon_return_mask(const sigset_t *own);

/* Between these two, the calling thread is a daemon although it runs the program's code. */
void daemon_enter(void);
void daemon_leave(void);

#endif
