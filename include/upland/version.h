/* The version of these headers, and of the library that the program runs with. */
#ifndef UPLAND_VERSION_H
#define UPLAND_VERSION_H

#include <upland/impl/compiler.h>

#define UPL_VERSION_MAJOR 0
#define UPL_VERSION_MINOR 2
#define UPL_VERSION_PATCH 0

/* One number that grows with every release: 1.2.3 is 10203. */
#define UPL_VERSION (UPL_VERSION_MAJOR * 10000 + UPL_VERSION_MINOR * 100 + UPL_VERSION_PATCH)

UPL_IMPL_BEGIN

/* The library's UPL_VERSION. */
int upl_version(void);

/* The library's version as "major.minor.patch". */
const char *upl_version_string(void);

UPL_IMPL_END

#endif
