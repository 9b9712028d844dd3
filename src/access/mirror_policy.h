/* When a mirror (mirror.h) is worth making. */
#ifndef ACCESS_MIRROR_POLICY_H
#define ACCESS_MIRROR_POLICY_H

#include "access/array_view.h"
#include "access/mirror.h"
#include "memory/heap.h"

/* Says whether a loop may read these parts of the root's object through a mirror, and if so sets
 * `*made`. `reader` stands for the loop. The root has a valid rank, but may be garbage otherwise.
 * Only a root at its object's start gets one; reads through any other go by the next function. */
view_outcome mirror_if_it_pays(const void *reader, upl_ptr root, part_set parts, mirror **made);

/* What the cache keeps for the next function. Zeroed, the nest has just begun. */
typedef struct miss_account {
    uint64_t spent, unplaced;
    span changed; /* the offsets of all changes that a mirror would have had to fetch again */
} miss_account;

/* The cache has served a miss, which read-ahead may have expected. Reads with no view get a mirror
 * too, once their misses have cost as much. */
void mirror_note_miss(miss_account *account, upl_ptr at, bool is_scattered);

#endif
