/* From the checked tree to C. The calls in the result are those of src/upc/prelude. */
#ifndef UPCC_LOWER_H
#define UPCC_LOWER_H

#include "lower/pieces.h"
#include "syntax/rewrite.h"

generated lower(additions optimised);

/* For a file with no UPC, in which a jump out of a upc_forall may land. It needs no tree. */
generated lower_plain_c(void);

#endif
