/* Tests whose bodies run on every rank of a job. */
#ifndef TESTS_SUPPORT_RANKS_H
#define TESTS_SUPPORT_RANKS_H

#include "support/test.h"

/* Call before cmocka_run_group_tests. Joins the job, leaves the progress report to rank 0, and
 * makes a failed assertion end the job: a rank that went on alone would strand the others. */
void ranks_join(void);

#endif
