/* Gives every public inline function a symbol, for languages that cannot read C headers. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define UPL_IMPL_INLINE

#include <upland/upland.h>
