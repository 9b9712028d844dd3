#include "shmem/team.h"

#include "shmem/address.h"
#include "shmem/collective.h"
#include "shmem/context.h"
#include "shmem/routine.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct team_list {
    pe_team world, host;
    pthread_mutex_t lock; /* guards the chain, and which of its records are vacant */
    pe_team *split;
} team_list;

/* Records */

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        upl_impl_fatal("%s: no memory for a team", upl_impl_call);
    return memory;
}

static void describe(pe_team *record, upl_team core)
{
    record->core = core;
    record->size = upl_team_size(core);
    record->my_pe = upl_team_rank(core);
    record->ranks = allocate((size_t)record->size, sizeof *record->ranks);
    for (int pe = 0; pe < record->size; pe++)
        record->ranks[pe] = upl_team_translate(core, pe, upl_team_world());
}

static shmem_team_t enrol(upl_team core, int num_contexts)
{
    if (upl_team_is_null(core))
        return SHMEM_TEAM_INVALID;
    team_list *teams = this_library.teams;
    pthread_mutex_lock(&teams->lock);
    pe_team **link = &teams->split;
    while (*link && !upl_team_is_null((*link)->core))
        link = &(*link)->next;
    pe_team *record = *link ? *link : (*link = allocate(1, sizeof **link));
    describe(record, core);
    record->num_contexts = num_contexts;
    pthread_mutex_unlock(&teams->lock);
    return record;
}

static void destroy(pe_team *record)
{
    upl_team_free(record->core);
    free(record->ranks);
    record->ranks = NULL;
    pthread_mutex_lock(&this_library.teams->lock);
    record->core = (upl_team){0};
    pthread_mutex_unlock(&this_library.teams->lock);
}

const pe_team *team_of(const char *call, shmem_team_t team)
{
    library_require();
    if (team == SHMEM_TEAM_WORLD)
        return &this_library.teams->world;
    if (team == SHMEM_TEAM_SHARED)
        return &this_library.teams->host;
    if (team == SHMEM_TEAM_INVALID)
        upl_impl_fatal("%s: the team is SHMEM_TEAM_INVALID; only a team's members call", call);
    if (upl_team_is_null(team->core))
        upl_impl_fatal("%s: the team was destroyed", call);
    return team;
}

void teams_start(void)
{
    team_list *teams = this_library.teams = allocate(1, sizeof *teams);
    pthread_mutex_init(&teams->lock, NULL);
    describe(&teams->world, upl_team_world());
    describe(&teams->host, upl_team_host());
}

/* Freeing a team is a barrier, and threads may have made teams in another order on each PE. A
 * upl_team is the same on all its members, so its value gives an order that all can follow. */
static pe_team *next_to_free(const team_list *teams)
{
    pe_team *least = NULL;
    for (pe_team *each = teams->split; each; each = each->next) {
        if (!upl_team_is_null(each->core) &&
            (!least || each->core.upl_impl_id < least->core.upl_impl_id))
            least = each;
    }
    return least;
}

void teams_finish(void)
{
    team_list *teams = this_library.teams;
    for (pe_team *live; (live = next_to_free(teams));)
        destroy(live);
    for (pe_team *vacant; (vacant = teams->split); free(vacant))
        teams->split = vacant->next;
    free(teams->world.ranks);
    free(teams->host.ranks);
    pthread_mutex_destroy(&teams->lock);
    free(teams);
    this_library.teams = NULL;
}

/* Queries */

int pshmem_team_my_pe(shmem_team_t team)
{
    UPL_IMPL_FACE("shmem_team_my_pe");
    return team == SHMEM_TEAM_INVALID ? -1 : team_of(upl_impl_call, team)->my_pe;
}
WEAK_ALIAS(shmem_team_my_pe);

int pshmem_team_n_pes(shmem_team_t team)
{
    UPL_IMPL_FACE("shmem_team_n_pes");
    return team == SHMEM_TEAM_INVALID ? -1 : team_of(upl_impl_call, team)->size;
}
WEAK_ALIAS(shmem_team_n_pes);

static bool has_num_contexts(const shmem_team_config_t *config, long mask)
{
    if (mask != 0 && !config)
        upl_impl_fatal("%s: the configuration is NULL, but its mask is %ld", upl_impl_call, mask);
    return mask & SHMEM_TEAM_NUM_CONTEXTS;
}

int pshmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config)
{
    UPL_IMPL_FACE("shmem_team_get_config");
    if (team == SHMEM_TEAM_INVALID)
        return -1;
    const pe_team *of = team_of(upl_impl_call, team);
    if (has_num_contexts(config, config_mask))
        config->num_contexts = of->num_contexts;
    return 0;
}
WEAK_ALIAS(shmem_team_get_config);

/* -1 if there is no such team or PE. */
static int rank_of(shmem_team_t team, int pe)
{
    const pe_team *of = team == SHMEM_TEAM_INVALID ? NULL : team_of(upl_impl_call, team);
    return of && pe >= 0 && pe < of->size ? of->ranks[pe] : -1;
}

int pshmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team)
{
    UPL_IMPL_FACE("shmem_team_translate_pe");
    const int rank = rank_of(src_team, src_pe);
    if (rank < 0 || dest_team == SHMEM_TEAM_INVALID)
        return -1;
    return upl_team_translate(upl_team_world(), rank, team_of(upl_impl_call, dest_team)->core);
}
WEAK_ALIAS(shmem_team_translate_pe);

void *pshmem_team_ptr(shmem_team_t team, const void *dest, int pe)
{
    UPL_IMPL_FACE("shmem_team_ptr");
    const int rank = rank_of(team, pe);
    return rank < 0 ? NULL : address_on_pe(dest, rank);
}
WEAK_ALIAS(shmem_team_ptr);

/* Splitting */

static int num_contexts_in(const shmem_team_config_t *config, long mask)
{
    return has_num_contexts(config, mask) ? config->num_contexts : 0;
}

static bool is_triplet_in(const pe_team *parent, int start, int stride, int size)
{
    const int64_t last = start + (int64_t)stride * ((int64_t)size - 1);
    return size > 0 && (stride != 0 || size == 1) && start >= 0 && start < parent->size &&
           last >= 0 && last < parent->size;
}

int pshmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
                              const shmem_team_config_t *config, long config_mask,
                              shmem_team_t *new_team)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_team_split_strided", 0);
    *new_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID)
        return -1;
    const pe_team *parent = team_of(upl_impl_call, parent_team);
    const int num_contexts = num_contexts_in(config, config_mask);
    collective_require_same(parent->core, (const char *[]){"start", "stride", "size"},
                            (int64_t[]){start, stride, size}, 3);
    if (!is_triplet_in(parent, start, stride, size))
        return -1;
    const int pe = size == 1 ? 0 : (parent->my_pe - start) / stride;
    const bool is_member = pe >= 0 && pe < size && start + pe * stride == parent->my_pe;
    upl_team made;
    if (upl_team_split(parent->core, is_member ? 0 : UPL_NO_COLOUR, pe, &made) != UPL_OK)
        return -1;
    *new_team = enrol(made, num_contexts);
    return 0;
}
WEAK_ALIAS(shmem_team_split_strided);

int pshmem_team_split_2d(shmem_team_t parent_team, int xrange,
                         const shmem_team_config_t *xaxis_config, long xaxis_mask,
                         shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                         long yaxis_mask, shmem_team_t *yaxis_team)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_team_split_2d", 0);
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID)
        return -1;
    const pe_team *parent = team_of(upl_impl_call, parent_team);
    const int row_contexts = num_contexts_in(xaxis_config, xaxis_mask);
    const int column_contexts = num_contexts_in(yaxis_config, yaxis_mask);
    collective_require_same(parent->core, (const char *[]){"xrange"}, (int64_t[]){xrange}, 1);
    if (xrange < 1)
        return -1;
    const int x = parent->my_pe % xrange, y = parent->my_pe / xrange;
    upl_team row, column;
    if (upl_team_split(parent->core, y, x, &row) != UPL_OK)
        return -1;
    if (upl_team_split(parent->core, x, y, &column) != UPL_OK) {
        upl_team_free(row);
        return -1;
    }
    *xaxis_team = enrol(row, row_contexts);
    *yaxis_team = enrol(column, column_contexts);
    return 0;
}
WEAK_ALIAS(shmem_team_split_2d);

void pshmem_team_destroy(shmem_team_t team)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_team_destroy", 0);
    if (team == SHMEM_TEAM_INVALID)
        return;
    if (team_of(upl_impl_call, team) != team)
        upl_impl_fatal("shmem_team_destroy: %s cannot be destroyed",
                       team == SHMEM_TEAM_WORLD ? "SHMEM_TEAM_WORLD" : "SHMEM_TEAM_SHARED");
    contexts_destroy_of(team);
    destroy(team);
}
WEAK_ALIAS(shmem_team_destroy);
