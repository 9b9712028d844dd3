/* The loop nests that a thread is in, between hosts. A nest holds no synchronisation, so while one
 * is open the thread may keep copies of other hosts' memory (cache.h). A function that a nest calls
 * may open another. Everything here is for the calling thread. */
#ifndef ACCESS_NEST_H
#define ACCESS_NEST_H

#include "access/object.h"

/* What a nest allows, if all its pairs are apart. */
typedef enum nest_licence {
    NEST_DEFERS_MARKED = 1 << 0,  /* nothing else in it touches the targets of its marked updates */
    NEST_DEFERS_ATOMICS = 1 << 1, /* the same for all its atomics that do not fetch */
    NEST_PIPELINES = 1 << 2       /* its inspector is exact, and may perform far atomics early */
} nest_licence;

/* Nests deeper than this have no bit, and the deepest that has one is allowed nothing. */
enum { NEST_LEVELS = 8, NEST_OUTERMOST = 1 };

typedef struct nest_level {
    const pointer_pair *pairs;
    unsigned untested; /* how many of those have yet to be tested */
    uint16_t allowed;  /* nest_licences; cleared if the test fails */
    uint16_t granted;  /* those that nest_allows has given out */
} nest_level;

/* The nest at level n has the bit 1 << n, so open = (1 << depth) - 1. */
typedef struct nest_stack {
    unsigned long open;
    uint64_t serial; /* counts the outermost nests */
    nest_level levels[NEST_LEVELS];
} nest_stack;

extern UPL_IMPL_THREAD_LOCAL nest_stack own_nests;

/* The bits of the nests whose inspectors should run. Generated code reads it. */
extern UPL_IMPL_THREAD_LOCAL unsigned long nests_due __asm__("__upc_inspections_due")
    __attribute__((visibility("default")));

static inline bool nest_is_open(void)
{
    return own_nests.open != 0;
}

/* The innermost nest's bit, or 0. */
static inline unsigned long nest_innermost(void)
{
    return (own_nests.open + 1) >> 1;
}

/* Returns the nest's bit, or 0 if there are too many. `pairs` last until it is closed. */
unsigned long nest_open(unsigned licences, const pointer_pair *pairs, unsigned count);

/* Closes that nest and any within it, unless it is closed. It drains what they have deferred. */
void nest_close(unsigned long bit);

/* Whether there is a nest, and the innermost allows this. The first call may take a round trip, to
 * test its pairs. What is deferred under a licence need not tell the cache. */
bool nest_allows(nest_licence licence);

#endif
