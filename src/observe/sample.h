/* Where another thread is. */
#ifndef OBSERVE_SAMPLE_H
#define OBSERVE_SAMPLE_H

#include "observe/site.h"

#include <sys/types.h>

/* Interrupts a thread of this process with SIGURG, whose handler is there only meanwhile. The trail
 * is empty if the program uses that signal, or the thread has not answered by the deadline. One
 * call at a time. */
trail sample_thread(pid_t thread, uint64_t deadline);

/* For a handler with SA_SIGINFO: the address of the instruction that was interrupted. */
uintptr_t sample_interrupted(const void *context);

#endif
