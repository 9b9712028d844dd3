/* Strided transfers, for a shape that shape_require has made. Errors name `call`. */
#ifndef ACCESS_STRIDED_H
#define ACCESS_STRIDED_H

#include "access/shape.h"
#include "net/net.h"

/* `from` may be reused on return. To another host it goes as records, so later ones for that rank
 * follow it. `urgency` is NET_BUFFER or NET_CONTINUE. */
upl_handle strided_put(const char *call, upl_ptr to, const void *from, const transfer_shape *shape,
                       net_urgency urgency);

/* `urgency` is NET_AWAIT or NET_BUFFER. */
upl_handle strided_get(const char *call, void *to, upl_ptr from, const transfer_shape *shape,
                       net_urgency urgency);

/* Ends the job unless that side, with its first element at `first`, may be in the heap. Returns
 * that element's address, or NULL if it is on another host. */
char *strided_require(const char *call, upl_ptr first, const transfer_shape *shape,
                      shape_side side);

/* Before the network starts: lets other hosts make such transfers here. */
void strided_start(network *net);

#endif
