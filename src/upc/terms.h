/* UPC's terms for the core's reports. */
#ifndef UPC_TERMS_H
#define UPC_TERMS_H

#include "base/face.h"

extern const upl_impl_face upc_face;

#endif
