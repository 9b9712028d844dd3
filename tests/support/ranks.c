#include "support/ranks.h"

#include <stdio.h>
#include <stdlib.h>

void ranks_join(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    upl_check(upl_init());
    if (upl_rank() != 0 && !freopen("/dev/null", "w", stdout))
        upl_abort(1, "cannot open /dev/null");
}
