/* Checks on signals and waits. Their words are meant to race, and to be changed by any means, so
 * only their bounds are checked. */
#ifndef DIAGNOSE_CHECK_SIGNALS_H
#define DIAGNOSE_CHECK_SIGNALS_H

#include <upland/pointer.h>

/* Only checks, before the call that returns to `caller` signals. */
void check_signal(uintptr_t caller, upl_ptr word);

#endif
