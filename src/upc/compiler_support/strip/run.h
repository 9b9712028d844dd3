/* What the parts of __upc_next_strip share. In the order of its work, they are:
 *
 *     ownership.h   which iterations come next: a *run* of them
 *     stretch.h     for how many of those a stream stays with one rank, and where it is then
 *     quick.h       placing the streams with no search, when all are on this host or in its cache
 *     reorder.h     dealing a cyclic range thread by thread, so that its streams do
 *     placement.h   choosing every stream's place, in the heap or in a buffer
 *     buffering.h   getting those buffers
 *     strip.c       choosing the version of the body
 *
 * whole.c is a layer above. */
#ifndef UPC_STRIP_RUN_H
#define UPC_STRIP_RUN_H

#include "access/stride.h"
#include "base/numbers.h"
#include "job/job.h"
#include "upc/compiler_support/interface.h"
#include "upc/compiler_support/strip_interface.h"

#include <assert.h>

typedef struct __upc_loop_form loop_form;
typedef struct __upc_stream_form stream_form;
typedef struct __upc_stream loop_stream;

/* The k-th of its iterations is first + k * period + (phase + k) / joined * jump. It is *joined* if
 * `jump` is not 0; then the period is 1, and `joined` is the form's. */
typedef struct iteration_run {
    size_t first, count, period, phase, jump;
} iteration_run;

/* The bits of a loop's `state`. */
enum {
    HAS_BEGUN = 1 << 0,
    IS_SHARED_OUT = 1 << 1, /* only the thread's own iterations are dealt */
    MAY_REORDER = 1 << 2    /* and nothing has yet been found against that */
};

/* What the library keeps in a loop's `rest`. Iterations are below 2^30. */
typedef struct __attribute__((may_alias)) loop_progress {
    uint32_t next;     /* the first iteration that may not have been dealt */
    uint32_t end;      /* of the loop, or of its present piece */
    uint32_t total;    /* iterations */
    uint32_t failures; /* to place its streams, since the last success */
    uint32_t guesses;  /* strips that have read ahead */

    uint32_t unmirrored; /* the length of the last strip for which a view was not yet open */

    /* Iterations whose streams were placed along with the last strip's, which was the longest. */
    uint32_t surplus;

    /* See reorder.h. Outside a piece, `turns` is 0. */
    uint32_t piece_first, turns, owner, pilot;

    struct strip_stage *stage; /* if the last strip had buffers */
} loop_progress;

static_assert(sizeof(loop_progress) <= sizeof((struct __upc_loop *)0)->rest, "it must fit");

/* The arguments of one call. */
typedef struct loop_call {
    struct __upc_loop *loop;
    const loop_form *form;
    loop_stream *streams;
} loop_call;

static inline loop_progress *progress_of(struct __upc_loop *loop)
{
    return (loop_progress *)loop->rest;
}

/* How many strips a loop that may leave has had, in effect: what it guesses at doubles with each.
 */
static inline size_t guesses_of(const loop_call *call)
{
    return call->form->allows & __upc_may_leave
               ? progress_of(call->loop)->guesses + call->loop->turn
               : 0;
}

enum {
    USES_WRITE = __upc_is_filled | __upc_is_changed,
    USES_ANY = __upc_is_read | USES_WRITE,
};

/* Whether that version of the body needs an address for it. */
static inline bool needs_place(const stream_form *form, unsigned version)
{
    return form->kind <= __upc_window && (form->uses & USES_ANY) &&
           !(version == __upc_by_views && (form->uses & __upc_is_optional));
}

/* How many of `count` iterations, at `speed` each, go no further than `distance`. */
static inline size_t iterations_within(size_t count, size_t distance, size_t speed)
{
    size_t moved;
    if (speed <= 1)
        return speed == 0 ? count : smaller(count - 1, distance) + 1;
    return !__builtin_mul_overflow(count - 1, speed, &moved) && moved <= distance
               ? count
               : distance / speed + 1;
}

/* How many whole ones. */
static inline size_t elements_in(size_t bytes, size_t size)
{
    return (size & (size - 1)) == 0 ? bytes >> floor_log2(size) : bytes / size;
}

/* Of the stream's n-th iteration. */
static inline uint64_t index_at(const loop_stream *stream, size_t n)
{
    return (uint64_t)stream->start + n * (uint64_t)stream->stride;
}

static inline long margin_at(const loop_stream *stream, size_t n)
{
    return (long)((uint64_t)stream->margin + n * (uint64_t)stream->margin_stride);
}

/* The layout's block, but 0 if there is only one thread to have them all. */
static inline size_t block_of(const stream_form *form)
{
    return upl_impl_job.ranks == 1 ? 0 : form->block;
}

/* upl_ptr_add, for any index, and with no division by the block if that can be helped. A wild index
 * gives a wild pointer, whose rank may be none of the job's. */
ALWAYS_INLINE upl_ptr element_at(upl_ptr root, uint64_t index, size_t size, size_t block)
{
    if (block == 0)
        return (upl_ptr){root.offset + index * size, root.rank, 0};
    if (block == 1) {
        const uint64_t turns = root.rank + index;
        const uint64_t rounds = (uint64_t)upl_impl_divide_by_ranks((int64_t)turns);
        return (upl_ptr){root.offset + rounds * size,
                         (uint32_t)(turns - rounds * (uint64_t)upl_impl_job.ranks), 0};
    }
    const uint64_t place = root.phase + index;
    if (place < block)
        return (upl_ptr){root.offset + index * size, root.rank, (uint32_t)place};
    const uint64_t blocks = (uint64_t)upl_impl_divide((int64_t)place, (uint32_t)block);
    const uint64_t phase = place - blocks * block, turns = root.rank + blocks;
    const uint64_t rounds = (uint64_t)upl_impl_divide_by_ranks((int64_t)turns);
    return (upl_ptr){root.offset + (rounds * block + phase - root.phase) * size,
                     (uint32_t)(turns - rounds * (uint64_t)upl_impl_job.ranks), (uint32_t)phase};
}

#endif
