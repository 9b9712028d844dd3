/* A stream is the elements of a block-cyclic array that a loop uses, at a constant stride. This
 * says where they lie. */
#ifndef ACCESS_STREAM_H
#define ACCESS_STREAM_H

#include "access/stride.h"

#include <upland/pointer.h>

/* How the loop uses a stream. */
enum {
    STREAM_READ = 1 << 0,
    STREAM_OVERWRITTEN = 1 << 1,    /* every element is written, whole */
    STREAM_MODIFIED = 1 << 2,       /* some parts of some may be written */
    STREAM_FIXED_STRIDE = 1 << 3,   /* the code assumes the local stride that it has in the heap */
    STREAM_ALIASED = 1 << 4,        /* something else in the loop may touch it */
    STREAM_ALIASED_ON_HOST = 1 << 5 /* or may touch what of it is on this host */
};

/* Iteration k uses the element k * stride after the first. */
typedef struct stream {
    uint64_t offset; /* with the next two, the first element */
    uint32_t rank, phase;
    ptrdiff_t stride;
    size_t size;
    uint32_t block;
    uint8_t alignment, grain; /* logarithms; a write covers whole grains */
    uint8_t uses;

    /* From stage_begin: iteration k finds it at address + k * local_stride * size. */
    void *address;
    void *twin; /* of a buffer that may be modified: a copy of it as it was fetched */
    ptrdiff_t local_stride;
    int is_buffer;
} stream;

/* The elements of iterations first, first + step and so on, which one rank has at even distances.
 * The step is negative if that makes the stride positive. */
typedef struct section {
    upl_ptr at;
    size_t byte_stride;
    ptrdiff_t first, step;
    size_t count;
} section;

typedef struct section_iterator {
    const stream *of;
    size_t count;  /* of iterations */
    size_t period; /* if not 0, each section is the iterations that are equal modulo this */
    size_t next;   /* the first iteration of the next section */
} section_iterator;

upl_ptr stream_element(const stream *self, size_t k);

/* How many of `count` iterations stay on the first one's rank, and their stride in its memory. */
size_t stream_count_on_rank(const stream *self, size_t count);
ptrdiff_t stream_local_stride(const stream *self);

/* Whether its blocks last for fewer than so many iterations. */
bool stream_is_shorter(const stream *self, size_t iterations);

section_iterator sections_of(const stream *of, size_t count);

/* Returns false when the sections have covered every iteration. */
bool sections_next(section_iterator *self, section *next);

#endif
