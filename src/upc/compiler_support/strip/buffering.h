/* Describing a loop's streams to a stage (access/stage.h), which says why buffers are legal, and
 * giving the code the buffers that it makes. */
#ifndef UPC_STRIP_BUFFERING_H
#define UPC_STRIP_BUFFERING_H

#include "access/stage.h"
#include "upc/compiler_support/strip/stretch.h"

static inline bool spans_joined_blocks(const loop_form *form, const iteration_run *run)
{
    return run->jump != 0 && run->count > form->joined_block - run->phase;
}

/* The elements that an affine stream uses in a run, in its array's own numbering. Its axes are the
 * run's and then the stream's dimensions; but a run over several joined blocks, which must be
 * whole, has one more, last. Returns false if it is too wide to describe. */
bool describe_box(const loop_call *call, size_t stream, const iteration_run *run, stream_box *box);

/* An attempt to place the streams, for one length of strip. Those whose stretch is shorter than the
 * run must be buffered, and the windows have their `low` and `length`. */
typedef struct attempt {
    const loop_call *call;
    unsigned version;
    iteration_run run;
    size_t weight;     /* the most elements that a stream has in an iteration */
    size_t guess;      /* how many bytes of a stream to read ahead */
    size_t futile;     /* as in `placement` */
    uint64_t unused;   /* a bit for each stream that the strip does not use, by its predicate */
    uint64_t buffered; /* and for each that has a buffer */
    stream_stretch stretches[__upc_most_streams];
} attempt;

static inline bool may_leave(const attempt *self)
{
    return self->call->form->allows & __upc_may_leave;
}

/* As describe_box, but with a block of 0 if one rank has it all. */
bool describe_exactly(const attempt *self, size_t i, stream_box *box);

/* Gives each buffered stream its address and local strides. Returns false if the stage declines. */
bool fill_buffers(const attempt *self, strip_stage *staging);

#endif
