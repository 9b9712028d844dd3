/* The next hop of records and bulk transfers on their way to their final rank.
 *
 * It is that rank itself, or with UPLAND_RELAY a relay: one rank of its host, chosen by the
 * sender's host. A relay passes nothing on. It runs the handler itself, on the segment that the
 * host's ranks share, and answers. A route never changes, so what holds for one peer holds for each
 * rank behind it:
 *
 *     order       all that is sent for a rank goes to one peer, which handles it in order;
 *     credit      is taken for a hop's batches, and a relay's answer waits for no other rank;
 *     completion  an answer means that the operation is performed, not that it is on its way.
 *
 * Routes are the sender's choice alone, since any rank accepts what is for its host. */
#ifndef NET_ROUTE_H
#define NET_ROUTE_H

#include "job/map.h"

/* Written before the network starts. Zeroed, every route is direct. */
typedef struct route_table {
    const job_map *map;
    int *relays; /* by host; or NULL */
} route_table;

upl_status routes_start(route_table *routes, const job_map *map, int ranks);

/* For a rank of another host. */
int route_next_hop(const route_table *routes, int rank);

/* If `status` is a failure in acting for another final rank, adds that rank to its message. */
upl_status route_explain(upl_status status, int rank);

#endif
