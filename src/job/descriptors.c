#include "job/descriptors.h"

#include "base/numbers.h"
#include "base/status.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>

upl_status descriptors_require(int count, const char *user)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return UPL_OK;
    int limit = (int)smaller(files.rlim_cur, INT_MAX), lacking = count;
    for (int descriptor = limit - 1; descriptor >= 0 && lacking > 0; descriptor--)
        lacking -= fcntl(descriptor, F_GETFD) < 0;
    files.rlim_cur += (rlim_t)lacking;
    if (lacking == 0 || setrlimit(RLIMIT_NOFILE, &files) == 0)
        return UPL_OK;
    return status_fail(UPL_ERR_LIMIT,
                       "upl_init: too many open files: %s needs %d more than the limit of %d "
                       "allows; raise ulimit -n",
                       user, lacking, limit);
}
