/* Where the elements of a stream lie. */
#ifndef UPC_LOOP_WALK_H
#define UPC_LOOP_WALK_H

#include "upc/face.h"
#include "upc/loop_interface.h"

typedef struct __upc_stream stream;

/* The elements of iterations first, first + step and so on, which one thread has at even distances.
 * The step is negative if that makes the stride positive. */
typedef struct strand {
    upl_ptr at;
    size_t stride; /* in bytes */
    ptrdiff_t first, step;
    size_t count;
} strand;

typedef struct walk {
    const stream *of;
    size_t count;  /* of iterations */
    size_t period; /* if not 0, each strand is the iterations that are equal modulo this */
    size_t next;   /* the first iteration of the next strand */
} walk;

upl_ptr stream_element(const stream *self, size_t k);

/* How many of `count` iterations stay with the first one's thread, and their pace there. */
size_t stream_stay(const stream *self, size_t count);
ptrdiff_t stream_pace(const stream *self);

/* Whether its blocks last for fewer than so many iterations. */
bool stream_is_shorter(const stream *self, size_t iterations);

walk walk_begin(const stream *of, size_t count);

/* Returns false when the strands have covered every iteration. */
bool walk_on(walk *self, strand *next);

#endif
