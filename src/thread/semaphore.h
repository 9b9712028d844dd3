/* The semaphore, as the library uses it. */
#ifndef THREAD_SEMAPHORE_H
#define THREAD_SEMAPHORE_H

#include "observe/awaiting.h"

#include <upland/semaphore.h>

/* upl_semaphore_wait, for a caller that has its own words for the wait. */
void semaphore_wait_as(upl_semaphore *semaphore, awaited_kind kind, const char *what);

#endif
