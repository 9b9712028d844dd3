/* The prelude of a file with optimised loops. tools/upcc/optimise/plan.h explains the terms.
 *
 * A count of iterations includes the present one, so it is at least 1. Slopes and paces may be
 * negative, but come modulo 2^64. A block of 0 is indefinite. */
#include "inline.h"

#include "../loop_interface.h"

enum {
    __upc_most_ahead = 1 << 30,
    __upc_longest_run = 1 << 16,
    __upc_patience = 256, /* general iterations, before the streams are tried again */
    __upc_shortest_stretch = 4,
    __upc_fewest_to_copy = 64 /* on one host */
};

INLINE unsigned long __upc_width(void)
{
    return (unsigned long)__upc_threads();
}

INLINE unsigned long __upc_self(void)
{
    return (unsigned long)__upc_me;
}

INLINE unsigned long __upc_least(unsigned long a, unsigned long b)
{
    return a < b ? a : b;
}

INLINE unsigned long __upc_magnitude(unsigned long slope)
{
    return (long)slope < 0 ? -slope : slope;
}

/* No access moves across it, and no value in memory is remembered. */
INLINE void __upc_forget_memory(void)
{
    __asm__ __volatile__("" ::: "memory");
}

/* Counting */

/* How many of `count` iterations go no further than `room`. */
INLINE unsigned long __upc_within(unsigned long count, unsigned long room, unsigned long speed)
{
    unsigned long moved;
    if (__builtin_constant_p(speed) && speed != 0)
        return __upc_least(count - 1, room / speed) + 1;
    return !__builtin_mul_overflow(count - 1, speed, &moved) && moved <= room ? count
                                                                              : room / speed + 1;
}

INLINE unsigned long __upc_confine(unsigned long count, unsigned long start, unsigned long slope,
                                   unsigned long lowest, unsigned long highest)
{
    if (start - lowest > highest - lowest)
        return 1;
    return __upc_within(count, (long)slope < 0 ? start - lowest : highest - start,
                        __upc_magnitude(slope));
}

INLINE unsigned long __upc_until_past(unsigned long count, int is_apart, unsigned long room,
                                      unsigned long closing)
{
    return is_apart && (long)closing > 0 ? __upc_within(count, room, closing) : 1;
}

INLINE unsigned long __upc_until_equal(unsigned long count, unsigned long gap,
                                       unsigned long closing)
{
    return __upc_until_past(count, gap != 0, ((long)closing < 0 ? -gap : gap) - 1,
                            __upc_magnitude(closing));
}

/* What one run takes of them. */
INLINE unsigned long __upc_piece(unsigned long count, unsigned long foreseen)
{
    return __upc_least(count, foreseen && __upc_job.has_other_hosts ? __upc_most_foreseen / foreseen
                                                                    : __upc_longest_run);
}

/* Blocks */

/* Whether the slope is whole rounds of all the threads' blocks. */
INLINE int __upc_is_rounds(unsigned long slope, unsigned long block)
{
    unsigned long speed = __upc_magnitude(slope);
    return block != 0 && speed >= block * __upc_width() && speed % (block * __upc_width()) == 0;
}

INLINE unsigned long __upc_pace(unsigned long slope, unsigned long block)
{
    return __upc_is_rounds(slope, block) ? (unsigned long)((long)slope / __upc_threads()) : slope;
}

INLINE int __upc_is_choppy(unsigned long slope, unsigned long block)
{
    return __upc_magnitude(slope) > block / __upc_shortest_stretch;
}

/* How many of `count` iterations stay with the thread of `at`. */
INLINE unsigned long __upc_in_block(unsigned long count, __upc_ptr at, unsigned long slope,
                                    unsigned long block)
{
    unsigned long phase = block == 1 ? 0 : at.phase;
    if (block == 0 || __upc_threads() == 1 || __upc_is_rounds(slope, block))
        return count;
    return __upc_within(count, (long)slope < 0 ? phase : block - 1 - phase, __upc_magnitude(slope));
}

/* For a slope of 1: how many of `count` iterations are with the thread of `at`, and which is the
 * k-th of those. */
INLINE unsigned long __upc_in_blocks(unsigned long count, __upc_ptr at, unsigned long block)
{
    unsigned long end = at.phase + count;
    unsigned long rounds = (unsigned long)__upc_divide_by_threads((long)(end / block));
    return rounds * block + __upc_least(end - rounds * block * __upc_width(), block) - at.phase;
}

INLINE unsigned long __upc_across_blocks(unsigned long k, __upc_ptr at, unsigned long block)
{
    return k + (at.phase + k) / block * block * (__upc_width() - 1);
}

/* How many of `count` iterations come before the first that is this thread's. `at` is not. */
INLINE unsigned long __upc_others_before(unsigned long count, __upc_ptr at, unsigned long slope,
                                         unsigned long block)
{
    unsigned long phase = block == 1 ? 0 : at.phase, speed = __upc_magnitude(slope);
    long threads = (long)slope < 0 ? (long)at.rank - __upc_me : __upc_me - (long)at.rank;
    if (block == 0 || speed == 0)
        return count;
    if (speed > block)
        return __upc_search_own(count, at.rank, (unsigned)phase, (long)slope, block);
    threads += threads < 0 ? __upc_threads() : 0;
    if (threads == 0) /* a shared operand has changed since the test */
        return 1;
    return __upc_within(
        count, (unsigned long)threads * block - ((long)slope < 0 ? block - 1 - phase : phase) - 1,
        speed);
}

/* Streams */

/* The address of `at`, if it and the `count` - 1 elements after it are mapped and aligned. */
INLINE void *__upc_span(__upc_ptr at, unsigned long count, unsigned long pace, unsigned long size,
                        unsigned long alignment)
{
    unsigned long place = at.offset - __upc_origin, window = __upc_window_of(at), last, end;
    long extent;
    if (__builtin_mul_overflow((long)pace, (long)((count - 1) * size), &extent))
        return 0;
    last = place + (unsigned long)extent;
    end = __atomic_load_n(&__upc_job.ends[window], __ATOMIC_RELAXED);
    if ((long)(place ^ last) < 0 || (place & (alignment - 1)) != 0 || end < size ||
        ((long)pace < 0 ? place : last) > end - size)
        return 0;
    return (void *)(__upc_job.biases[window] + at.offset);
}

/* A pointer-to-shared that is on this host, or else null. */
INLINE __upc_ptr __upc_peek(__upc_ptr from)
{
    void *word;
    return __upc_find(from, sizeof from, __upc_relaxed, &word) ? __upc_get_ptr(from, __upc_relaxed)
                                                               : __upc_null();
}

INLINE int __upc_is_worth_staging(unsigned long count)
{
    return count >= (__upc_job.has_other_hosts ? 2 : __upc_fewest_to_copy);
}

INLINE void __upc_describe(struct __upc_stream *stream, __upc_ptr at, unsigned long slope,
                           unsigned long block, unsigned long size, unsigned long alignment,
                           unsigned long grain, unsigned char uses)
{
    stream->offset = at.offset;
    stream->rank = at.rank;
    stream->phase = at.phase;
    stream->slope = (long)slope;
    stream->size = size;
    stream->block = (unsigned)block;
    stream->alignment = (unsigned char)__builtin_ctzl(alignment);
    stream->grain = (unsigned char)__builtin_ctzl(grain);
    stream->uses = uses;
}

INLINE void __upc_foresee(__upc_ptr at, unsigned long bytes)
{
    __upc_foresee_read(at.offset, at.rank, bytes);
}
