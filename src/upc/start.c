/* A UPC program joins its job before main. */
#include "diagnose/check/check.h"
#include "job/job.h"
#include "upc/compiler_support/statics.h"
#include "upc/face.h"
#include "upc/io/open.h"
#include "upc/state.h"
#include "upc/terms.h"

#include <upland/impl/window.h>
#include <upland/types.h>

#include <assert.h>
#include <stdlib.h>

static_assert((int)__upc_strict == (int)UPL_STRICT, "generated code must agree with the C API");
static_assert(offsetof(upl_impl_window_table, bias) == UPL_IMPL_WINDOWS * sizeof(long),
              "generated code finds a bias from its end");

int __upc_me, __upc_n;
struct __upc_job __upc_job;
UPL_IMPL_THREAD_LOCAL int __upc_in_body;

job_upc *upc_state(void)
{
    if (!this_job.upc && !(this_job.upc = calloc(1, sizeof *this_job.upc)))
        fatal("there is no memory to start UPC");
    return this_job.upc;
}

/* Constructors run one at a time. */
void __upc_join(int static_threads, struct __upc_static *first, struct __upc_static *end)
{
    FACE("starting");
    faces.built_in = &upc_face;
    check_prepare();
    upl_check(upl_init());
    if (static_threads != 0 && static_threads != upl_ranks())
        fatal("this program was compiled for %d threads but is running on %d; use upcrun -n %d",
              static_threads, upl_ranks(), static_threads);
    if (__upc_n == 0) {
        __upc_me = upl_rank();
        __upc_n = upl_ranks();
        __upc_job =
            (struct __upc_job){INT64_MAX / __upc_n, upl_impl_windows->end, upl_impl_windows->bias,
                               upl_impl_job.wide_moves ? 15 : -1, this_job.map.hosts > 1};
        upl_check(wide_locks_create(&upc_state()->wide_locks));
    }
    statics_create(first, end);
}

EXPORTED _Noreturn void upc_global_exit(int status)
{
    io_delete_temporaries();
    status_end((uint8_t)status, "");
}
