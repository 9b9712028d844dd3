/* A first-come, first-served lock, in private or shared memory. Zeroed is unlocked. */
#ifndef BASE_TICKET_H
#define BASE_TICKET_H

#include "base/wait.h"

/* Invariant: holder + waiters = next - serving. Unlocking writes to the lock after the next holder
 * may have it, so free one only after synchronising with all who used it. */
typedef struct ticket_lock {
    _Atomic uint32_t next;    /* the ticket that the next arrival draws */
    _Atomic uint32_t serving; /* the holder's ticket; only the holder writes it */
    wait_event event;         /* ticket t sleeps on channel t % 32 */
} ticket_lock;

void ticket_acquire(ticket_lock *lock);
bool ticket_try_acquire(ticket_lock *lock);

/* Returns the ticket whose turn it now is. */
uint32_t ticket_release(ticket_lock *lock);

/* The two halves of ticket_acquire. The first returns whether the second is needless. */
bool ticket_draw(ticket_lock *lock, uint32_t *ticket);
void ticket_await(ticket_lock *lock, uint32_t ticket);

#endif
