/* Copying between buffers that do not overlap. An empty one may be NULL. These calls do nothing if
 * `to` is `from`. */
#ifndef COLLECTIVE_MOVE_COPY_H
#define COLLECTIVE_MOVE_COPY_H

#include "base/numbers.h"

#include <stdbool.h>
#include <string.h>

enum { COPY_LONG = 256 * 1024 };

/* For copy_block. */
void copy_long(void *to, const void *from, size_t bytes);

/* NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker): only an empty block is NULL. */
static inline void copy_block(void *to, const void *from, size_t bytes)
{
    if (to == from)
        return;
    if (bytes - 8 <= 8) { /* the usual small value, with no call */
        memcpy(to, from, 8);
        memcpy((char *)to + bytes - 8, (const char *)from + bytes - 8, 8);
    } else if (bytes >= COPY_LONG) {
        copy_long(to, from, bytes);
    } else if (bytes > 0) {
        memcpy(to, from, bytes);
    }
}
/* NOLINTEND(clang-analyzer-core.NonNullParamChecker) */

/* As copy_block, but the end comes first. */
void copy_backwards(char *to, const char *from, size_t bytes);

/* Whether a call that writes so many blocks like this one on a host would overflow its caches. */
static inline bool copy_overflows_cache(size_t bytes, size_t count)
{
    return bytes >= COPY_LONG && bytes >= 32 * MIB / count;
}

/* If `bypasses_cache`, it writes straight to memory, where the processor can. */
void copy_part(void *to, const void *from, size_t bytes, bool bypasses_cache);

#endif
