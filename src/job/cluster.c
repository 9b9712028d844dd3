#include "job/cluster.h"

#include "base/status.h"
#include "base/wait.h"
#include "job/lifeline.h"
#include "job/map.h"
#include "job/pmix.h"
#include "job/segment.h"

#include <upland/impl/window.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The process that has the launcher's rank. Its children inherit the launcher's variables. */
#define MEMBER_VARIABLE "UPLAND_MEMBER"
#define CARD_KEY "upland.card"

/* Ranks often meet the same fault together. Other hosts wait this long for the first to report it.
 */
enum { DEFERENCE_NS = 150 * 1000 * 1000 };

/* What a rank tells the others. `protocol` comes first in every version. */
typedef struct card {
    uint32_t protocol;
    int32_t leader;
    int32_t process;
    int32_t segment; /* a leader's descriptor */
} card;

static int neighbour; /* the next rank on this host */
static const cluster_farewells *_Atomic farewells;

/* Joining */

bool cluster_is_present(void)
{
    const char *member = getenv(MEMBER_VARIABLE);
    return getenv("PMIX_RANK") && (!member || strtol(member, NULL, 10) == getpid());
}

int cluster_rank(void)
{
    const char *text = getenv("PMIX_RANK");
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static upl_status read_card(int rank, card *theirs)
{
    void *bytes;
    size_t size;
    TRY(pmix_look_up(rank, CARD_KEY, &bytes, &size));
    *theirs = (card){0};
    memcpy(theirs, bytes, smaller(size, sizeof *theirs));
    free(bytes);
    if (theirs->protocol == cluster_protocol)
        return UPL_OK;
    return status_fail(UPL_ERR_MISMATCH,
                       "upl_init: this rank's Upland has protocol version %" PRIu32
                       ", but rank %d's has %" PRIu32 "; install the same release on every host",
                       cluster_protocol, rank, theirs->protocol);
}

static upl_status learn_hosts(const job_place *place)
{
    if ((uint32_t)place->ranks > UPL_IMPL_WINDOW_RANKS)
        return status_fail(UPL_ERR_LIMIT, "upl_init: the job has %d ranks; the limit is %" PRIu32,
                           place->ranks, UPL_IMPL_WINDOW_RANKS);
    int *leader_of = calloc((size_t)place->ranks, sizeof *leader_of);
    if (!leader_of)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a map of the ranks");
    upl_status status = UPL_OK;
    for (int rank = 0; status == UPL_OK && rank < place->ranks; rank++) {
        card theirs = {0};
        status = read_card(rank, &theirs);
        leader_of[rank] = theirs.leader;
    }
    if (status == UPL_OK)
        status = map_build(leader_of, place->ranks, place->rank);
    free(leader_of);
    return status;
}

/* The kernel lets only the leader's own user open this. */
static upl_status open_leaders_segment(int *segment)
{
    card leader;
    TRY(read_card(map_rank_at(0), &leader));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", leader.process, leader.segment);
    *segment = open(path, O_RDWR | O_CLOEXEC);
    if (*segment >= 0 && fcntl(*segment, F_GET_SEALS) >= 0)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "upl_init: cannot share rank %d's memory, %s: %s; a host's ranks must "
                       "have the same user and see the same /proc",
                       map_rank_at(0), path, strerror(errno));
}

upl_status cluster_join(job_place *place)
{
    char process[16];
    snprintf(process, sizeof process, "%d", getpid());
    if (setenv(MEMBER_VARIABLE, process, 1) != 0)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory to set " MEMBER_VARIABLE);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a killed mpirun leaves its own host's ranks alive */
    TRY(pmix_connect(&place->rank, &place->ranks));
    int leader;
    TRY(pmix_leader(&leader));
    place->segment = -1;
    if (leader == place->rank)
        TRY(segment_create(&place->segment));
    const card mine = {cluster_protocol, leader, getpid(), place->segment};
    TRY(pmix_exchange(CARD_KEY, &mine, sizeof mine));
    TRY(learn_hosts(place));

    int seat = map_seat_of((uint32_t)place->rank);
    neighbour = map_rank_at((seat + 1) % map.residents);
    if (seat != 0)
        TRY(open_leaders_segment(&place->segment));
    wait_set_crowded(map.residents > sysconf(_SC_NPROCESSORS_ONLN));
    return UPL_OK;
}

/* Ending */

/* The segment's word is 0, or the exit status with this bit. */
enum { ENDED = 1 << 8 };

/* Returns whether this rank is its host's first to end. If not, adopts the first's status. */
static bool end_host(int *exit_status)
{
    uint32_t seen = 0;
    _Atomic uint32_t *word = segment_ending();
    if (!word || atomic_compare_exchange_strong(word, &seen, ENDED | (uint8_t)*exit_status))
        return true;
    *exit_status = (uint8_t)seen;
    return false;
}

static _Noreturn void pass_on(int exit_status)
{
    const cluster_farewells *network = farewells;
    if (network)
        network->bid(exit_status);
    /* The launcher takes a status of 0 for a failure unless the rank has disconnected. */
    static pthread_once_t disconnection = PTHREAD_ONCE_INIT;
    if (exit_status == 0)
        pthread_once(&disconnection, pmix_disconnect);
    status_flush_and_exit(exit_status);
}

bool cluster_report_end(int exit_status, const char *message)
{
    if (!job_is_member())
        return false;
    const cluster_farewells *network = farewells;
    if (map.host != 0 && network)
        network->await(DEFERENCE_NS);
    if (end_host(&exit_status))
        status_print(message);
    pass_on(exit_status);
}

void cluster_end_quietly(int exit_status)
{
    end_host(&exit_status);
    pass_on(exit_status);
}

void cluster_set_farewells(const cluster_farewells *given)
{
    farewells = given;
}

static void on_neighbours_end(void)
{
    if (*segment_ending() != 0)
        cluster_end_quietly(1);
    /* The launcher knows the signal, and should see that rank's end first. */
    wait_nap(DEFERENCE_NS);
    fatal("rank %d ended without passing the final barrier", neighbour);
}

upl_status cluster_watch_host(void)
{
    if (map.residents == 1)
        return UPL_OK;
    card next;
    TRY(read_card(neighbour, &next));
    int process = (int)syscall(SYS_pidfd_open, next.process, 0);
    return process < 0 ? UPL_OK /* the launcher will end the job, later */
                       : lifeline_watch(process, on_neighbours_end);
}

void cluster_leave(void)
{
    lifeline_stop_watching();
    upl_check(pmix_exchange("upland.leaving", "", 1));
    pmix_disconnect();
}
