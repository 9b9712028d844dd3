/* Strings with a size, and buffers that grow. */
#ifndef WORDCOUNT_BYTES_H
#define WORDCOUNT_BYTES_H

#include <upland/upland.h>

#include <stdlib.h>
#include <string.h>

typedef struct string {
    const char *bytes; /* somebody else's, with no terminator */
    size_t size;
} string;

/* A zeroed one is empty. */
typedef struct buffer {
    char *bytes;
    size_t size, capacity;
} buffer;

static inline void *must_have(void *memory)
{
    if (!memory)
        upl_abort(1, "out of memory");
    return memory;
}

/* Lengthens the buffer, and returns its new part. */
static inline char *buffer_extend(buffer *b, size_t more)
{
    b->size += more;
    if (b->size >= b->capacity) {
        b->capacity = 2 * b->size + 1;
        b->bytes = must_have(realloc(b->bytes, b->capacity));
    }
    return b->bytes + b->size - more;
}

static inline void buffer_append(buffer *b, string tail)
{
    memcpy(buffer_extend(b, tail.size), tail.bytes, tail.size);
}

#endif
