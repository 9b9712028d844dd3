/* What a set of members brought to a barrier, merged into one. */
#ifndef COLLECTIVE_SUMMARY_H
#define COLLECTIVE_SUMMARY_H

#include "collective/call.h"
#include "observe/site.h"

#include <stdalign.h>

enum { CONTRIBUTION_LARGEST = 256 };

/* It is commutative. It may run on any thread of any member, under the network's lock. */
typedef void contribution_combiner(const void *context, void *total, const void *later,
                                   size_t bytes);

/* A member's value. */
typedef struct contribution {
    void *value;    /* replaced by the result, in barrier_wait */
    size_t bytes;   /* the same on every member */
    bool is_absent; /* this member gives nothing, and only gets the result */
    /* A host's values, of one word each, are combined one by one in the members' order, whatever
     * the tree. That takes a pass over a word for each. */
    bool is_sequential;
    contribution_combiner *combine; /* NULL keeps the first */
    const void *context;            /* lasts until barrier_wait */
    /* For members that sleep elsewhere than in barrier_wait. Unless it is NULL, it is called once
     * on each host, as the combiner is, after the release. `context` must then last until the next
     * barrier's end. */
    void (*on_release)(const void *context);
} contribution;

/* A value on its way. */
typedef struct operand {
    uint64_t bytes; /* 0 if there is none */
    alignas(16) unsigned char value[CONTRIBUTION_LARGEST];
} operand;

/* A digest of a member's calls so far in the high 40 bits, and their number in the rest. Members
 * whose stamps are equal have made the same calls. */
typedef uint64_t call_stamp;

enum { STAMP_NUMBER_BITS = 24 };

/* One member's call. */
typedef struct member_call {
    int64_t member; /* or NO_MEMBER */
    call_stamp before, stamp;
    site where; /* 0 unless the call is a face's, or the program is checked */
    collective_call call;
} member_call;

typedef struct summary {
    member_call first;     /* the first member's, or the first with a barrier's id */
    member_call differing; /* one that disagrees with that: in its stamp, if any does */
    operand total;         /* meaningless if one disagrees */
} summary;

/* How much of it is in use. */
static inline size_t summary_size(const summary *self)
{
    return offsetof(summary, total.value) + self->total.bytes;
}

void summary_copy(summary *to, const summary *from);

/* Each adds later members' part. */
void summary_add_call(summary *self, const member_call *later);
void summary_add_value(summary *self, const void *later, size_t bytes, const contribution *how);
void summary_merge(summary *self, const summary *later, const contribution *how);

/* For one of `bytes` that came from the network, in a team of `size`. */
bool summary_is_well_formed(const summary *received, size_t bytes, int size);

#endif
