#include "support/ranks.h"

#include <stdio.h>
#include <stdlib.h>

/* PMIx leaks, and LeakSanitizer crashes on the thread-local storage of libraries that were
 * loaded late. */
#ifdef __SANITIZE_ADDRESS__
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0:print_suppressions=0";
}

const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix\n";
}
#endif

void ranks_join(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    upl_check(upl_init());
    if (upl_rank() != 0 && !freopen("/dev/null", "w", stdout))
        upl_abort(1, "cannot open /dev/null");
}
