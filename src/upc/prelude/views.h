/* The elements of a view. strip_interface.h has the formulas. */

struct __upc_view {
    char *address;
    const unsigned long *parts;
    unsigned long first;        /* the root's number */
    unsigned long first_halves; /* 2 * first + 1, hidden so that the back end keeps it whole */
    unsigned long latest;       /* index of the sample */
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

INLINE void *__upc_pick_in_round(const struct __upc_view *view, unsigned long size,
                                 unsigned long block, long index)
{
    return (char *)view->parts[(unsigned long)index / block] + index * (long)size;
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
