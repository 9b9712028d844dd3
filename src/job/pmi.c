/* The launcher's interface over PMI-1, which MPICH's mpiexec and srun --mpi=pmi2 serve.
 *
 * The server keeps text under keys, and shows what was put before a barrier to all after it. In
 * exchange E, rank R puts "<bytes>:<the value in hexadecimal>", in pieces under the keys
 * upland-E-R-0, upland-E-R-1 and so on. Every rank then fetches every value, which leaves the
 * connection to any MPI from the end of start-up.
 *
 * A rank that is ending puts "ended:<status>" in its next exchange. So one that waits there for it
 * learns of the end, and takes part in no further barrier. */
#include "job/launcher.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/wait.h"
#include "job/digest.h"
#include "job/environment.h"
#include "job/pmi_link.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KEY "kvsname=%s key=upland-%d-%d-%zu"
#define ENDED "ended:"

enum {
    LONGEST_STORE = 256,
    SHORTEST_PIECE = 16, /* so that the first has the whole length */
    LONGEST_PIECE = PMI_LINE - LONGEST_STORE - 128,
    LONGEST_VALUE = 1 << 20,
    FAREWELL_NS = 500 * 1000 * 1000,
    NAP_NS = 1000 * 1000
};

typedef struct value {
    size_t size;
    unsigned char *bytes;
} value;

/* What an exchange has gathered. */
typedef struct table {
    const struct table *earlier;
    const char *key;
    value of_rank[];
} table;

/* Written while connecting. */
static launcher_place self;
static pid_t owner;
static char store[LONGEST_STORE + 1];
static size_t piece_length;

static const table *_Atomic tables;
static int exchanges; /* under the link's lock */
static bool all_know; /* that the job is ending; likewise */
static atomic_bool has_left;

/* Connecting */

/* Ranks that agree on this can reach one another's Unix sockets. */
static uint64_t identify_host(void)
{
    char boot[64] = "";
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, boot, sizeof boot);
    if (file >= 0)
        close(file);
    struct stat network = {0};
    struct utsname names = {0};
    stat("/proc/thread-self/ns/net", &network);
    uname(&names);
    uint64_t digest = digest_add(DIGEST_EMPTY, boot, length < 0 ? 0 : (size_t)length);
    digest = digest_add(digest, &network.st_ino, sizeof network.st_ino);
    return digest_add(digest, names.nodename, strlen(names.nodename));
}

static upl_status learn_store(void)
{
    pmi_reply reply;
    TRY(pmi_link_call("my_kvsname", &reply, WAIT_FOREVER, "cmd=get_my_kvsname"));
    const char *name = pmi_field(&reply, "kvsname");
    size_t length = name ? strcspn(name, " ") : 0;
    if (length == 0 || length > LONGEST_STORE)
        return status_fail(UPL_ERR_SYSTEM, "the launcher's PMI names no store: \"%.100s\"",
                           reply.line);
    memcpy(store, name, length);
    return UPL_OK;
}

static upl_status connect_to_server(launcher_place *place)
{
    pmi_reply maxes;
    TRY(pmi_link_open(&maxes));
    self = (launcher_place){environment_number("PMI_RANK"), environment_number("PMI_SIZE"),
                            identify_host()};
    if (self.rank < 0 || self.rank >= self.ranks)
        return status_fail(UPL_ERR_STATE, "upl_init: PMI_RANK and PMI_SIZE name no rank of a job");
    const char *longest = pmi_field(&maxes, "vallen_max"); /* with its terminator */
    if (!longest || strtol(longest, NULL, 10) <= SHORTEST_PIECE)
        return status_fail(UPL_ERR_SYSTEM, "the launcher's PMI has no room for values: \"%.100s\"",
                           maxes.line);
    piece_length = smaller(strtoul(longest, NULL, 10) - 1, LONGEST_PIECE);

    pmi_link_acquire(WAIT_FOREVER);
    upl_status status = learn_store();
    pmi_link_release();
    owner = status == UPL_OK ? getpid() : 0;
    *place = self;
    return status;
}

/* Values */

static upl_status pass_barrier(uint64_t deadline)
{
    return pmi_link_call("barrier_out", &(pmi_reply){0}, deadline, "cmd=barrier_in");
}

static upl_status publish(const char *text, uint64_t deadline)
{
    exchanges++;
    for (size_t piece = 0; piece * piece_length < strlen(text); piece++)
        TRY(pmi_link_call("put_result", &(pmi_reply){0}, deadline, "cmd=put " KEY " value=%.*s",
                          store, exchanges, self.rank, piece, (int)piece_length,
                          text + piece * piece_length));
    return pass_barrier(deadline);
}

static upl_status publish_bytes(const unsigned char *bytes, size_t size)
{
    char *text = malloc(SHORTEST_PIECE + 2 * size), *end = text;
    if (!text)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a value for the launcher");
    end += sprintf(end, "%zu:", size);
    for (size_t i = 0; i < size; i++)
        end += sprintf(end, "%02x", bytes[i]);
    upl_status status = publish(text, WAIT_FOREVER);
    free(text);
    return status;
}

static upl_status fetch_piece(int rank, size_t piece, pmi_reply *reply, const char **text)
{
    upl_status status = pmi_link_call("get_result", reply, WAIT_FOREVER, "cmd=get " KEY, store,
                                      exchanges, rank, piece);
    const char *found = status == UPL_OK ? pmi_field(reply, "value") : NULL;
    *text = found ? found : "";
    if (**text && **text != ' ')
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "the launcher has no value from rank %d; is every rank an Upland program, "
                       "and do all call upl_init and MPI_Init in the same order?",
                       rank);
}

static _Noreturn void follow_end(int exit_status)
{
    all_know = true;
    pmi_link_release();
    launcher_end(exit_status, ENDING_AS_TOLD);
}

static upl_status fail_as_garbled(int rank)
{
    return status_fail(UPL_ERR_SYSTEM, "the launcher's PMI has garbled rank %d's value", rank);
}

static upl_status fetch(int rank, value *found)
{
    static const char digits[] = "0123456789abcdef";
    pmi_reply reply;
    const char *text;
    char *colon;
    size_t pieces = 0;
    TRY(fetch_piece(rank, pieces++, &reply, &text));
    if (strncmp(text, ENDED, strlen(ENDED)) == 0)
        follow_end((int)strtol(text + strlen(ENDED), NULL, 10));
    found->size = strtoul(text, &colon, 10);
    if (*colon != ':' || found->size > LONGEST_VALUE)
        return fail_as_garbled(rank);
    if (!(found->bytes = calloc(found->size + 1, 1)))
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for the ranks' values");
    text = colon + 1;
    for (size_t i = 0; i < 2 * found->size; i++) {
        if (!*text || *text == ' ')
            TRY(fetch_piece(rank, pieces++, &reply, &text));
        const char *digit = strchr(digits, *text++);
        if (!digit)
            return fail_as_garbled(rank);
        found->bytes[i / 2] = (unsigned char)(found->bytes[i / 2] << 4 | (digit - digits));
    }
    return UPL_OK;
}

static upl_status exchange(const char *key, const void *mine, size_t bytes)
{
    table *all = calloc(1, sizeof *all + (size_t)self.ranks * sizeof *all->of_rank);
    if (!all)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for the ranks' values");
    all->earlier = tables;
    all->key = key;
    tables = all;
    pmi_link_acquire(WAIT_FOREVER);
    upl_status status = publish_bytes(mine, bytes);
    for (int rank = 0; status == UPL_OK && rank < self.ranks; rank++)
        status = fetch(rank, &all->of_rank[rank]);
    pmi_link_release();
    return status;
}

static upl_status look_up(int rank, const char *key, void **copy, size_t *bytes)
{
    const table *all = tables;
    while (strcmp(all->key, key) != 0)
        all = all->earlier;
    const value *found = &all->of_rank[rank];
    if (!(*copy = malloc(found->size + 1)))
        return status_fail(UPL_ERR_MEMORY, "no memory for rank %d's %s", rank, key);
    memcpy(*copy, found->bytes, found->size);
    *bytes = found->size;
    return UPL_OK;
}

static upl_status barrier(void)
{
    pmi_link_acquire(WAIT_FOREVER);
    upl_status status = pass_barrier(WAIT_FOREVER);
    pmi_link_release();
    return status;
}

/* Ending */

static void leave(void)
{
    has_left = true;
}

static void disconnect(void)
{
    uint64_t deadline = clock_now() + FAREWELL_NS;
    if (pmi_link_acquire(deadline)) {
        pmi_link_finalize(deadline);
        pmi_link_release();
    }
}

static bool meet(int exit_status, launcher_ending how, uint64_t deadline)
{
    (void)how;
    if (!pmi_link_acquire(deadline))
        return false;
    char text[SHORTEST_PIECE];
    snprintf(text, sizeof text, ENDED "%d", (uint8_t)exit_status);
    bool has_met = all_know = all_know || publish(text, deadline) == UPL_OK;
    pmi_link_release();
    return has_met;
}

/* Hydra drops the output that it has not read when it is told to abort. */
static void await_reader(int stream, uint64_t deadline)
{
    struct stat facts;
    bool is_pipe = fstat(stream, &facts) == 0 && S_ISFIFO(facts.st_mode);
    for (int unread;
         is_pipe && ioctl(stream, FIONREAD, &unread) == 0 && unread > 0 && clock_now() < deadline;)
        wait_nap(NAP_NS);
}

/* Slurm takes no status with an abort, and reports the signal by which it kills the ranks. So there
 * only the cause aborts, after the others have had time to exit. It needs no lock: it reads no
 * reply, and another thread may hold that for ever. */
static void abort_job(int exit_status, launcher_ending how)
{
    const char *slurm_step = getenv("PMI_JOBID");
    if (how == ENDING_AS_TOLD && slurm_step && strcmp(slurm_step, store) == 0)
        return;
    uint64_t deadline = clock_now() + FAREWELL_NS;
    await_reader(STDOUT_FILENO, deadline);
    await_reader(STDERR_FILENO, deadline);
    (void)pmi_link_call(NULL, NULL, deadline, "cmd=abort exitcode=%d", exit_status);
}

/* This follows the exit handlers, in which an MPI may finish. A rank that has not left is one whose
 * upl_init failed, and others may be waiting for it. */
__attribute__((destructor)) static void close_at_exit(void)
{
    if (getpid() != owner)
        return;
    DEFER_CANCELLATION();
    if (has_left || meet(1, ENDING_AT_START, clock_now() + NS_PER_SECOND))
        disconnect();
    else
        abort_job(1, ENDING_AT_START);
}

const launcher_interface pmi_interface = {.connect = connect_to_server,
                                          .exchange = exchange,
                                          .look_up = look_up,
                                          .barrier = barrier,
                                          .leave = leave,
                                          .disconnect = disconnect,
                                          .meet = meet,
                                          .abort = abort_job};
