/* Random UPC loops. A seed gives the same loop whichever others share its program. */
#ifndef TESTS_LOOPS_GENERATE_H
#define TESTS_LOOPS_GENERATE_H

#include <stdbool.h>
#include <stdio.h>

/* The arrays are large enough for this many. */
enum { MOST_THREADS = 8 };

typedef struct seeds {
    unsigned first, last;
} seeds;

/* With `checks_bounds` each access is tested as it runs, which defeats any optimiser. */
void generate_loop(FILE *out, unsigned seed, bool checks_bounds);
void generate_program(FILE *out, seeds range, bool checks_bounds);

#endif
