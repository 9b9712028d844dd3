/* What this folder's tests share. Each runs in a scratch folder, and profiles into "out". */
#ifndef TESTS_PROFILE_PROFILES_H
#define TESTS_PROFILE_PROFILES_H

#include "support/run.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JOBS "'" TEST_JOBS "'"
#define PROFILE UPCRUN " --no-bind --profile out"

static inline int remove_profile(void **state)
{
    (void)state;
    return run_shell("rm -rf out").status;
}

#define AFRESH(test) cmocka_unit_test_setup(test, remove_profile)

static inline outcome succeeded(outcome result)
{
    if (result.status != 0)
        fail_msg("status %d:\n%s%s", result.status, result.out, result.err);
    return result;
}

/* The constant from which the page is drawn. It is valid until the next run. */
static inline const char *page_data(void)
{
    return succeeded(run_shell("sed -n '/^const profile/,/^};/p' out/profile.html")).out;
}

#endif
