/* The processor's watchpoints, which see accesses that the compiler has not instrumented. A thread
 * has four, of up to 8 bytes each.
 *
 * Only accesses by checked files that were compiled without optimisation count. Optimised code
 * loads bytes that its source never reads: ahead of a condition, or between the elements that it
 * wants. So do the C library's functions on strings. */
#ifndef DIAGNOSE_CHECK_WATCHPOINT_H
#define DIAGNOSE_CHECK_WATCHPOINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it watches nothing. */
typedef struct watchpoint {
    int successor; /* its descriptor plus 1 */
} watchpoint;

/* Runs in a signal handler, just after the access. `next` is the address of the next instruction,
 * and `word` that of the watched bytes. */
typedef void watchpoint_handler(uintptr_t next, const void *word);

/* Whether the program has any such file. */
bool watchpoints_are_useful(void);

/* Watches the calling thread's accesses to some bytes at the start, or at the end, of a range. It
 * watches nothing if the thread has none left, if the kernel refuses, or if the program uses
 * SIGTRAP. The process has one handler. */
watchpoint watchpoint_set(const void *start, size_t bytes, bool at_end, watchpoint_handler *hit);

/* Any thread may. */
void watchpoint_clear(watchpoint *self);

#endif
