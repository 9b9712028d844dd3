/* Turning a lane's entries into runs, which are performed or pushed into the network's batches. */
#ifndef ACCESS_LANE_DRAIN_H
#define ACCESS_LANE_DRAIN_H

#include "access/lanes.h"

/* From 1 to RUN_LONGEST entries, for the zone that begins at `zone`. Those for one location keep
 * their order. Those for another host are left for a completing call. It overwrites them, and as
 * many at `scratch`. It does not wait for another rank. */
void lane_drain(upl_ptr zone, lane_entry *entries, size_t count, lane_entry *scratch);

#endif
