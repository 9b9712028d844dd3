/* Jobs of two ranks that use the C API. scenarios.c is checked, and unchecked.c is not. */
#ifndef TESTS_CHECK_SCENARIOS_H
#define TESTS_CHECK_SCENARIOS_H

#include "support/run.h"

extern const scenario c_scenarios[];
extern const size_t c_scenario_count;

/* Collective: `bytes` on each rank. */
upl_ptr unchecked_alloc(size_t bytes);
void unchecked_free(upl_ptr memory);
void unchecked_sync(upl_handle handle);

#endif
