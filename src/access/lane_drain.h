/* Turning a lane's entries into a run, which is performed or pushed into the network's batches. */
#ifndef ACCESS_LANE_DRAIN_H
#define ACCESS_LANE_DRAIN_H

#include "access/lanes.h"

/* From 1 to RUN_LONGEST entries, for the zone that begins at `zone`. They keep their order. Those
 * for another host are left for a completing call. It does not wait for another rank. */
void lane_drain(upl_ptr zone, const lane_entry *entries, size_t count);

#endif
