/* A mailbox's thread, which makes mail leave while the program's threads are elsewhere. It runs no
 * handler. While it is armed it ticks, and the job is not taken to be deadlocked. Otherwise it
 * sleeps, or if there is a backlog, waits for credit. */
#ifndef MAILBOX_TIMER_H
#define MAILBOX_TIMER_H

#include "mailbox/flow.h"

#include <upland/thread.h>

typedef struct mail_timer {
    upl_thread *thread;
    atomic_bool is_armed; /* changed under the `sending` lock */
    atomic_bool is_stopping;
    wait_event changed; /* for those two */
} mail_timer;

upl_status timer_start(mailbox *box);

/* Does nothing unless it is running. */
void timer_stop(mailbox *box);

/* Needs the `sending` lock. */
void timer_arm(mailbox *box);

#endif
