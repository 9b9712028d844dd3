/* When a mirror (mirror.h) is worth making. */
#ifndef ACCESS_MIRROR_POLICY_H
#define ACCESS_MIRROR_POLICY_H

#include "access/array_view.h"
#include "access/mirror.h"

/* Says whether a loop may read these parts of the root's object through a mirror, and if so sets
 * `*made`. `reader` stands for the loop. The root has a valid rank, but may be garbage otherwise.
 */
view_outcome mirror_if_it_pays(const void *reader, upl_ptr root, part_set parts, mirror **made);

#endif
