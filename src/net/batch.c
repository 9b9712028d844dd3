#include "net/batch.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/status.h"
#include "net/ledger.h"
#include "net/lock.h"
#include "net/progress.h"

#include <stdlib.h>
#include <string.h>

/* A batch starts as large as its peer's last one grew, so a rank with many peers holds little for
 * each. One peer may hold enough to keep a fast link busy. */
enum { SMALLEST_BATCH = 256, MOST_FOR_A_PEER = 1024 * 1024 };

typedef struct fetch {
    void *to;
    size_t bytes;
} fetch;

typedef struct batch {
    ledger_entry entry;
    struct batch *next; /* among its peer's that were sent */
    packet *packet;     /* until it is sent; its `size` is the part in use */
    size_t capacity;
    fetch *fetches;
    size_t fetch_count, fetch_capacity;
    size_t result_bytes;
    size_t held; /* its part of `held` */
} batch;

_Atomic uint64_t batches_waiting_since;
void (*batch_sent)(size_t used, size_t capacity);
void (*batch_held_back)(void);

static peer *listed;
static size_t open_count;

/* It passes the limit by at most one batch's growth. */
static size_t held;
static uint64_t limit;
static _Atomic uint64_t answers;

upl_status batches_start(void)
{
    return setting_read(SETTING_BUFFER_LIMIT, &limit);
}

static void charge(outbox *box, batch *user, size_t bytes)
{
    user->held += bytes;
    box->held += bytes;
    held += bytes;
}

/* Sending */

void batch_send(peer *to)
{
    outbox *box = &to->outbox;
    batch *full = box->open;
    if (!full)
        return;
    if (UPL_IMPL_UNLIKELY(batch_sent))
        batch_sent(larger(full->packet->size, full->result_bytes), PACKET_LARGEST);
    box->open = NULL;
    box->usual_size =
        larger(SMALLEST_BATCH, full->capacity / (2 * full->packet->size > full->capacity ? 1 : 2));
    *(box->oldest ? &box->newest->next : &box->oldest) = full;
    box->newest = full;
    if (--open_count == 0)
        atomic_store_explicit(&batches_waiting_since, 0, memory_order_relaxed);
    charge(box, full, full->result_bytes); /* the peer must hold those until they are read */
    full->packet->header.bytes = full->result_bytes;
    peer_send(to, full->packet);
    full->packet = NULL;
}

void batches_send_all(void)
{
    for (; listed; listed = listed->outbox.next_listed) {
        listed->outbox.is_listed = false;
        batch_send(listed);
    }
}

/* Appending */

static void *resize(outbox *box, void *memory, size_t old_size, size_t new_size)
{
    memory = realloc(memory, new_size);
    if (!memory)
        fatal("no memory to buffer operations for another host; lower UPLAND_BUFFER_LIMIT");
    charge(box, box->open, new_size - old_size);
    return memory;
}

static void open_batch(peer *to)
{
    outbox *box = &to->outbox;
    batch *made = box->open = malloc(sizeof *made);
    if (!made)
        fatal("no memory to buffer operations for another host; lower UPLAND_BUFFER_LIMIT");
    *made = (batch){.capacity = larger(box->usual_size, SMALLEST_BATCH)};
    made->packet = resize(box, NULL, 0, sizeof(packet) + made->capacity);
    *made->packet = (packet){.header.kind = PACKET_BATCH};
    ledger_add(&made->entry);
    box->opened++;
    open_count++;
    if (!box->is_listed) {
        box->is_listed = true;
        box->next_listed = listed;
        listed = to;
    }
}

static bool has_room(const batch *open, size_t bytes, size_t result_bytes)
{
    return open && open->packet->size + bytes <= open->capacity &&
           (result_bytes == 0 || (open->fetch_count < open->fetch_capacity &&
                                  open->result_bytes + result_bytes <= PACKET_LARGEST));
}

static bool has_answer_since(void *count)
{
    return answers != *(uint64_t *)count;
}

/* Pushes back on a sender that outruns its targets. */
static void await_an_answer(void)
{
    uint64_t count = answers;
    if (batch_held_back)
        batch_held_back();
    batches_send_all();
    net_unlock();
    lock_await((lock_topic){&held, 0}, has_answer_since, &count);
    net_lock();
}

/* Takes one step towards room for the record. It may give up the lock meanwhile. */
__attribute__((noinline)) static void make_room(peer *to, size_t bytes, size_t result_bytes)
{
    outbox *box = &to->outbox;
    batch *open = box->open;
    if (!open && held > 0 && (held >= limit || box->held >= MOST_FOR_A_PEER)) {
        await_an_answer();
    } else if (!open) {
        open_batch(to);
    } else if (open->packet->size + bytes > PACKET_LARGEST ||
               open->result_bytes + result_bytes > PACKET_LARGEST ||
               (held >= limit && open->packet->size > 0)) {
        batch_send(to);
        progress_drive();
    } else if (open->packet->size + bytes > open->capacity) {
        size_t size = sizeof(packet) + open->capacity;
        open->packet = resize(box, open->packet, size, size + open->capacity);
        open->capacity *= 2;
    } else {
        size_t count = larger(4, 2 * open->fetch_capacity);
        open->fetches =
            resize(box, open->fetches, open->fetch_capacity * sizeof(fetch), count * sizeof(fetch));
        open->fetch_capacity = count;
    }
}

uint64_t *net_append(int rank, size_t words, void *result, size_t result_bytes)
{
    if (UPL_IMPL_UNLIKELY(!lock_try()))
        net_lock();
    peer *to = peer_of(rank);
    size_t bytes = words * sizeof(uint64_t);
    while (UPL_IMPL_UNLIKELY(!has_room(to->outbox.open, bytes, result_bytes)))
        make_room(to, bytes, result_bytes);

    batch *open = to->outbox.open;
    if (result_bytes > 0) {
        open->fetches[open->fetch_count++] = (fetch){result, result_bytes};
        open->result_bytes += result_bytes;
    }
    uint64_t *room = open->packet->body + open->packet->size / sizeof(uint64_t);
    open->packet->size += bytes;
    return room;
}

typedef struct expectation {
    const outbox *box;
    uint64_t answers;
} expectation;

static bool is_answered(void *context)
{
    const expectation *expected = context;
    return expected->box->answered >= expected->answers;
}

static void unlock_and_complete_to(peer *to)
{
    batch_send(to);
    expectation expected = {&to->outbox, to->outbox.opened};
    net_unlock();
    lock_await((lock_topic){expected.box, expected.answers}, is_answered, &expected);
}

net_ticket net_commit(int rank, net_urgency urgency)
{
    peer *to = peers_by_rank[rank];
    net_ticket ticket = to->outbox.open->entry.ticket;
    if (urgency == NET_AWAIT) {
        unlock_and_complete_to(to);
        return ticket;
    }
    if (urgency == NET_SEND) {
        batch_send(to);
    } else if (UPL_IMPL_UNLIKELY(
                   atomic_load_explicit(&batches_waiting_since, memory_order_relaxed) == 0)) {
        batches_waiting_since = clock_now();
        progress_set_timer();
    }
    lock_release();
    return ticket;
}

/* Completion */

static void forget(outbox *box, batch *answered)
{
    box->oldest = answered->next;
    ledger_remove(&answered->entry);
    box->held -= answered->held;
    held -= answered->held;
    free(answered->fetches);
    free(answered);
}

upl_status batch_take_results(peer *from, const packet *results)
{
    batch *answered = from->outbox.oldest;
    if (!answered || results->size != answered->result_bytes)
        return status_fail(UPL_ERR_ARGUMENT, "it has %zu bytes of results that were not asked for",
                           results->size);
    const char *next = (const char *)results->body;
    for (const fetch *each = answered->fetches; answered->fetch_count-- > 0;
         next += each++->bytes) {
        if (each->bytes == sizeof(uint64_t))
            memcpy(each->to, next, sizeof(uint64_t));
        else
            memcpy(each->to, next, each->bytes);
    }
    forget(&from->outbox, answered);
    lock_announce((lock_topic){&from->outbox, ++from->outbox.answered});
    answers++;
    lock_announce((lock_topic){&held, 0});
    return UPL_OK;
}
