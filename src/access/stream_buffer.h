/* Moving a box's elements between the heap and a buffer, a section at a time. `buffer` is where the
 * box's first element belongs. All of the box must be in the heap. */
#ifndef ACCESS_STREAM_BUFFER_H
#define ACCESS_STREAM_BUFFER_H

#include "access/stream.h"

/* Fetches share a round trip if each step is taken for all their boxes before the next. In a nest,
 * a small box goes through the cache (cache.h), from which it must be collected. */
typedef enum fetch_step { FETCH_REQUEST = 1, FETCH_COLLECT = 2, FETCH_AWAIT = 4 } fetch_step;

/* Takes one of the first two steps, and returns the later ones that it needs. */
unsigned stream_buffer_fetch(const stream_box *box, char *buffer, fetch_step step);
void stream_buffer_await(void);

/* After these the buffer may be reused. The second writes only the grains, of `grain` bytes, that
 * differ from the buffer's twin: other threads may be writing the rest. A write of the value that
 * was fetched counts as made when it was fetched. */
void stream_buffer_write(const stream_box *box, const char *buffer);
void stream_buffer_write_changes(const stream_box *box, const char *buffer, const char *twin,
                                 size_t grain);

#endif
