/* Performing an access by an index list, for the API and the layers above. */
#ifndef ACCESS_INDEXED_H
#define ACCESS_INDEXED_H

#include "access/index_list.h"

/* Performs the accesses on this host, and leaves the others buffered. A bad array or index ends the
 * job. The handle covers them all. */
upl_handle indexed_start(const indexed_access *access);

#endif
