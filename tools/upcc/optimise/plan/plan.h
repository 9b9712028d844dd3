/* What is to be done with a nest, as plain data. The terms are those of the library's side, in
 * src/upc/compiler_support/strip_interface.h and nest_interface.h, and so are the flags.
 *
 * Each tree and polynomial here is in terms of its loop's evolution: a variable stands for its
 * value at the top of the iteration in which the loop's strips are described. */
#ifndef UPCC_PLAN_H
#define UPCC_PLAN_H

#include "optimise/analyse/affine.h"

#include "upc/compiler_support/interface.h"
#include "upc/compiler_support/nest_interface.h"
#include "upc/compiler_support/strip_interface.h"

/* One loop */

typedef struct dimension {
    const loop_ir *loop;
    const polynomial *stride;
    const struct dimension *next; /* further in */
} dimension;

/* Indices that generated code compares with a range that it keeps. */
typedef struct range {
    int number;
    const struct stream *model; /* the first whose they are; NULL for an obligation's */

    /* Of a window: they lie from `lowest` to `highest` after moving + fixed. */
    const polynomial *moving, *fixed;
    int64_t lowest, highest;
    const obligation *bounds; /* then the range is this */
    struct range *next;
} range;

typedef enum guard_kind {
    GUARD_NONE,
    GUARD_BY_RANGE, /* its indices are within the reach of an earlier strip */
    GUARD_DIRECT,   /* it stays with one thread, whose window has it */
    GUARD_BY_BLOCK  /* the same, if it ends in the block where it begins */
} guard_kind;

/* When an inner loop takes its general version without asking the library. */
typedef enum bypass_kind { BYPASS_NEVER, BYPASS_IF_SHORT, BYPASS_ON_ONE_HOST } bypass_kind;

typedef struct stream {
    int number;
    unsigned kind, uses;
    const type *cell; /* NULL if it is only an affinity, or a private pointer */
    const expr *root, *size, *block;
    const polynomial *start, *stride;
    const polynomial *margin, *margin_stride; /* of its predicate, if it has one */
    const dimension *dimensions;
    int64_t local_stride; /* if that is fixed */
    int64_t grain;        /* its lowest bit divides the size and the place of all that is written */
    bool is_own;          /* it has the affinity's thread in every iteration */
    guard_kind guard;
    range *range;
    const struct stream *alias_leader; /* the first of those that it may overlap, or itself */
    struct stream *next;
} stream;

/* How one loop's versions make an access. With neither a stream nor a view, it is general. */
typedef struct route {
    stream *stream, *view;
    const cell *stream_cell, *view_cell; /* the parts of its lvalue that they stand for */
    const node *round;                   /* the x of a view's a[MYTHREAD + x * THREADS], or NULL */
    bool is_absorbed;       /* it is within another's address, which a stream makes needless */
    const expr *prefetched; /* the index that the version by views prefetches, or NULL */
    bool has_cursor;        /* the version by views keeps the block that it last used */
    bool is_walk;           /* its view is given a pointer, and not an index */
    bool has_home;          /* the version by streams tries the thread's own block of its view */
    const stream *followed; /* past its row's end, to prefetch an outer loop's view; or NULL */
    reason why_not;         /* it has no stream */
    reason why_unbuffered;  /* its stream must be in place */
} route;

typedef enum loop_form {
    LOOP_UNCHANGED,
    LOOP_COUNTED,  /* its header runs once for many strips */
    LOOP_UNCOUNTED /* its header runs within them */
} loop_form;

/* The accesses that a loop's strips are for. */
typedef enum loop_scope {
    SCOPE_NONE, /* none: they only deal out its own iterations */
    SCOPE_LEAF, /* all: no inner loop has any */
    SCOPE_BOX,  /* all, as its inner loops are rectangular; they have strips only in its general
                   version */
    SCOPE_OUTER /* its own, and views for those that its inner loops have no streams for */
} loop_scope;

/* What a upc_forall does at another thread's iteration, if it has no strips. */
typedef struct skipping {
    const evolution *of;
    const expr *count; /* of the further ones that it skips; NULL for none */
    reason why_not;
} skipping;

typedef struct loop_plan {
    const loop_ir *loop;
    loop_form form;
    loop_scope scope;
    const struct loop_plan *outer; /* that has the views for it, or NULL */
    reason why_not;                /* it has no strips */
    skipping skip;

    unsigned versions, allows;
    const expr *iterations; /* that are described at once, at most `most_iterations` */
    const expr *most_iterations;
    bool is_exact;   /* fewer than those are the last */
    bool is_whole;   /* or they are all, with no limit: see __upc_begin_loop */
    bool is_stepped; /* and it takes them one by one */
    int64_t joined_block;
    stream *affinity; /* the first of the streams, or NULL */
    stream *streams;
    int stream_count;
    route *routes;        /* by access */
    const expr **extents; /* by inner loop, of those that are a stream's dimension */
    const obligation *obligations;
    range *ranges;
    bypass_kind bypass;
    bool is_guarded;
    bool is_short;              /* and guarded, and so small that the guard matters */
    const loop_ir *guard_scope; /* for whose whole run its ranges are kept; NULL if they are not */
    bool is_unaliased;          /* the back end is told which streams are apart */
} loop_plan;

/* The nest */

/* Elements that an inspector asks for before an inner loop, instead of running it. */
typedef struct prefetch {
    const expr *first, *stride, *count, *size, *block;
    const struct prefetch *next;
} prefetch;

/* The statements of a nest that some of its accesses' addresses need. */
typedef struct slice {
    bool is_exact;
    bool *is_kept;   /* by position; a loop's `begin` says whether it is run */
    bool *is_needed; /* by variable */
    bool *is_wanted; /* by access: it is prefetched, or performed if the slice is exact */
    int *sites;      /* by access, in an exact one: of a logged read, its site from 1 */
    const prefetch **prefetches; /* by loop */
    const expr **skips;          /* by loop: as in a skipping */
} slice;

typedef struct pair {
    const expr *a, *b;
    const struct pair *next;
} pair;

/* What an access costs when its element is on another host. */
typedef enum transport {
    TRANSPORT_NONE, /* it never is */
    TRANSPORT_BULK,
    TRANSPORT_STRIDED,
    TRANSPORT_IN_FLIGHT, /* many are asked for together */
    TRANSPORT_PIPELINED,
    TRANSPORT_BATCHED, /* it is sent, and not waited for */
    TRANSPORT_READ_AHEAD,
    TRANSPORT_SEARCH, /* many of an inner loop's chains are followed together, a few steps far */
    TRANSPORT_TRIP_PER_ROW,
    TRANSPORT_CACHED, /* a round trip, unless it or a neighbour has been read */
    TRANSPORT_ROUND_TRIP,
    TRANSPORTS
} transport;

typedef struct access_plan {
    const loop_ir *anchor; /* at the top of which the inspector is called for it, or NULL */
    bool is_marked;
    transport transport;
    reason why_not; /* it travels better */
} access_plan;

typedef struct nest_plan {
    const nest *nest;
    bool covers_inner_loops; /* as it has no synchronisation; if not, they are nests of their own */
    loop_plan *loops;
    access_plan *accesses;

    bool is_open; /* it has a cache */
    unsigned allows;
    const pair *pairs;
    const slice *hint, *exact; /* its inspectors; either may be NULL */
} nest_plan;

nest_plan plan_nest(const node *source, surroundings where);

/* Prints what --report-loops says. The second is for a loop that is left alone. */
void report_nest(const nest_plan *self, const node *source);
void report_unplanned(const node *source, reason why);

/* The route in the nearest plan, from this loop outwards, that has a stream or a view for the
 * access; or NULL. */
const route *plain_route(const nest_plan *self, const access *any);

#endif
