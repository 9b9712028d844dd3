/* A new number at each use. -Wpedantic objects to __COUNTER__, but not in a system header. */
#ifndef UPLAND_IMPL_COUNTER_H
#define UPLAND_IMPL_COUNTER_H

#if __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

#define UPL_IMPL_COUNTER __COUNTER__

#endif
