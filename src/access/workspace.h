/* What a thread keeps for staging, until it exits: its stages, and what it has learnt of how far
 * other hosts' heaps reach. */
#ifndef ACCESS_WORKSPACE_H
#define ACCESS_WORKSPACE_H

#include "access/stage.h"
#include "net/net.h"

#include <stdalign.h>

enum { SCRATCH_SLOT = 1024 };

typedef struct workspace {
    /* For small copies that a strip which encloses no other makes for itself. */
    alignas(STAGE_ALIGNMENT) char scratch[STAGE_MOST_STREAMS][SCRATCH_SLOT];

    strip_stage *bottom;
    strip_stage **free;         /* the link to the lowest that is not held */
    struct far_extent *extents; /* by window; NULL until one is needed */
    uint64_t attempt;           /* counts the calls of workspace_doubt_extents */
} workspace;

/* NULL until the thread first needs one. */
extern UPL_IMPL_THREAD_LOCAL workspace *own_workspace;

/* These give NULL if there is no memory. */
workspace *workspace_create(void);

static inline workspace *workspace_of_thread(void)
{
    return own_workspace ? own_workspace : workspace_create();
}

/* Whether the bytes are in the heap, on any host, so that reading them is no fault. It may wait for
 * their host to say. If the program itself will use them, then it trusts that the symmetric heap is
 * as long there as here, which is untrue only while an allocation is under way. */
bool workspace_finds_in_heap(workspace *self, upl_ptr at, size_t bytes, bool is_guess);

/* A heap that was found too short is asked about again only after this. */
static inline void workspace_doubt_extents(void)
{
    if (own_workspace)
        own_workspace->attempt++;
}

/* Before the network starts: lets other hosts ask. */
void workspaces_start(network *net);

#endif
