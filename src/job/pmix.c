/* The launcher's interface over PMIx, which Open MPI's mpirun, prterun and srun --mpi=pmix serve.
 */
#include "job/launcher.h"

#include "base/clock.h"
#include "base/library.h"
#include "base/numbers.h"
#include "base/status.h"
#include "job/descriptors.h"
#include "job/job.h"
#include "observe/tasks.h"

#include <errno.h>
#include <pmix.h>
#include <semaphore.h>

/* clang-format off */
#define FUNCTIONS(X)                        \
    X(PMIx_Abort)                           \
    X(PMIx_Commit)                          \
    X(PMIx_Error_string)                    \
    X(PMIx_Fence)                           \
    X(PMIx_Fence_nb)                        \
    X(PMIx_Finalize)                        \
    X(PMIx_Get)                             \
    X(PMIx_Init)                            \
    X(PMIx_Initialized)                     \
    X(PMIx_Put)                             \
    X(PMIx_Register_event_handler)
/* clang-format on */

/* Written as the library is loaded. */
static struct {
    LIBRARY_POINTER(PMIx_Get_version)
    FUNCTIONS(LIBRARY_POINTER)
} imported;

enum { OLDEST_MAJOR = 3, OLDEST_MINOR = 2 };

/* PMIx aborts, or blames something else, when it runs out. */
enum { DESCRIPTORS_NEEDED = 16 };

/* The event of a lost connection has one number from PMIx 4 on, and another before. The library may
 * be of another version than these headers. */
static pmix_status_t lost_connection[] = {-61, -101};

typedef struct pmix_client {
    pmix_proc_t self; /* written while connecting */
    _Atomic int exchanges;
    sem_t fence_end;
    pmix_status_t fence_status; /* written before that is posted */
} pmix_client;

static upl_status check(const char *what, pmix_status_t status)
{
    if (status == PMIX_SUCCESS)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM, "the launcher's PMIx failed to %s: %s", what,
                       imported.PMIx_Error_string(status));
}

/* The caller frees the value, and any bytes or text that it points to. */
static upl_status get(const pmix_client *client, pmix_rank_t rank, const char *key,
                      pmix_data_type_t type, pmix_value_t **value)
{
    pmix_proc_t subject = client->self;
    subject.rank = rank;
    pmix_status_t status = imported.PMIx_Get(&subject, key, NULL, 0, value);
    if (status == PMIX_SUCCESS && (*value)->type == type)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "the launcher has no %s for rank %d (%s); is every rank an Upland program?",
                       key, (int)rank, imported.PMIx_Error_string(status));
}

/* Connecting */

static upl_status load(const library_import *imports)
{
    return library_load("libpmix.so.2", "PMIx (Debian's libpmix2)", imports);
}

/* The text is such as "3.1.5" or "OpenPMIx 4.2.2 (PMIx Standard: 4.2, ...)". */
static upl_status check_version(void)
{
    TRY(load((const library_import[]){LIBRARY_IMPORT(PMIx_Get_version){0}}));
    const char *text = imported.PMIx_Get_version();
    char *rest;
    long major = strtol(text + strcspn(text, "0123456789"), &rest, 10);
    long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    if (major > OLDEST_MAJOR || (major == OLDEST_MAJOR && minor >= OLDEST_MINOR))
        return UPL_OK;
    return status_fail(
        UPL_ERR_SYSTEM,
        "upl_init: this host's PMIx is version %.80s, and Upland needs %d.%d or later; "
        "put a newer libpmix.so.2 in LD_LIBRARY_PATH, or use srun --mpi=pmi2",
        text, OLDEST_MAJOR, OLDEST_MINOR);
}

static void on_lost_launcher(size_t handler, pmix_status_t event, const pmix_proc_t *source,
                             pmix_info_t *info, size_t info_count, pmix_info_t *results,
                             size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                             void *context)
{
    (void)handler, (void)event, (void)source, (void)info, (void)info_count, (void)results,
        (void)result_count;
    launcher_report_lost(&this_job.launcher); /* `context` is for `done` */
    if (done)
        done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

/* It runs on PMIx's thread, which lacks the mask if an MPI started it. */
static void on_registered(pmix_status_t status, size_t handler, void *context)
{
    (void)status, (void)handler, (void)context;
    task_mask_as_service();
}

/* Not every launcher says where other ranks are, but all list the caller's neighbours: "2,5,3". */
static upl_status find_lowest_neighbour(const pmix_client *client, uint64_t *rank)
{
    pmix_value_t *list;
    TRY(get(client, PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING, &list));
    *rank = client->self.rank;
    for (char *rest = list->data.string, *item; (item = strsep(&rest, ","));)
        *rank = smaller(*rank, strtoul(item, NULL, 10));
    free(list->data.string);
    free(list);
    return UPL_OK;
}

static upl_status connect_to_server(job_launcher *launcher, launcher_place *place)
{
    static const library_import imports[] = {FUNCTIONS(LIBRARY_IMPORT){0}};
    TRY(descriptors_require(DESCRIPTORS_NEEDED, "PMIx"));
    TRY(library_check_threads("PMIx"));
    TRY(check_version());
    TRY(load(imports));
    pmix_client *client = launcher->pmix = calloc(1, sizeof *client);
    if (!client)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory to connect to the launcher");
    pmix_status_t started = imported.PMIx_Init(&client->self, NULL, 0);
    if (started == PMIX_ERR_UNREACH)
        return status_fail(
            UPL_ERR_SYSTEM,
            "upl_init: the launcher's PMIx cannot be reached, or refuses this rank; a "
            "container must keep the user's id and the host's network");
    TRY(check("start", started));
    imported.PMIx_Register_event_handler(lost_connection, COUNT_OF(lost_connection), NULL, 0,
                                         on_lost_launcher, on_registered, NULL);
    pmix_value_t *size;
    TRY(get(client, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32, &size));
    place->rank = (int)client->self.rank;
    place->ranks = (int)size->data.uint32;
    free(size);
    return find_lowest_neighbour(client, &place->host);
}

/* Values */

/* Every fence has this. Without it, Slurm 22.05 lets some hosts through before others arrive. */
static const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                    .value = {.type = PMIX_BOOL, .data.flag = true}};

static upl_status barrier(job_launcher *launcher)
{
    (void)launcher;
    return check("gather the ranks", imported.PMIx_Fence(NULL, 0, &collect, 1));
}

static upl_status exchange(job_launcher *launcher, const char *key, const void *value, size_t bytes)
{
    pmix_value_t mine = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)(uintptr_t)value, bytes}};
    if (key) {
        TRY(check("take a value", imported.PMIx_Put(PMIX_GLOBAL, key, &mine)));
        TRY(check("publish a value", imported.PMIx_Commit()));
    }
    launcher->pmix->exchanges++;
    return barrier(launcher);
}

static upl_status look_up(job_launcher *launcher, int rank, const char *key, void **value,
                          size_t *bytes)
{
    pmix_value_t *found;
    TRY(get(launcher->pmix, (pmix_rank_t)rank, key, PMIX_BYTE_OBJECT, &found));
    *value = found->data.bo.bytes;
    *bytes = found->data.bo.size;
    free(found);
    return UPL_OK;
}

/* Ending */

static void disconnect(job_launcher *launcher)
{
    (void)launcher;
    imported.PMIx_Finalize(NULL, 0);
}

/* PMIx counts its users, and only the last one's call reaches the launcher. An MPI is another. */
static void disconnect_all(job_launcher *launcher)
{
    (void)launcher;
    while (imported.PMIx_Initialized() && imported.PMIx_Finalize(NULL, 0) == PMIX_SUCCESS) {}
}

/* The other launchers end the job with the status of the first rank to fail. */
static bool is_slurm(const pmix_client *client)
{
    return strncmp(client->self.nspace, "slurm.", strlen("slurm.")) == 0;
}

static void on_fence_end(pmix_status_t status, void *context)
{
    pmix_client *client = context;
    client->fence_status = status;
    sem_post(&client->fence_end);
}

/* Do not call it again after it has failed. */
static bool pass_fence(pmix_client *client, uint64_t deadline)
{
    sem_init(&client->fence_end, 0, 0);
    pmix_status_t begun = imported.PMIx_Fence_nb(NULL, 0, &collect, 1, on_fence_end, client);
    if (begun != PMIX_SUCCESS)
        return begun == PMIX_OPERATION_SUCCEEDED;
    const struct timespec end = clock_timespec(deadline);
    return TEMP_FAILURE_RETRY(sem_clockwait(&client->fence_end, CLOCK_MONOTONIC, &end)) == 0 &&
           client->fence_status == PMIX_SUCCESS;
}

/* A launcher lets the others go on after a status of 0. If they are joining, they must then come
 * far enough to miss this rank, and fail. */
static bool pass_joining_fences(pmix_client *client, uint64_t deadline)
{
    bool has_passed = pass_fence(client, deadline);
    while (has_passed && ++client->exchanges < LAUNCHER_JOINING_EXCHANGES)
        has_passed = pass_fence(client, deadline);
    return has_passed;
}

static bool end_barrier(job_launcher *launcher, int exit_status, launcher_ending how,
                        uint64_t deadline)
{
    pmix_client *client = launcher->pmix;
    if (how == ENDING_AT_START) /* a fence might pass for an exchange */
        return exit_status == 0 && (pass_joining_fences(client, deadline) || !is_slurm(client));
    return is_slurm(client) ? pass_fence(client, deadline) : exit_status == 0;
}

/* The others need only see a rank exit while connected. They may then kill the rest at once, so it
 * first waits a little for those to flush too. */
static void abort_job(job_launcher *launcher, int exit_status, launcher_ending how)
{
    if (is_slurm(launcher->pmix))
        imported.PMIx_Abort(exit_status, "", NULL, 0);
    else if (how != ENDING_AT_START)
        pass_fence(launcher->pmix,
                   clock_now() + (launcher->misses_a_rank ? NS_PER_SECOND / 5 : NS_PER_SECOND));
}

const launcher_interface pmix_interface = {.connect = connect_to_server,
                                           .exchange = exchange,
                                           .look_up = look_up,
                                           .barrier = barrier,
                                           .leave = disconnect,
                                           .disconnect = disconnect_all,
                                           .end_barrier = end_barrier,
                                           .abort = abort_job};
