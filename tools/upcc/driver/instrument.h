/* Under --check, a file's plain accesses call the checker (src/upc/prelude/instrumented.h). */
#ifndef UPCC_INSTRUMENT_H
#define UPCC_INSTRUMENT_H

#include "driver/generated.h"

/* If so, the options that instrument a file must be kept from the run that links. */
bool instrument_is_wanted(const options *chosen);

void instrument(generated_c *code, bool is_clang);

#endif
