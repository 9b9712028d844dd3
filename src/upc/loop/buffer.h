/* Moving a stream's elements between the heap and its buffer. */
#ifndef UPC_LOOP_BUFFER_H
#define UPC_LOOP_BUFFER_H

#include "upc/loop/scratch.h"
#include "upc/loop/walk.h"

/* Fills those of the buffers that need it, with one wait for all. Returns false if an element is
 * outside the heap. */
bool buffers_fetch(const stream *streams, int number, size_t count, scratch *room);

void buffer_write_back(const stream *self, size_t count, scratch *room);

#endif
