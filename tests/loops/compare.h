/* Builds random loops twice, runs both programs, and compares what they print. */
#ifndef TESTS_LOOPS_COMPARE_H
#define TESTS_LOOPS_COMPARE_H

#include "loops/generate.h"

typedef struct job {
    int hosts; /* 1 for upcrun */
    int ranks_on_each;
} job;

typedef struct trial {
    const char *upcc, *flags, *reference_flags;
    const char *folder; /* for the source and the programs */
    int static_threads; /* or 0 */
    bool checks_bounds;
    job jobs[16];
    size_t job_count;
} trial;

typedef struct verdict {
    unsigned failures;
    bool lacks_hosts; /* their jobs were left out */
} verdict;

/* Reports failures on standard output, and adds them to `*so_far`. */
void compare(const trial *chosen, seeds range, verdict *so_far);

#endif
