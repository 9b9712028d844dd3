/* The elements of a view. strip_interface.h has the formulas. */

struct __upc_view {
    char *address;
    const unsigned long *parts;
    unsigned long first;        /* the root's number */
    unsigned long first_halves; /* 2 * first + 1, hidden so that the back end keeps it whole */
    unsigned long latest;       /* index of the sample */
    unsigned long bias;         /* of an indefinite one: address - offset */
    int is_open;
};

INLINE struct __upc_view __upc_view_of(const struct __upc_stream *stream)
{
    struct __upc_view made;
    made.address = stream->address;
    made.parts = stream->parts;
    made.first = (unsigned long)stream->low;
    made.first_halves = 2 * made.first + 1;
    __asm__("" : "+r"(made.first_halves));
    made.latest = 0;
    made.bias = (unsigned long)stream->address - stream->root.offset;
    made.is_open = stream->length != 0;
    return made;
}

/* Returns the low half. gcc 12 would pass a 128-bit product through the stack. */
INLINE unsigned long __upc_multiply(unsigned long a, unsigned long b, unsigned long *high)
{
#ifdef __x86_64__
    __asm__("mul %2" : "+a"(a), "=d"(*high) : "r"(b) : "cc");
    return a;
#else
    *high = (unsigned long)((unsigned __int128)a * b >> 64);
    return a * b;
#endif
}

/* One product gives both the round and, in its fraction, the thread. */
INLINE void *__upc_pick(const struct __upc_view *view, unsigned long size, unsigned long block,
                        long index)
{
    unsigned long number = view->first + (unsigned long)index, halves, round, fraction;
    if (block == 0)
        return view->address + index * (long)size;
    halves = block == 1 ? 2 * (unsigned long)index + view->first_halves : 2 * (number / block) + 1;
    fraction = __upc_multiply(halves, (unsigned long)__upc_job.reciprocal, &round);
    return (char *)(view->parts[fraction >> (64 - __upc_fraction_bits)] +
                    (unsigned long)view->address) +
           (round * block + number % block) * size;
}

/* For an indefinite one, and a pointer into its array. */
INLINE void *__upc_pick_at(const struct __upc_view *view, __upc_ptr element)
{
    return (void *)(view->bias + element.offset);
}

INLINE void *__upc_pick_in_round(const struct __upc_view *view, unsigned long size,
                                 unsigned long block, long index)
{
    return (char *)view->parts[(unsigned long)index / block] + index * (long)size;
}

/* For an index that stays in each block for a while: the block that was last used. */
struct __upc_cursor {
    unsigned long first; /* its first element's index */
    char *address;
};

/* No array reaches its block. */
INLINE struct __upc_cursor __upc_new_cursor(void)
{
    struct __upc_cursor made;
    made.first = 1UL << 63;
    made.address = 0;
    return made;
}

INLINE void *__upc_pick_by_cursor(struct __upc_cursor *cursor, const struct __upc_view *view,
                                  unsigned long size, unsigned long block, long index)
{
    if (__builtin_expect((unsigned long)index - cursor->first >= block, 0)) {
        cursor->first = (unsigned long)index - (view->first + (unsigned long)index) % block;
        cursor->address = __upc_pick(view, size, block, (long)cursor->first);
    }
    return cursor->address + ((unsigned long)index - cursor->first) * size;
}

/* While a view is closed, the thread's own block of it is still found with one comparison. That
 * is most of what a banded matrix reads of its vector. */
struct __upc_home {
    unsigned long origin; /* the address that index 0 would have */
    struct __upc_range range;
};

INLINE struct __upc_home __upc_home_of(__upc_ptr root, unsigned long size, unsigned long block)
{
    struct __upc_home made;
    void *start =
        __upc_span(__upc_pointer(root.offset - root.phase * size, (unsigned)__upc_mythread(), 0),
                   block, 1, size, size);
    made.range.first = ((unsigned long)__upc_mythread() - root.rank) * block - root.phase;
    made.range.length = start ? block : 0;
    made.origin = (unsigned long)start - made.range.first * size;
    return made;
}

/* Where to read a number: in place, or in `spare` if it is on another host. */
INLINE void *__upc_pick_or_read(const struct __upc_home *home, const struct __upc_stream *stream,
                                void *spare, unsigned long size, unsigned long block, long index)
{
    __upc_ptr at;
    void *address;
    if (__builtin_expect(__upc_is_in(home->range, (unsigned long)index), 1))
        return (void *)(home->origin + (unsigned long)index * size);
    at = __upc_add(stream->root, index, size, block);
    if (__upc_find(at, size, __upc_relaxed, &address))
        return address;
    __upc_get(spare, at, size, __upc_relaxed);
    return spare;
}

/* Prefetching. These are in iterations, but a leap is in bytes. */
enum {
    __upc_sample = 8,
    __upc_prefetched_together = 8,
    __upc_prefetch_distance = 48,
    __upc_fewest_to_prefetch = 4 * __upc_prefetch_distance,
    __upc_leap = 1 << 20
};

INLINE int __upc_leaps(struct __upc_view *view, unsigned long size, long index)
{
    unsigned long step = (unsigned long)index - view->latest;
    view->latest = (unsigned long)index;
    return __upc_magnitude(step * size) > __upc_leap;
}

/* The end of the iterations from `first` that run together. All but the last prefetch. */
INLINE int __upc_prefetched_until(int first, int count, int leaps)
{
    int end = first + __upc_prefetched_together;
    return leaps >= __upc_sample / 2 && end + __upc_prefetch_distance <= count ? end : count;
}

/* Even a short row often goes on into the next line. */
INLINE void __upc_prefetch_head(const void *first)
{
    __builtin_prefetch(first);
    __builtin_prefetch((const void *)((unsigned long)first + 48));
}

/* Prefetching across the rows of a sparse matrix, which are too short to do it each by itself. The
 * indices that follow a row's are taken to be the next row's. They are mapped, but may be anything.
 * Zeroed, this is ready for the first row. */
struct __upc_rows {
    int idle;           /* so many more rows do nothing */
    int trusted;        /* so many more prefetch, before another sample */
    unsigned long next; /* the place in the stream up to which it has prefetched */
};

enum { __upc_rows_per_sample = 256, __upc_burst = 16, __upc_furthest_ahead = 1024 };

/* For a row that is not idle. If it says so, the caller samples and then gives the count of leaps.
 */
INLINE int __upc_wants_sample(struct __upc_rows *rows, struct __upc_range range,
                              unsigned long start)
{
    rows->idle = 0;
    if (rows->trusted-- > 0)
        return 0;
    rows->idle = __upc_rows_per_sample;
    rows->trusted = 0;
    return __upc_is_in(range, start) && __upc_is_in(range, start + __upc_sample);
}

INLINE void __upc_judge_sample(struct __upc_rows *rows, int leaps)
{
    if (leaps >= __upc_sample / 2) {
        rows->idle = 0;
        rows->trusted = __upc_rows_per_sample;
    }
}

/* The iteration, counted from the row's start, from which to prefetch a burst; or -1. */
INLINE int __upc_next_burst(struct __upc_rows *rows, struct __upc_range range, unsigned long start,
                            int count)
{
    unsigned long ahead = rows->next - start;
    if (ahead > __upc_furthest_ahead + __upc_burst)
        ahead = 0;
    if (rows->idle != 0 || ahead >= (unsigned long)count + __upc_prefetch_distance ||
        ahead > __upc_furthest_ahead || !__upc_is_in(range, start) ||
        !__upc_is_in(range, start + ahead + __upc_burst))
        return -1;
    rows->next = start + ahead + __upc_burst;
    return (int)ahead;
}

/* The bursts starve the processor's own prefetching of the rows, so each does its share of that. */
INLINE void __upc_prefetch_stream(unsigned long row, int from, unsigned long size)
{
    unsigned long ahead = row + (unsigned long)(from + 8 * __upc_burst) * size;
    __builtin_prefetch((void *)ahead);
    if (size * __upc_burst > 64)
        __builtin_prefetch((void *)(ahead + 64));
}

/* As __upc_pick_in_round, for any index. */
INLINE void *__upc_guess_in_round(const struct __upc_view *view, unsigned long size,
                                  unsigned long block, long index)
{
    unsigned long thread =
        __upc_least((unsigned long)index / block, (unsigned long)__upc_threads() - 1);
    return (void *)(view->parts[thread] + (unsigned long)index * size);
}
