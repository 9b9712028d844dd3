/* A collective call as data, so that members can compare theirs and describe a difference. */
#ifndef COLLECTIVE_CALL_H
#define COLLECTIVE_CALL_H

#include "base/phrase.h"
#include "observe/routine.h"

#include <upland/sync.h>

/* call.c has each one's names, its parameters, and when its arguments are compared. */
typedef enum call_kind {
    CALL_BARRIER,
    CALL_EXIT,
    CALL_INIT,
    CALL_ALLOC_ALL,
    CALL_ALLOC_SYMMETRIC,
    CALL_FREE_ALL,
    CALL_SHARE_STATICS,
    CALL_DOMAIN_CREATE,
    CALL_DOMAIN_FREE,
    CALL_MEMO_CREATE,
    CALL_MEMO_DESTROY,
    CALL_BROADCAST,
    CALL_REDUCE,
    CALL_OF_FACE, /* see call_of_face */

    CALL_TEAM_BARRIER,
    CALL_TEAM_SPLIT,
    CALL_TEAM_FREE,
    CALL_TEAM_ALLOC,
    CALL_TEAM_DEALLOC,
    CALL_TEAM_DOMAIN_CREATE,

    CALL_TEAM_BROADCAST,
    CALL_TEAM_BROADCAST_FROM,
    CALL_TEAM_GATHER,
    CALL_TEAM_GATHERV,
    CALL_TEAM_SCATTER,
    CALL_TEAM_SCATTERV,
    CALL_TEAM_ALLGATHER,
    CALL_TEAM_ALLGATHERV,
    CALL_TEAM_ALLTOALL,
    CALL_TEAM_ALLTOALLV,

    CALL_ARRAY_BROADCAST,
    CALL_ARRAY_SCATTER,
    CALL_ARRAY_GATHER,
    CALL_ARRAY_GATHER_ALL,
    CALL_ARRAY_EXCHANGE,
    CALL_ARRAY_PERMUTE,

    CALL_ARRAY_REDUCE,
    CALL_ARRAY_REDUCE_ALL,
    CALL_ARRAY_PREFIX_REDUCE,

    CALL_VALUE_REDUCE,
    CALL_VALUE_REDUCE_ALL,
    CALL_VALUE_PREFIX_REDUCE,

    CALL_TEAM_REDUCE,
    CALL_TEAM_ALLREDUCE,
    CALL_TEAM_SCAN,
    CALL_TEAM_EXSCAN,
    CALL_TEAM_ALLREDUCE_NB,
    CALL_TEAM_BARRIER_NB,

    CALL_MAILBOX_CREATE,
    CALL_MAILBOX_QUIET,
    CALL_MAILBOX_FREE,

    CALL_KINDS
} call_kind;

enum { CALL_ARGUMENTS = 8 };

typedef struct collective_call {
    call_kind kind : 16;
    /* collective_begin sets these two, for a call that was made through a face. */
    uint16_t element_size; /* see upl_impl_collective_call */
    routine_id routine;
    uint64_t arguments[CALL_ARGUMENTS]; /* those that must agree; the rest are 0 */
} collective_call;

/* A pointer is two arguments. */
#define CALL_POINTER(p) (p).offset, (uint64_t)(p).phase << 32 | (p).rank

typedef enum call_checking {
    CHECK_ALWAYS,     /* a difference ends the job, wherever it is first seen */
    CHECK_AT_BARRIER, /* it fails the call's barrier on every member, and the job may go on */
    CHECK_NEVER
} call_checking;

call_checking call_checking_of(call_kind kind);

/* A call that only a face knows. It carries its name, cut to 55 bytes, and a hash of whatever must
 * agree. Two differ if either does; the face then says how. */
collective_call call_of_face(const char *name, uint64_t hash);

/* Whether it is a barrier with UPL_ANY_ID, which agrees with every id. */
static inline bool call_is_anonymous(const collective_call *call)
{
    return call->kind == CALL_BARRIER && (int64_t)call->arguments[0] == UPL_ANY_ID;
}

/* As the C API has it. */
const char *call_name(call_kind kind);

/* The name that the program used; and that with the arguments, as "upl_broadcast(bytes 8, root 0)".
 */
const char *call_name_as_made(const collective_call *call);
phrase call_phrase(const collective_call *call);

/* The first argument of `call` that is not `other`'s, as "root 0"; or nothing. */
phrase call_difference(const collective_call *call, const collective_call *other);

#endif
