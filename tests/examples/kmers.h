#ifndef TESTS_EXAMPLES_KMERS_H
#define TESTS_EXAMPLES_KMERS_H

#include "support/run.h"

/* The shell words that start the example. */
#define KMERS TEST_EMULATOR " '" TEST_KMERS "'"

#endif
