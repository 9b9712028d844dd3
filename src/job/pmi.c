/* The launcher's interface over PMI-1, which MPICH's mpiexec and srun --mpi=pmi2 serve.
 *
 * The server keeps text under keys, and shows what was put before a barrier to all after it. In
 * exchange E, rank R puts "<bytes>:<the value in hexadecimal>", in pieces under the keys
 * upland-E-R-0, upland-E-R-1 and so on. Nothing is fetched after start-up, which leaves the
 * connection to any MPI.
 *
 * A rank that ends the job during start-up puts its status under upland-E-ended, in its next
 * exchange. Those that were waiting there for it learn of the end from that key. All then pass one
 * more barrier, so that none exits before the rest are ready to. */
#include "job/launcher.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/destructor.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/wait.h"
#include "job/digest.h"
#include "job/job.h"
#include "job/pmi_link.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KEY "kvsname=%s key=upland-%d-%d-%zu"
#define END_KEY "kvsname=%s key=upland-%d-ended"

enum {
    LONGEST_STORE = 256,
    SHORTEST_PIECE = 16, /* so that the first has the whole length */
    LONGEST_PIECE = PMI_LINE - LONGEST_STORE - 128,
    LONGEST_VALUE = 1 << 20,
    LEAVING_NS = 500 * 1000 * 1000,
    NAP_NS = 1000 * 1000
};

typedef struct pmi_client {
    pmi_link link;

    /* Written while connecting. */
    launcher_place self;
    pid_t owner; /* the process, once it is connected */
    char store[LONGEST_STORE + 1];
    size_t piece_length;

    /* Under the link's lock. */
    int exchanges;
    bool all_know; /* that the job is ending */

    atomic_bool has_left;
} pmi_client;

/* Connecting */

/* Those that share a name but not a machine do not meet (rendezvous.h). */
static uint64_t identify_host(void)
{
    struct utsname names = {0};
    uname(&names);
    return digest_add(DIGEST_EMPTY, names.nodename, strlen(names.nodename));
}

static upl_status learn_store(pmi_client *client)
{
    pmi_reply reply;
    TRY(pmi_link_call(&client->link, "my_kvsname", &reply, WAIT_FOREVER, "cmd=get_my_kvsname"));
    const char *name = pmi_field(&reply, "kvsname");
    size_t length = name ? strcspn(name, " ") : 0;
    if (length == 0 || length > LONGEST_STORE)
        return status_fail(UPL_ERR_SYSTEM, "the launcher's PMI names no store: \"%.100s\"",
                           reply.line);
    memcpy(client->store, name, length);
    return UPL_OK;
}

static upl_status connect_to_server(job_launcher *launcher, launcher_place *place)
{
    pmi_client *client = launcher->pmi = calloc(1, sizeof *client);
    if (!client)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory to connect to the launcher");
    pmi_reply maxes;
    TRY(pmi_link_open(&client->link, launcher, &maxes));
    client->self = (launcher_place){environment_number("PMI_RANK"), environment_number("PMI_SIZE"),
                                    identify_host()};
    if (client->self.rank < 0 || client->self.rank >= client->self.ranks)
        return status_fail(UPL_ERR_STATE, "upl_init: PMI_RANK and PMI_SIZE name no rank of a job");
    const char *longest = pmi_field(&maxes, "vallen_max"); /* with its terminator */
    if (!longest || strtol(longest, NULL, 10) <= SHORTEST_PIECE)
        return status_fail(UPL_ERR_SYSTEM, "the launcher's PMI has no room for values: \"%.100s\"",
                           maxes.line);
    client->piece_length = smaller(strtoul(longest, NULL, 10) - 1, LONGEST_PIECE);

    pmi_link_acquire(&client->link, WAIT_FOREVER);
    upl_status status = learn_store(client);
    pmi_link_release(&client->link);
    client->owner = status == UPL_OK ? getpid() : 0;
    *place = client->self;
    return status;
}

/* Values */

static upl_status pass_barrier(pmi_client *client, uint64_t deadline)
{
    return pmi_link_call(&client->link, "barrier_out", &(pmi_reply){0}, deadline, "cmd=barrier_in");
}

static upl_status put_pieces(pmi_client *client, const char *text)
{
    for (size_t piece = 0; piece * client->piece_length < strlen(text); piece++)
        TRY(pmi_link_call(&client->link, "put_result", &(pmi_reply){0}, WAIT_FOREVER,
                          "cmd=put " KEY " value=%.*s", client->store, client->exchanges,
                          client->self.rank, piece, (int)client->piece_length,
                          text + piece * client->piece_length));
    return UPL_OK;
}

static upl_status publish(pmi_client *client, const unsigned char *bytes, size_t size)
{
    char *text = malloc(SHORTEST_PIECE + 2 * size), *end = text;
    if (!text)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a value for the launcher");
    end += sprintf(end, "%zu:", size);
    for (size_t i = 0; i < size; i++)
        end += sprintf(end, "%02x", bytes[i]);
    upl_status status = put_pieces(client, text);
    free(text);
    return status;
}

static upl_status fetch_piece(pmi_client *client, int rank, size_t piece, pmi_reply *reply,
                              const char **text)
{
    upl_status status =
        pmi_link_call(&client->link, "get_result", reply, WAIT_FOREVER, "cmd=get " KEY,
                      client->store, client->exchanges, rank, piece);
    const char *found = status == UPL_OK ? pmi_field(reply, "value") : NULL;
    *text = found ? found : "";
    if (**text && **text != ' ')
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "the launcher has no value from rank %d; is every rank an Upland program, "
                       "and do all call upl_init and MPI_Init in the same order?",
                       rank);
}

static upl_status fail_as_garbled(int rank)
{
    return status_fail(UPL_ERR_SYSTEM, "the launcher's PMI has garbled rank %d's value", rank);
}

/* The caller frees `*value`, even after a failure. */
static upl_status fetch(pmi_client *client, int rank, unsigned char **value, size_t *size)
{
    static const char digits[] = "0123456789abcdef";
    pmi_reply reply;
    const char *text;
    char *colon;
    size_t pieces = 0;
    TRY(fetch_piece(client, rank, pieces++, &reply, &text));
    *size = strtoul(text, &colon, 10);
    if (*colon != ':' || *size > LONGEST_VALUE)
        return fail_as_garbled(rank);
    unsigned char *bytes = *value = calloc(*size + 1, 1);
    if (!bytes)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for rank %d's value", rank);
    text = colon + 1;
    for (size_t i = 0; i < 2 * *size; i++) {
        if (!*text || *text == ' ')
            TRY(fetch_piece(client, rank, pieces++, &reply, &text));
        const char *digit = strchr(digits, *text++);
        if (!digit)
            return fail_as_garbled(rank);
        bytes[i / 2] = (unsigned char)(bytes[i / 2] << 4 | (digit - digits));
    }
    return UPL_OK;
}

static upl_status exchange(job_launcher *launcher, const char *key, const void *mine, size_t bytes)
{
    pmi_client *client = launcher->pmi;
    pmi_link_acquire(&client->link, WAIT_FOREVER);
    client->exchanges++;
    upl_status status = key ? publish(client, mine, bytes) : UPL_OK;
    if (status == UPL_OK)
        status = pass_barrier(client, WAIT_FOREVER);
    else
        client->exchanges--;
    pmi_link_release(&client->link);
    return status;
}

static upl_status look_up(job_launcher *launcher, int rank, const char *key, void **value,
                          size_t *bytes)
{
    (void)key;
    pmi_client *client = launcher->pmi;
    unsigned char *found = NULL;
    pmi_link_acquire(&client->link, WAIT_FOREVER);
    upl_status status = fetch(client, rank, &found, bytes);
    pmi_link_release(&client->link);
    if (status == UPL_OK)
        *value = found;
    else
        free(found);
    return status;
}

/* Returns the status with which the latest exchange was ended, or -1. */
static int fetch_end(pmi_client *client, uint64_t deadline)
{
    pmi_reply reply;
    if (client->exchanges == 0 ||
        pmi_link_call(&client->link, "get_result", &reply, deadline, "cmd=get " END_KEY,
                      client->store, client->exchanges) != UPL_OK)
        return -1;
    const char *text = pmi_field(&reply, "value");
    return text && isdigit((unsigned char)*text) ? (uint8_t)strtol(text, NULL, 10) : -1;
}

/* A missing key is no failure of the caller's, whose message may be of another. */
static bool finds_end(job_launcher *launcher, int *exit_status)
{
    pmi_client *client = launcher->pmi;
    char message[STATUS_MESSAGE_SIZE];
    memcpy(message, status_message(), sizeof message);
    pmi_link_acquire(&client->link, WAIT_FOREVER);
    *exit_status = fetch_end(client, WAIT_FOREVER);
    pmi_link_release(&client->link);
    memcpy(status_message(), message, sizeof message);
    return *exit_status >= 0;
}

static upl_status barrier(job_launcher *launcher)
{
    pmi_client *client = launcher->pmi;
    pmi_link_acquire(&client->link, WAIT_FOREVER);
    upl_status status = pass_barrier(client, WAIT_FOREVER);
    pmi_link_release(&client->link);
    return status;
}

/* Ending */

static void leave(job_launcher *launcher)
{
    launcher->pmi->has_left = true;
}

static void disconnect(job_launcher *launcher)
{
    pmi_client *client = launcher->pmi;
    uint64_t deadline = clock_now() + LEAVING_NS;
    if (pmi_link_acquire(&client->link, deadline)) {
        pmi_link_finalize(&client->link, deadline);
        pmi_link_release(&client->link);
    }
}

/* Takes part in the exchange in which others may be waiting, unless one has been ended already. A
 * server may refuse the key if another cause has put it too. */
static bool end_start_up(pmi_client *client, int exit_status, launcher_ending how,
                         uint64_t deadline)
{
    if (fetch_end(client, deadline) < 0) {
        client->exchanges++;
        if (how == ENDING_AT_START)
            (void)pmi_link_call(&client->link, "put_result", &(pmi_reply){0}, deadline,
                                "cmd=put " END_KEY " value=%d", client->store, client->exchanges,
                                (uint8_t)exit_status);
        if (clock_now() >= deadline || pass_barrier(client, deadline) != UPL_OK)
            return false;
        if (how != ENDING_AT_START && fetch_end(client, deadline) < 0)
            return true; /* the cause had started, and so all are in this barrier to end */
    }
    return pass_barrier(client, deadline) == UPL_OK;
}

static bool end_barrier(job_launcher *launcher, int exit_status, launcher_ending how,
                        uint64_t deadline)
{
    pmi_client *client = launcher->pmi;
    if (!pmi_link_acquire(&client->link, deadline))
        return false;
    if (!client->all_know)
        client->all_know = launcher->has_started ? pass_barrier(client, deadline) == UPL_OK
                                                 : end_start_up(client, exit_status, how, deadline);
    bool has_met = client->all_know;
    pmi_link_release(&client->link);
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
static void abort_job(job_launcher *launcher, int exit_status, launcher_ending how)
{
    pmi_client *client = launcher->pmi;
    const char *slurm_step = getenv("PMI_JOBID");
    if (how == ENDING_AS_TOLD && slurm_step && strcmp(slurm_step, client->store) == 0)
        return;
    uint64_t deadline = clock_now() + LEAVING_NS;
    await_reader(STDOUT_FILENO, deadline);
    await_reader(STDERR_FILENO, deadline);
    (void)pmi_link_call(&client->link, NULL, NULL, deadline, "cmd=abort exitcode=%d", exit_status);
}

/* This follows the exit handlers, in which an MPI may finish. A rank that has not left is one whose
 * upl_init failed, and others may be waiting for it. */
static void close_at_exit(void)
{
    job_launcher *launcher = &this_job.launcher;
    const pmi_client *client = launcher->pmi;
    if (!client || getpid() != client->owner)
        return;
    DEFER_CANCELLATION();
    if (client->has_left || end_barrier(launcher, 1, ENDING_AT_START, clock_now() + NS_PER_SECOND))
        disconnect(launcher);
    else
        abort_job(launcher, 1, ENDING_AT_START);
}
LAST_DESTRUCTOR(close_at_exit);

const launcher_interface pmi_interface = {.connect = connect_to_server,
                                          .exchange = exchange,
                                          .look_up = look_up,
                                          .finds_end = finds_end,
                                          .barrier = barrier,
                                          .leave = leave,
                                          .disconnect = disconnect,
                                          .end_barrier = end_barrier,
                                          .abort = abort_job};
