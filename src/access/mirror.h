/* A mirror is a thread's copy of the far parts of an object, through which a view (array_view.h)
 * reads. Like the cache, it exists only within a nest, which holds no synchronisation. Mirrored
 * bytes are read from the mirror alone, and the thread's writes go through to it.
 *
 * The first two calls are for a thread's outermost nest, and the rest for the time between. Their
 * pointers are of other hosts, and may be bad. */
#ifndef ACCESS_MIRROR_H
#define ACCESS_MIRROR_H

#include "access/array_view.h"

void mirrors_begin(void);
void mirrors_end(void);

/* Whether the thread has a mirror. If not, the next three need not be called. */
extern UPL_IMPL_THREAD_LOCAL bool thread_has_mirrors;

/* Where these bytes are mirrored, or NULL. It may wait, to refresh a mirror that is old. */
const void *mirror_find(upl_ptr at, size_t bytes);

/* The thread writes these bytes. */
void mirror_write(upl_ptr at, const void *from, size_t bytes);

/* The thread has issued something else that changes them. If any is mirrored, it waits to read
 * them again. */
void mirror_reload(upl_ptr at, size_t bytes);

/* The cache asks for these bytes: ahead of their use, or else it `waits` for them. */
void mirror_note_fetch(upl_ptr at, size_t bytes, bool waits);

/* array_view_open, for a valid root of an array that has parts on other hosts. */
view_outcome mirror_open(const view_request *request, array_view *view);

#endif
