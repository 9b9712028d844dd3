/* From the checked tree to C. The calls in the result are those of src/upc/prelude. */
#ifndef UPCC_LOWER_H
#define UPCC_LOWER_H

#include "lower/pieces.h"

generated lower(void);

#endif
