/* FNV-1a, to tell names apart. It is no defence against one who chooses them. */
#ifndef JOB_DIGEST_H
#define JOB_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#define DIGEST_EMPTY UINT64_C(0xcbf29ce484222325)

static inline uint64_t digest_add(uint64_t digest, const void *bytes, size_t count)
{
    for (const unsigned char *byte = bytes; count > 0; count--)
        digest = (digest ^ *byte++) * UINT64_C(0x100000001b3);
    return digest;
}

#endif
