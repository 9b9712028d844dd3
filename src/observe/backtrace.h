/* A crashed thread's calls, as text. Nothing here allocates once the unwinder is loaded. */
#ifndef OBSERVE_BACKTRACE_H
#define OBSERVE_BACKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BACKTRACE_DEPTH = 64 };

/* Return addresses, innermost first, then NULLs. One at `interrupted` is not a return address, and
 * those before it are the signal handler's. */
typedef struct backtrace_frames {
    void *addresses[BACKTRACE_DEPTH];
    uintptr_t interrupted; /* or 0 */
} backtrace_frames;

/* Writes a line for each call, cutting off what does not fit. Naming them runs addr2line. One
 * call at a time. */
void backtrace_describe(const backtrace_frames *frames, bool names, char *text, size_t size);

#endif
