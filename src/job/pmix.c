#include "job/pmix.h"

#include "base/library.h"
#include "base/status.h"

#include <pmix.h>

/* clang-format off */
#define FUNCTIONS(X)                        \
    X(PMIx_Commit)                          \
    X(PMIx_Error_string)                    \
    X(PMIx_Fence)                           \
    X(PMIx_Finalize)                        \
    X(PMIx_Get)                             \
    X(PMIx_Init)                            \
    X(PMIx_Put)                             \
    X(PMIx_Register_event_handler)
/* clang-format on */

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} imported;

static pmix_proc_t self;

static upl_status check(const char *what, pmix_status_t status)
{
    if (status == PMIX_SUCCESS)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM, "the launcher's PMIx failed to %s: %s", what,
                       imported.PMIx_Error_string(status));
}

/* The caller frees the value, and any bytes or text that it points to. */
static upl_status get(pmix_rank_t rank, const char *key, pmix_data_type_t type,
                      pmix_value_t **value)
{
    pmix_proc_t subject = self;
    subject.rank = rank;
    pmix_status_t status = imported.PMIx_Get(&subject, key, NULL, 0, value);
    if (status == PMIX_SUCCESS && (*value)->type == type)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "the launcher has no %s for rank %d (%s); is every rank an Upland program?",
                       key, (int)rank, imported.PMIx_Error_string(status));
}

static void on_lost_launcher(size_t handler, pmix_status_t event, const pmix_proc_t *source,
                             pmix_info_t *info, size_t info_count, pmix_info_t *results,
                             size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                             void *context)
{
    (void)handler, (void)event, (void)source, (void)info, (void)info_count, (void)results,
        (void)result_count, (void)done, (void)context;
    status_flush_and_exit(1);
}

upl_status pmix_connect(int *rank, int *ranks)
{
    static const library_import imports[] = {FUNCTIONS(LIBRARY_IMPORT){0}};
    TRY(library_load("libpmix.so.2", "PMIx (Debian's libpmix2)", imports));
    TRY(check("start", imported.PMIx_Init(&self, NULL, 0)));
    pmix_status_t lost = PMIX_ERR_LOST_CONNECTION;
    imported.PMIx_Register_event_handler(&lost, 1, NULL, 0, on_lost_launcher, NULL, NULL);
    pmix_value_t *size;
    TRY(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32, &size));
    *rank = (int)self.rank;
    *ranks = (int)size->data.uint32;
    free(size);
    return UPL_OK;
}

void pmix_disconnect(void)
{
    imported.PMIx_Finalize(NULL, 0);
}

/* Not every launcher says where other ranks are, but all list the caller's neighbours: "2,5,3". */
upl_status pmix_leader(int *rank)
{
    pmix_value_t *list;
    TRY(get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING, &list));
    long lowest = self.rank;
    for (char *rest = list->data.string, *item; (item = strsep(&rest, ","));) {
        long each = strtol(item, NULL, 10);
        lowest = each < lowest ? each : lowest;
    }
    free(list->data.string);
    free(list);
    *rank = (int)lowest;
    return UPL_OK;
}

upl_status pmix_exchange(const char *key, const void *value, size_t bytes)
{
    pmix_value_t mine = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)(uintptr_t)value, bytes}};
    TRY(check("take a value", imported.PMIx_Put(PMIX_GLOBAL, key, &mine)));
    TRY(check("publish a value", imported.PMIx_Commit()));
    const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                 .value = {.type = PMIX_BOOL, .data.flag = true}};
    return check("gather the ranks", imported.PMIx_Fence(NULL, 0, &collect, 1));
}

upl_status pmix_look_up(int rank, const char *key, void **value, size_t *bytes)
{
    pmix_value_t *found;
    TRY(get((pmix_rank_t)rank, key, PMIX_BYTE_OBJECT, &found));
    *value = found->data.bo.bytes;
    *bytes = found->data.bo.size;
    free(found);
    return UPL_OK;
}
