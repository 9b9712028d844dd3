/* Daemon threads: those that must not keep the process alive.
 *
 * After a pthread_exit from main, a process ends with its last thread, as if by exit(0). Daemons
 * would put that off for ever, so a further thread waits until only they are left, and then calls
 * exit. Every thread with a service's signal mask is a daemon (see tasks.h). */
#ifndef OBSERVE_DAEMON_H
#define OBSERVE_DAEMON_H

/* Says that the process has daemons. Call it, from one of the program's threads, on starting one.
 */
void daemons_expect(void);

/* Between these two, the calling thread is a daemon although it runs the program's code. */
void daemon_enter(void);
void daemon_leave(void);

#endif
