/* What the faces within this library use, and the core's side of the others; see
 * <upland/impl/face.h>. */
#ifndef BASE_FACE_H
#define BASE_FACE_H

#include "base/status.h"

#include <stdatomic.h>

/* Weak, so that a program or a profiling tool may bring its own definition. */
#define EXPORTED __attribute__((visibility("default"), weak))

#define FACE UPL_IMPL_FACE

/* For a routine of UPC, whose sizes are the core's. */
#define COLLECTIVE_FACE(call) UPL_IMPL_COLLECTIVE_FACE(call, 1)

/* The program's faces, or NULL. Each is written once, before its first call. */
extern struct face_registry {
    const upl_impl_face *_Atomic built_in, *_Atomic separate;
} faces;

static inline bool face_has_code(uintptr_t address)
{
    const upl_impl_face *face = atomic_load_explicit(&faces.separate, memory_order_relaxed);
    return face && address >= (uintptr_t)face->code_begin && address < (uintptr_t)face->code_end;
}

/* The routine that the thread is in; NULL if none, or if it is such as "a shared read". */
const char *face_routine(void);

/* The one whose terms the program's reports have, or NULL. A program with both is in UPC. */
const upl_impl_face *face_of_program(void);

/* Puts a report about `call` into its face's terms, in place. If it is NULL or no face's, those are
 * the terms that are said throughout the program. A second time changes nothing. */
void face_reword(const char *call, char *text, size_t size);

/* One term, such as "rank", as it is said throughout the program. */
const char *face_term(const char *cores);

/* That routine's name for a parameter of a collective call; "" if it has no such parameter. */
const char *face_parameter(const char *call, const char *cores);

#endif
