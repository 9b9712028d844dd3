/* Which of a stage's streams share a buffer, and where each element lies in it.
 *
 * A buffer is either an *image*, which has the array's elements in their order, perhaps only every
 * so many; or it is *packed*, with only one stream's elements. An image gives an element one place
 * however it is reached. A packed buffer does so only if its stream reaches none twice, so it is
 * for those streams and for ones that are only read. */
#ifndef ACCESS_STAGE_LAYOUT_H
#define ACCESS_STAGE_LAYOUT_H

#include "access/stage.h"

typedef struct stage_buffer {
    uint64_t members; /* a bit for each stream; the lowest is the leader */
    unsigned uses;    /* of any member, but STREAM_INVARIANT of all */
    size_t length;    /* in elements */
    ptrdiff_t unit;   /* an image has every so many elements; 0 if it is packed */
    ptrdiff_t lowest; /* an image's first element, counted from the leader's */
} stage_buffer;

typedef struct stage_layout {
    size_t count;
    stage_buffer buffers[STAGE_MOST_STREAMS];
    ptrdiff_t places[STAGE_MOST_STREAMS]; /* of each stream's first element, in its buffer */
} stage_layout;

/* Also sets the streams' local strides. Returns false if they conflict, or cannot have those that
 * are fixed. */
bool stage_lay_out(strip_stage *self, stage_layout *layout);

/* Takes the lowest from a set of streams. */
static inline unsigned take_member(uint64_t *members)
{
    const unsigned lowest = (unsigned)__builtin_ctzll(*members);
    *members &= *members - 1;
    return lowest;
}

static inline unsigned leader_of(const stage_buffer *buffer)
{
    return (unsigned)__builtin_ctzll(buffer->members);
}

#endif
