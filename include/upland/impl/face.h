/* What a face needs from the core. A face is another interface to the runtime, such as UPC's
 * libraries or OpenSHMEM: it checks its own arguments and calls the C API, whose messages and
 * reports then bear the face's names and the program's source lines.
 *
 *     void their_put(void *to, const void *from, size_t bytes, int rank)
 *     {
 *         UPL_IMPL_FACE("their_put");
 *         if (rank >= upl_ranks())
 *             upl_impl_fatal("their_put: there is no rank %d", rank);
 *         ...
 *     } */
#ifndef UPLAND_IMPL_FACE_H
#define UPLAND_IMPL_FACE_H

#include <stdbool.h>
#include <upland/pointer.h>

UPL_IMPL_BEGIN

/* The face's routine that this thread is in, or NULL. The text must last as long as the process. */
extern UPL_IMPL_THREAD_LOCAL const char *upl_impl_call;

/* What a report of collective calls that differ says of that routine. Zero unless it is one. */
typedef struct upl_impl_collective_call {
    uintptr_t caller; /* where it returns to, in the program */
    /* Its sizes count elements of so many bytes. With 0, its arguments are not the core's. */
    size_t element_size;
} upl_impl_collective_call;

extern UPL_IMPL_THREAD_LOCAL upl_impl_collective_call upl_impl_collective;

/* Ends the job with exit status 1. The message, "call: what; fix", gains the rank before it, and
 * the program's line after it where that is known. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(1) UPL_IMPL_NORETURN void upl_impl_fatal(const char *format, ...);

/* The face's words for some of the core's. In a table the first match counts, and zeros end it. */
typedef struct upl_impl_term {
    const char *cores; /* whole words; or how one starts, if it ends in an underscore */
    const char *faces;
    /* Of which it is said, as a pattern of fnmatch(3) with FNM_EXTMATCH. With NULL it is said
     * throughout the face's programs. */
    const char *routines;
} upl_impl_term;

typedef struct upl_impl_face {
    const char *name;
    const char *routines;            /* a pattern, as above */
    const upl_impl_term *terms;      /* in any report */
    const upl_impl_term *parameters; /* of collective calls; "" is one that the routine lacks */
    /* What its programs call the offset of a upl_ptr, and their number for it. The function returns
     * false if they have none. Any thread may call it. */
    const char *address_term;
    bool (*find_address)(uint64_t offset, uint64_t *address);
    const void *code_begin, *code_end; /* so that no report takes its lines for the program's */
} upl_impl_face;

/* For a face in a library of its own, of which its routines' names are constants. One is
 * remembered, and must last. Call it from a constructor. */
void upl_impl_face_register(const upl_impl_face *face);

/* In a checked program, ends the job unless these bytes lie in one live allocation. The
 * checker leaves bounds to a registered face, and warns of no mixed use in its calls. */
void upl_impl_checked_bounds(upl_ptr at, size_t bytes, bool writes);

/* The same for that rank's copy of bytes at this address among the program's variables: they must
 * not run past the one that they start in. */
void upl_impl_checked_variable(const volatile void *address, size_t bytes, int rank, bool writes);

/* For a face that may be used in any exit handler or destructor: puts the final barrier after them
 * all. Every rank calls it once it has joined, and then passes a barrier. Later calls do nothing.
 * Under a leak checker, the barrier keeps its place unless the face `is_in_use` by then. */
UPL_IMPL_MUST_CHECK upl_status upl_impl_end_late(bool (*is_in_use)(void));

/* Ends the job with the low byte of `status` and no message, after flushing every rank's streams.
 * After upl_impl_end_late, the caller first runs its exit handlers, as does each rank whose thread
 * that made that call is waiting for others. */
UPL_IMPL_NORETURN void upl_impl_exit(int status);

/* Holds the final barrier now, for a process that is about to end with status 0 and no exit
 * handlers. It does nothing if the job is ending already, or if upl_impl_has_left. */
void upl_impl_leave(void);

/* Whether the caller can no longer wait for other ranks: it has passed the final barrier, it runs
 * handlers for upl_impl_exit, or it is a forked child. */
bool upl_impl_has_left(void);

/* The caller's symmetric zone (core.h). Every allocation lies in its first `used` bytes. */
typedef struct upl_impl_zone {
    uintptr_t start;
    size_t size, used;
} upl_impl_zone;

upl_impl_zone upl_impl_symmetric_zone(void);

UPL_IMPL_END

UPL_IMPL_HELPER const char *upl_impl_face_enter(const char *call)
{
    const char *outer = upl_impl_call;
    upl_impl_call = call;
    return outer;
}

static __inline__ void upl_impl_face_leave(const char *const *outer)
{
    upl_impl_call = *outer;
}

/* To the end of the block, the core names `call` rather than the C API's function. */
#define UPL_IMPL_FACE(call)                                                                        \
    const char *const upl_impl_outer_call __attribute__((cleanup(upl_impl_face_leave), unused)) =  \
        upl_impl_face_enter(call)

UPL_IMPL_HELPER bool upl_impl_collective_enter(const void *caller, size_t element_size)
{
    const bool is_outermost = upl_impl_collective.caller == 0;
    if (is_outermost)
        upl_impl_collective = (upl_impl_collective_call){(uintptr_t)caller, element_size};
    return is_outermost;
}

static __inline__ void upl_impl_collective_leave(const bool *is_outermost)
{
    if (*is_outermost)
        upl_impl_collective = (upl_impl_collective_call){0, 0};
}

/* The same for a collective routine, in the function that the program calls. */
#define UPL_IMPL_COLLECTIVE_FACE(call, element_size)                                               \
    UPL_IMPL_COLLECTIVE_FACE_FOR(call, __builtin_return_address(0), element_size)

/* The same in one that it has passed its return address to. */
#define UPL_IMPL_COLLECTIVE_FACE_FOR(call, caller, element_size)                                   \
    UPL_IMPL_FACE(call);                                                                           \
    const bool upl_impl_is_outermost __attribute__((cleanup(upl_impl_collective_leave), unused)) = \
        upl_impl_collective_enter(caller, element_size)

#endif
