/* How many iterations a loop has. */
#ifndef UPCC_ANALYSE_TRIPS_H
#define UPCC_ANALYSE_TRIPS_H

#include "optimise/analyse/evolution.h"

/* Once its induction variables are known. */
trip_count count_trips(const evolution *self);

/* The iterations of an inner loop, perhaps 0, if they are the same each time; or NULL. */
const expr *extent_of(const evolution *self, const loop_ir *inner);

#endif
