/* The library's calls for a step that accesses memory. */
#ifndef TESTS_RANDOM_CALLS_H
#define TESTS_RANDOM_CALLS_H

#include "random/program.h"

/* `domain` is of the step's type, if it has one. */
void call_access(const step *access, upl_domain domain);

#endif
