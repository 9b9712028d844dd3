/* Copying a list of elements of any size and alignment, to or from one rank of another host. */
#ifndef ACCESS_INDEXED_REMOTE_H
#define ACCESS_INDEXED_REMOTE_H

#include "memory/window.h"
#include "net/net.h"

/* A larger element is worth a transfer of its own. */
enum { REMOTE_LIST_LARGEST = 2048 };

/* Element i is at here[i], and at positions[i], which is within the zone. */
typedef struct remote_list {
    uint32_t rank;
    zone_id zone;
    size_t size, count;
    const uint64_t *positions;
    void *const *here;
} remote_list;

/* These push, as net_push does, and leave it buffered. */
net_ticket remote_list_get(network *net, const remote_list *list);
net_ticket remote_list_put(network *net, const remote_list *list);

/* Before the network starts: lets other hosts do so here. */
void remote_lists_start(network *net);

#endif
