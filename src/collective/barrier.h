/* The barrier, which can also combine a small value from each member. It is part of a call
 * (engine.h). Once a member has arrived, the barrier needs nothing more of it: the last to arrive
 * on each host does that host's work, and the leaders' handlers do the rest. */
#ifndef COLLECTIVE_BARRIER_H
#define COLLECTIVE_BARRIER_H

#include "collective/communicator.h"
#include "observe/awaiting.h"

/* `value` may be NULL. Every member gets the same bits, and so does every run with one placement.
 */
void barrier_arrive(communicator *comm, const contribution *value);

/* Whether barrier_wait would return at once. */
bool barrier_is_complete(const communicator *comm);

/* A wait_describer, for a member that waits for that in its own way. */
bool barrier_describe_wait(void *object, wait_description *out);

/* Fails on every member if their arguments differ, in a call that is CHECK_AT_BARRIER. */
upl_status barrier_wait(communicator *comm);

/* Both halves, for a call whose arguments may not differ. */
void barrier_pass(communicator *comm, const contribution *value);

/* After barrier_wait: the call that had an id, if any did. */
member_call barrier_named_call(const communicator *comm);

#endif
