/* How much more memory this process can have before the kernel kills or throttles it. */
#ifndef BASE_HEADROOM_H
#define BASE_HEADROOM_H

#include <stdint.h>

/* In bytes: the least of the host's available memory and the room under each enclosing cgroup's
 * limits. Page cache counts as room; swap does not. A figure that cannot be read sets no bound. */
uint64_t headroom(void);

/* The same, reading the files that are normally /proc and /sys/fs/cgroup from these folders. */
uint64_t headroom_under(const char *proc, const char *cgroups);

#endif
