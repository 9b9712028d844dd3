/* The pointers of a loop's streams, and the tests by which it does without the library. */

/* No access moves across it, and no value in memory is remembered. */
INLINE void __upc_forget_memory(void)
{
    __asm__ __volatile__("" ::: "memory");
}

INLINE void __upc_let_escape(const void *pointer)
{
    __asm__ __volatile__("" : : "r"(pointer) : "memory");
}

/* The same address, as if it were worked out from `to` and not from `from`, which are equal. */
INLINE void *__upc_rebase(const void *address, const void *from, char *to)
{
    return to + (long)((unsigned long)address - (unsigned long)from);
}

/* Boxes */

enum { __upc_longest_travel = 1 << 30 };

INLINE int __upc_is_odd_extent(long extent)
{
    return (unsigned long)extent - 1 >= __upc_longest_travel;
}

INLINE void __upc_measure(struct __upc_dimension *dimension, long stride, long extent)
{
    dimension->stride = stride;
    dimension->extent = (unsigned long)extent;
}

/* Ranges of indices */

struct __upc_range {
    unsigned long first, length;
};

/* Where index 0 would be. */
INLINE void *__upc_origin_of(const struct __upc_stream *stream, unsigned long size)
{
    return (void *)((unsigned long)stream->address - (unsigned long)stream->start * size);
}

INLINE struct __upc_range __upc_range_of(const struct __upc_stream *stream)
{
    struct __upc_range made;
    made.first = (unsigned long)stream->low;
    made.length = stream->length;
    return made;
}

/* For a stream with the same `start`, which both have. */
INLINE void __upc_intersect(struct __upc_range *range, const struct __upc_stream *stream)
{
    unsigned long start = (unsigned long)stream->start, low = (unsigned long)stream->low;
    unsigned long before = __upc_least(start - range->first, start - low);
    range->length =
        before + __upc_least(range->first + range->length - start, low + stream->length - start);
    range->first = start - before;
}

/* Leaves the indices that have so many more after them. */
INLINE void __upc_narrow(struct __upc_range *range, unsigned long more)
{
    range->length -= __upc_least(range->length, more);
}

INLINE int __upc_is_in(struct __upc_range range, unsigned long index)
{
    return index - range.first < range.length;
}

/* How far so many iterations go up, and down. A stride that could make the sum of several wrap
 * gives more than any range has. */
INLINE unsigned long __upc_travel_forth(unsigned long stride, unsigned long count)
{
    return (long)stride < 0 ? 0 : stride < __upc_longest_travel ? stride * (count - 1) : 1UL << 60;
}

INLINE unsigned long __upc_travel_back(unsigned long stride, unsigned long count)
{
    return (long)stride >= 0                ? 0
           : -stride < __upc_longest_travel ? stride * (count - 1)
                                            : -(1UL << 60);
}

INLINE int __upc_stays_in_block(__upc_ptr root, unsigned long start, unsigned long count,
                                unsigned long stride, unsigned long block)
{
    return __upc_add(root, (long)start, 1, block).phase + (count - 1) * stride < block;
}

/* The address of `at`, if it and the `count` - 1 elements after it are mapped and aligned. */
INLINE void *__upc_span(__upc_ptr at, unsigned long count, unsigned long local_stride,
                        unsigned long size, unsigned long alignment)
{
    unsigned long place = at.offset - UPL_IMPL_ORIGIN, last, end;
    unsigned long window = upl_impl_window_of(at.offset, at.rank);
    long extent;
    if (at.rank >= UPL_IMPL_WINDOW_RANKS ||
        __builtin_mul_overflow((long)local_stride, (long)((count - 1) * size), &extent))
        return 0;
    last = place + (unsigned long)extent;
    end = __atomic_load_n(&__upc_job.ends[window], __ATOMIC_RELAXED);
    if ((long)(place ^ last) < 0 || (place & (alignment - 1)) != 0 || end < size ||
        ((long)local_stride < 0 ? place : last) > end - size)
        return 0;
    return (void *)(__upc_job.biases[window] + at.offset);
}
