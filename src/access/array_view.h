/* A view of a block-cyclic array: the terms of a formula that finds any of its elements, with no
 * check. Element i, counted from the root, is at
 *
 *     address + i * size                                if `block` is 0,
 *     parts[i / block] + i * size                       if it has one round, or else
 *     address + parts[f] + (round * block + number % block) * size,
 *
 * where number = low + i, and (number / block + 1/2) / ranks has `round` for its whole part and f
 * for the first VIEW_FRACTION_BITS of its fraction.
 *
 * A view needs no closing. It is good while its array lives, or if it is of a mirror (mirror.h),
 * until the thread's outermost nest closes. */
#ifndef ACCESS_ARRAY_VIEW_H
#define ACCESS_ARRAY_VIEW_H

#include "memory/window.h"

enum { VIEW_FRACTION_BITS = 10, VIEW_FRACTIONS = 1 << VIEW_FRACTION_BITS };

typedef struct view_request {
    upl_ptr root; /* anywhere in the array; it may be null or garbage */
    size_t size, block;
    uint8_t alignment;  /* a logarithm */
    bool has_one_round; /* the root is a static array's start, and each rank has one block */
    /* NULL, unless the view is only read, and may be read early. Then it is any address that
     * stands for the loop, by which a mirror's profit is remembered. */
    const void *reader;
} view_request;

typedef struct array_view {
    char *address;
    int64_t low;
    const uint64_t *parts;
} array_view;

typedef enum view_outcome {
    VIEW_CLOSED,
    VIEW_NOT_YET,  /* a mirror may come to pay: ask again after a short strip */
    VIEW_MIRRORED, /* open; asking again now and then keeps it fresh */
    VIEW_IN_PLACE  /* open */
} view_outcome;

static inline bool view_is_open(view_outcome opened)
{
    return opened >= VIEW_MIRRORED;
}

/* Sets `*view` if it opens. It never fails or reports, but it may wait for other hosts. */
view_outcome array_view_open(const view_request *request, array_view *view);

/* For one that has just had this outcome: how many of its elements, from the root on, may be read
 * with no fault. That may be more than the array has, or fewer. */
uint64_t array_view_readable(const view_request *request, view_outcome outcome);

/* What the views of a job of one host share. */
typedef struct view_tables {
    /* How much of the symmetric zone is mapped for every rank. Of threads that race, each releases
     * an extent that is. */
    _Atomic uint64_t mapped_everywhere;
    /* Those of arrays with one round, hashed. The lists only grow, by compare-and-swap. */
    struct round_table *_Atomic by_block[256];
    uint64_t by_fraction[ZONES_PER_RANK][VIEW_FRACTIONS]; /* written once, by the next function */
} view_tables;

/* Once the windows have started. */
void array_views_start(job_state *job);

#endif
