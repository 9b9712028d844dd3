/* Initialising and finalising, which are counted, and the queries that need no more than that. The
 * job is joined once, and ends at exit: that is all the finalisation that start_pes needs. */
#include "shmem/address.h"
#include "shmem/atomic.h"
#include "shmem/context.h"
#include "shmem/environment.h"
#include "shmem/heap.h"
#include "shmem/leave.h"
#include "shmem/routine.h"
#include "shmem/state.h"
#include "shmem/team.h"

#include <upland/sync.h>
#include <upland/team.h>

#include <string.h>

library_state this_library = {.lock = PTHREAD_MUTEX_INITIALIZER};

void library_refuse(void)
{
    upl_impl_fatal("%s: %s; call shmem_init first", upl_impl_call,
                   this_library.was_finalised ? "shmem_finalize has ended the library's use"
                                              : "the library is not initialised");
}

static upl_status start(void)
{
    upl_status status = environment_read();
    if (status == UPL_OK)
        status = upl_init();
    if (status != UPL_OK)
        return status;
    addresses_start();
    upl_check(upl_impl_end_late(library_is_initialised));
    if (!this_library.was_finalised) {
        amo_start();
        environment_announce();
    }
    teams_start();
    contexts_start();
    upl_barrier();
    return UPL_OK;
}

static upl_status initialise(int thread_level)
{
    pthread_mutex_lock(&this_library.lock);
    if (!library_is_initialised() || thread_level > this_library.thread_level)
        this_library.thread_level = thread_level;
    const upl_status status = library_is_initialised() ? UPL_OK : start();
    if (status == UPL_OK)
        this_library.initialisations++;
    pthread_mutex_unlock(&this_library.lock);
    return status;
}

void pshmem_init(void)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_init", 0);
    upl_check(initialise(SHMEM_THREAD_SERIALIZED));
}
WEAK_ALIAS(shmem_init);

/* Few programs look at the result, so a failure ends the job here too. */
int pshmem_init_thread(int requested, int *provided)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_init_thread", 0);
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
        upl_impl_fatal("shmem_init_thread: %d is no thread level; use a SHMEM_THREAD_ constant",
                       requested);
    upl_check(initialise(requested));
    if (provided)
        *provided = this_library.thread_level;
    return 0;
}
WEAK_ALIAS(shmem_init_thread);

void pstart_pes(int npes)
{
    UPL_IMPL_COLLECTIVE_FACE("start_pes", 0);
    (void)npes;
    if (!library_is_initialised())
        upl_check(initialise(SHMEM_THREAD_SERIALIZED));
}
WEAK_ALIAS(start_pes);

static void finish(void)
{
    contexts_destroy_all();
    teams_finish();
    heap_finish();
    addresses_finish();
}

static void count_down(void)
{
    if (--this_library.initialisations == 0)
        this_library.was_finalised = true;
}

/* An exit handler may call it in a forked child, or in a global exit, which may have begun within
 * another call that holds the lock. A call too many does nothing, since programs from before calls
 * were counted make them. */
void pshmem_finalize(void)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_finalize", 0);
    if (!this_library.was_finalised)
        library_require();
    if (!library_is_initialised())
        return;
    if (upl_impl_has_left()) {
        count_down();
        return;
    }
    pthread_mutex_lock(&this_library.lock);
    upl_team_barrier(upl_team_world()); /* which, unlike upl_barrier, matches no other routine */
    if (this_library.initialisations == 1)
        finish();
    count_down();
    pthread_mutex_unlock(&this_library.lock);
}
WEAK_ALIAS(shmem_finalize);

void upl_impl_shmem_leave(void)
{
    if (this_library.was_finalised && !library_is_initialised())
        upl_impl_leave();
}

void pshmem_global_exit(int status)
{
    upl_impl_exit(status);
}
WEAK_ALIAS(shmem_global_exit);

/* Queries */

void pshmem_query_initialized(int *initialized)
{
    *initialized = this_library.initialisations > 0;
}
WEAK_ALIAS(shmem_query_initialized);

/* What they tell stays true after shmem_finalize, and programs do ask then. */
static void require_started(const char *call)
{
    if (UPL_IMPL_UNLIKELY(!library_is_initialised() && !this_library.was_finalised)) {
        UPL_IMPL_FACE(call);
        library_refuse();
    }
}

void pshmem_query_thread(int *provided)
{
    require_started("shmem_query_thread");
    *provided = this_library.thread_level;
}
WEAK_ALIAS(shmem_query_thread);

int pshmem_my_pe(void)
{
    require_started("shmem_my_pe");
    return upl_impl_job.rank;
}
WEAK_ALIAS(shmem_my_pe);

int pshmem_n_pes(void)
{
    require_started("shmem_n_pes");
    return upl_impl_job.ranks;
}
WEAK_ALIAS(shmem_n_pes);

int p_my_pe(void)
{
    require_started("_my_pe");
    return upl_impl_job.rank;
}
WEAK_ALIAS(_my_pe);

int p_num_pes(void)
{
    require_started("_num_pes");
    return upl_impl_job.ranks;
}
WEAK_ALIAS(_num_pes);

void pshmem_info_get_version(int *major, int *minor)
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}
WEAK_ALIAS(shmem_info_get_version);

void pshmem_info_get_name(char *name)
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}
WEAK_ALIAS(shmem_info_get_name);
