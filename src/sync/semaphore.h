/* A counting or boolean semaphore in global memory, which any rank may post and wait for. It is
 * named by a pointer. A bad pointer ends the job, naming `call`. */
#ifndef SYNC_SEMAPHORE_H
#define SYNC_SEMAPHORE_H

#include "sync/signal.h"

/* In the caller's own memory, with a count of 0. A boolean one's count stops at 1. */
upl_status global_semaphore_create(bool is_boolean, upl_ptr *semaphore);
void global_semaphore_destroy(upl_ptr semaphore);

/* This needs no communication. With a boolean one, every `count` below is at most 1. */
bool global_semaphore_is_boolean(upl_ptr semaphore);

/* Whoever takes the count sees what the caller's rank wrote before. */
void global_semaphore_post(const char *call, upl_ptr semaphore, uint64_t count);

/* The same, with a put that travels with it. */
void global_semaphore_post_after(const char *call, signal_data data, upl_ptr semaphore,
                                 uint64_t count);

/* These take all of `count` or none of it. */
void global_semaphore_wait(const char *call, upl_ptr semaphore, uint64_t count);
bool global_semaphore_try_wait(const char *call, upl_ptr semaphore, uint64_t count);

#endif
