/* The limit on open files, for libraries that do not say so when they meet it. */
#ifndef JOB_DESCRIPTORS_H
#define JOB_DESCRIPTORS_H

#include <upland/status.h>

/* Sees that `user` can open this many more, raising the soft limit if need be. */
upl_status descriptors_require(int count, const char *user);

#endif
