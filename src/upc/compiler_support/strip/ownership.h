/* Which iterations belong to a thread.
 *
 * An address and an integer affinity are alike: a point moves at a constant speed over blocks,
 * which belong to the threads in turn. A *round* is one block of each. A thread's iterations are
 * found by arithmetic on that point, which is exact; where it could overflow, they are taken a
 * block or an iteration at a time. */
#ifndef UPC_STRIP_OWNERSHIP_H
#define UPC_STRIP_OWNERSHIP_H

#include "upc/compiler_support/strip/run.h"

/* An affinity at some iteration. */
typedef struct affinity_point {
    uint64_t block, speed;
    uint64_t phase; /* counted from the end of the block at which it enters */
    uint32_t rank;
    bool is_falling;
    size_t count; /* of iterations, from that one, for which it keeps moving so */
} affinity_point;

affinity_point integer_point(const loop_call *call, size_t n, size_t count);

ALWAYS_INLINE affinity_point address_point(const stream_form *form, const loop_stream *stream,
                                           size_t n, size_t count)
{
    const upl_ptr at = element_at(stream->root, index_at(stream, n), form->size, form->block);
    if (form->block == 0)
        return (affinity_point){1, 0, 0, at.rank, false, count};
    const bool is_falling = stream->stride < 0;
    return (affinity_point){form->block,
                            stride_magnitude(stream->stride),
                            is_falling ? form->block - 1 - at.phase : at.phase,
                            at.rank,
                            is_falling,
                            count};
}

/* How many of the point's iterations come before the first that is `owner`'s, or if that is hard to
 * say, at least 1 of them. It is not `owner`'s now. */
size_t iterations_to_skip(affinity_point point, uint32_t owner);

/* Lengthens a run, which has the iterations in the point's block, to a period or joined blocks. */
bool extend_run(const loop_form *form, affinity_point point, iteration_run *run);

/* The run of the point's owner that begins at iteration `n`. Returns an iteration that comes no
 * later than the owner's next after those. */
ALWAYS_INLINE size_t run_from(const loop_form *form, affinity_point point, size_t n,
                              iteration_run *run)
{
    const size_t threads = (size_t)upl_impl_job.ranks, end = n + point.count;
    *run = (iteration_run){n, point.count, .period = 1};
    if (threads == 1)
        return end;
    run->count = iterations_within(point.count, point.block - 1 - point.phase, point.speed);
    if (run->count == point.count)
        return end;
    if ((point.block | point.speed) >> 32 != 0)
        return n + run->count;
    if (point.phase + (point.count - 1) * point.speed < point.block * threads)
        return end;
    if (point.speed == point.block && (form->allows & __upc_has_period)) {
        run->period = threads;
        run->count = (size_t)upl_impl_divide_by_ranks((int64_t)point.count - 1) + 1;
        return end;
    }
    return extend_run(form, point, run) ? end : n + run->count;
}

/* Moves a point on to `owner`'s first iteration, and returns how many it passed. If it has not got
 * there, its count is 0, and the caller must find it anew. */
ALWAYS_INLINE size_t advance_to_owner(affinity_point *point, uint32_t owner)
{
    const uint64_t threads = (uint64_t)upl_impl_job.ranks;
    if (point->rank == owner)
        return 0;
    if (point->speed != 1 || point->block >> 32 != 0 || point->rank >= threads) {
        const size_t skipped = iterations_to_skip(*point, owner);
        point->count = 0;
        return skipped;
    }
    uint64_t blocks =
        point->is_falling ? (uint64_t)point->rank - owner : (uint64_t)owner - point->rank;
    blocks += (int64_t)blocks < 0 ? threads : 0;
    const size_t skipped = smaller(blocks * point->block - point->phase, point->count);
    point->rank = owner;
    point->phase = 0;
    point->count -= skipped;
    return skipped;
}

#endif
