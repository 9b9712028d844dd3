/* What a strip-mined loop needs from the library. Like interface.h, which comes before it, it is
 * part of the prelude, and compiled programs depend on its layouts. They have no padding.
 *
 * Generated code describes some iterations, numbered from 0 by n, and the elements that they use.
 * The library deals them out in *strips*, and chooses a version of the body for each:
 *
 *     loop.left = iterations;  loop.state = 0;  streams[i].root = ...;
 *     do {
 *         __upc_next_strip(&loop, &form, streams);
 *         for (k = 0; k < loop.count; k++)
 *             the body's loop.version, with streams[i].address[k * streams[i].local_stride]
 *     } while (loop.left != 0);
 *
 * Only a loop with __upc_may_leave goes out of that any other way, but see __upc_abandon_nests. One
 * that is not counted takes only the first strip, and then describes its iterations anew. */
#ifndef UPC_STRIP_INTERFACE_H
#define UPC_STRIP_INTERFACE_H

/* The versions of a body. */
enum {
    __upc_general = 1 << 0,    /* needs nothing */
    __upc_by_streams = 1 << 1, /* needs every affine stream and window */
    __upc_by_views = 1 << 2    /* needs every view, and those of the others that are not optional */
};

/* What a loop allows. */
enum {
    __upc_may_buffer = 1 << 0,  /* nothing in it synchronises, so reads may be made early */
    __upc_may_delay = 1 << 1,   /* and writes late */
    __upc_may_leave = 1 << 2,   /* it may end in any iteration, so `left` is only a limit */
    __upc_may_reorder = 1 << 3, /* its iterations are independent, if its streams' overlaps are: see
                                   `period`. The last must still come last. */
    __upc_has_period = 1 << 4,  /* it obeys `period`; if not, that must be 1 */
    __upc_encloses = 1 << 5,    /* other loops' strips may run within its own */
    __upc_prefers_views =
        1 << 6, /* the version by streams has general accesses, that by views none */
    __upc_wants_reach = 1 << 7, /* it reads `is_in_place`, and the streams' `low` and `length` */

    /* Only the thread's own iterations are dealt, unless the loop `is_nested`. */
    __upc_has_affinity = 1 << 8,
    __upc_is_integer_affinity = 1 << 9, /* which is (start + n * stride) / divisor, as C divides, */
    __upc_is_unsigned_affinity = 1 << 10, /* in unsigned long and not in long */
    __upc_is_floored_affinity = 1 << 11   /* or rounded down, as by >> */
};

/* The kinds of stream. An index counts elements from `root`, modulo 2^64. */
enum {
    /* Iteration n uses index start + n * stride; and beyond that, for each dimension, fewer than
     * `extent` steps of its stride. */
    __upc_affine,
    /* The first iteration uses `width` indices from `start`. Later ones use others, of which only
     * the usual direction is known: the sign of `stride`. The code checks them against `low` and
     * `length`, and ends its strip early. Only a loop with __upc_may_leave has one. */
    __upc_window,
    /* Any elements of the array that `root` points into. */
    __upc_viewed,
    /* No stream, but a private pointer, in root.offset, whose object the loop uses. If that is in
     * the heap, then every stream has __upc_has_alias_here. */
    __upc_private
};

/* How a loop uses a stream. With none of the first three it is only an affinity. */
enum {
    __upc_is_read = 1 << 0,
    __upc_is_filled = 1 << 1,  /* every element is written, whole */
    __upc_is_changed = 1 << 2, /* some parts of some may be written */
    __upc_is_conditional =
        1 << 3,               /* an iteration may not use its element, so a bad one is no fault */
    __upc_stays_put = 1 << 4, /* something that is no stream may touch it: it has no buffer */
    __upc_has_alias_here = 1 << 5,   /* or may touch what of it is on this host */
    __upc_is_optional = 1 << 6,      /* the version by views has a view instead */
    __upc_has_fixed_stride = 1 << 7, /* the code assumes the form's `local_stride` */
    __upc_may_pack =
        1 << 8, /* it obeys the `local_stride` of dimensions whose stride is not 1 or -1 */
    __upc_has_one_round =
        1 << 9, /* a view whose root has thread 0 and phase 0, of one block a thread */
    __upc_has_predicate = 1 << 10,   /* see `margin` */
    __upc_may_stay_closed = 1 << 11, /* a view that its version can do without: `length` may be 0 */
    __upc_is_read_early = 1 << 12    /* a view that needs `readable` */
};

enum {
    __upc_most_streams = 64,
    __upc_most_dimensions = 5,
    __upc_longest_strip = 1 << 16,
    __upc_longest_part = 1 << 24,
    __upc_largest_buffered = 256, /* an element, in bytes */
    __upc_fraction_bits = 10
};

/* What the translator knows of a stream. */
struct __upc_stream_form {
    unsigned long size;  /* of an element */
    unsigned long block; /* 0 if indefinite */
    int local_stride;
    unsigned width;
    unsigned short uses, kind, dimensions;
    unsigned char alignment, grain; /* logarithms; a write covers whole grains */

    /* For __upc_begin_loop: unless `object` is NULL, that static one is the root, with this stride.
     */
    const __upc_ptr *object;
    long stride;
};

/* And of a loop. One with no general version has only affine streams with no dimensions, of which
 * none stays put or is too large to buffer, and any two elements are the same or apart. It may
 * buffer and delay. So the library can always serve it, if only an iteration at a time; then a bad
 * element ends the job, or if it is conditional has a null address. */
struct __upc_loop_form {
    const struct __upc_stream_form *streams;
    unsigned short count; /* of those */
    unsigned short versions, allows;
    unsigned short affinity; /* which of them, an affine one; its dimensions do not count */
    unsigned long
        joined_block; /* if not 0, the code obeys `jump` and `phase`, for blocks of this */
};

struct __upc_dimension {
    long stride;
    unsigned long extent; /* not 0 */
    long local_stride;    /* from the library: `stride`, unless it packs */
};

struct __upc_stream {
    __upc_ptr root;
    long start, stride;
    struct __upc_dimension *dimensions; /* the outermost first */

    /* Of an affine stream with a predicate: in any iteration n that uses it, margin + n *
     * margin_stride is from 0 to 2^32. In a strip of others its address may be null. */
    long margin, margin_stride;

    /* The rest is the library's, and is good for one strip. */

    /* Of an affine stream: the k-th iteration's element is k * local_stride elements after this. Of
     * a window: where index `start` is. Of a view: see `parts`. */
    char *address;
    long local_stride;

    /* `length` indices from `low` lie side by side, and include all that the first iteration uses.
     * Of a view, `low` is the root's number: see `parts`. */
    long low;
    unsigned long length;

    /* A view's element i is at
     *
     *     address + i * size                                if it is indefinite,
     *     parts[i / block] + i * size                       if it has one round, or else
     *     address + parts[f] + (round * block + number % block) * size,
     *
     * where number = low + i, and (number / block + 1/2) / THREADS has `round` for its whole part
     * and f for the first __upc_fraction_bits of its fraction. */
    const unsigned long *parts;
    unsigned long readable; /* so many of its first elements cannot fault, in the array or not */
};

struct __upc_loop {
    unsigned long left; /* at first, the iterations, at least 1; then 0 after the last strip */
    long is_nested;     /* if it has an affinity: it is in another's body */
    long divisor;       /* of an integer affinity */
    unsigned long turn; /* if it may leave: how many times it has been described before */

    /* The strip has `count` iterations, perhaps none, of which the k-th is
     *
     *     n = first + k * period + (phase + k) / joined_block * jump.
     *
     * Strips come in order, unless the loop may be reordered and each stream that it writes is, in
     * each iteration, the same as any other that it overlaps. */
    unsigned long count, first, period, phase, jump;
    unsigned version;
    /* The strip was all the iterations, by streams, with no buffer. So any indices within their
     * `low` and `length` may be used in place from now on, with no call. */
    unsigned is_in_place;

    unsigned long state; /* 0 at first; then the library's, as is the rest */
    unsigned long rest[8], whole[7];
};

#pragma GCC visibility push(default)

/* Finishes the last strip, if there was one, and begins the next. */
void __upc_next_strip(struct __upc_loop *loop, const struct __upc_loop_form *form,
                      struct __upc_stream *streams);

/* For a loop that cannot leave, and whose streams hold for all of its iterations, however many:
 *
 *     __upc_begin_loop(&loop, &form, streams, iterations);
 *     while ((count = __upc_take_strip(&loop)) > 0)
 *         as above
 *
 * The first sets `left`, `is_nested` and `state`. No strip is empty, or spans more than
 * __upc_longest_part iterations. __upc_take_iteration gives them one by one instead, each as a
 * strip's first, to a loop with no general version. */
void __upc_begin_loop(struct __upc_loop *loop, const struct __upc_loop_form *form,
                      struct __upc_stream *streams, unsigned long iterations);
int __upc_take_strip(struct __upc_loop *loop);
int __upc_take_iteration(struct __upc_loop *loop);

/* Gives its argument. The back end takes the result for a pointer to an object of its own. */
void *__upc_unaliased(void *address) __attribute__((malloc));

/* How many of `left` iterations come before the first that is this thread's, for a stride that may
 * pass over its blocks. */
unsigned long __upc_search_own(unsigned long left, unsigned rank, unsigned phase, long stride,
                               unsigned long block);

#pragma GCC visibility pop

#endif
