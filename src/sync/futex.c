/*     RECORD_WAIT   a futex_kind, a value; answers with a wait_answer
 *     RECORD_WAKE   for FUTEX_CHANGE
 *     MESSAGE_WAKE  a futex_waiter that is like those to wake */
#include "sync/futex.h"

#include "access/completion.h"
#include "base/clock.h"
#include "base/flag.h"
#include "base/numbers.h"
#include "base/status.h"
#include "memory/window.h"
#include "net/net.h"
#include "sync/doorbell.h"

#include <upland/access.h>

#include <stdlib.h>

typedef enum wait_answer { WAIT_SATISFIED, WAIT_QUEUED, WAIT_TABLE_FULL } wait_answer;

enum { WOKEN = FLAG_FIRST_VALUE, FIRST_POLL_NS = 1000 * 1000, LONGEST_POLL_NS = 64 * 1000 * 1000 };

/* A thread of this rank that waits on another host's word. */
typedef struct sleeper {
    struct sleeper *next, **link;
    futex_waiter waiter;
    flag woken;
} sleeper;

struct futex_state {
    futex_table *table;
    network *net;
    const job_state *job;
    sleeper *sleepers[FUTEX_BUCKETS]; /* guarded by the network's lock */
};

static bool are_alike(const futex_waiter *a, const futex_waiter *b)
{
    return upl_ptr_equal(a->word, b->word) && a->kind == b->kind &&
           (a->kind == FUTEX_CHANGE || a->value == b->value);
}

static size_t bucket_of(const futex_waiter *waiter)
{
    uint64_t ticket = waiter->kind == FUTEX_TICKET ? waiter->value : 0;
    return (hash_word(futex_key(waiter->word)) + ticket) % FUTEX_BUCKETS;
}

typedef struct local_wait {
    const void *address;
    futex_kind kind;
    uint64_t value;
} local_wait;

static bool is_satisfied(void *context)
{
    const local_wait *self = context;
    if (self->kind == FUTEX_TICKET)
        return atomic_load((const _Atomic uint32_t *)self->address) == self->value;
    return atomic_load((const _Atomic uint64_t *)self->address) != self->value;
}

/* The table */

static futex_waiter *waiter_at(futex_table *table, futex_link link)
{
    return &table->waiters[link - 1];
}

/* One that comes back after a timeout is in the table already. */
static bool is_queued(futex_table *table, const futex_waiter *sought)
{
    for (futex_link at = table->buckets[bucket_of(sought)]; at; at = waiter_at(table, at)->next)
        if (are_alike(waiter_at(table, at), sought) && waiter_at(table, at)->rank == sought->rank)
            return true;
    return false;
}

/* Puts it first in its bucket, unless the table is full. */
static bool enqueue(futex_table *table, const futex_waiter *added)
{
    if (table->count == FUTEX_WAITERS)
        return false;
    futex_link at = (futex_link)(table->count + 1), *bucket = &table->buckets[bucket_of(added)];
    if (table->vacant) {
        at = table->vacant;
        table->vacant = waiter_at(table, at)->next;
    }
    *waiter_at(table, at) = *added;
    waiter_at(table, at)->next = *bucket;
    *bucket = at;
    table->count++;
    return true;
}

static void dequeue(futex_table *table, futex_link *link)
{
    futex_link at = *link;
    *link = waiter_at(table, at)->next;
    waiter_at(table, at)->next = table->vacant;
    table->vacant = at;
    table->count--;
}

/* Waiting */

static void add_sleeper(futex_state *self, sleeper *added)
{
    net_lock(self->net);
    added->link = &self->sleepers[bucket_of(&added->waiter)];
    if ((added->next = *added->link))
        added->next->link = &added->next;
    *added->link = added;
    net_unlock(self->net);
}

static void remove_sleeper(futex_state *self, const sleeper *removed)
{
    net_lock(self->net);
    if ((*removed->link = removed->next))
        removed->next->link = removed->link;
    net_unlock(self->net);
}

/* A change's message may be about an earlier one, so the word is asked for again. */
static bool wait_remotely(futex_state *self, upl_ptr word, futex_kind kind, uint64_t value,
                          uint64_t deadline)
{
    sleeper own = {.waiter = {.word = word, .value = value, .kind = (uint8_t)kind}};
    add_sleeper(self, &own);
    bool satisfied = false;
    for (uint64_t gap = FIRST_POLL_NS; !satisfied && clock_now() < deadline;
         gap = smaller(2 * gap, LONGEST_POLL_NS)) {
        own.woken.word = FLAG_LOW;
        uint64_t answer = net_call(self->net, RECORD_WAIT, word, 2, kind, value);
        uint64_t limit = answer == WAIT_QUEUED ? deadline : clock_now() + gap;
        satisfied = answer == WAIT_SATISFIED;
        if (!satisfied && flag_await(&own.woken, limit) == WOKEN)
            satisfied = kind == FUTEX_TICKET;
        else if (answer == WAIT_QUEUED)
            break;
    }
    remove_sleeper(self, &own);
    return satisfied;
}

static upl_status handle_wait(void *context, const net_record *request)
{
    futex_table *table = ((futex_state *)context)->table;
    uint64_t kind = request->arguments[0], value = request->arguments[1];
    if (kind > FUTEX_CHANGE)
        return record_refuse(request, "is an unknown kind of wait");
    size_t size = kind == FUTEX_TICKET ? sizeof(uint32_t) : sizeof(uint64_t);
    void *address = NULL;
    TRY(window_locate("its wait", request->at, size, size, &address));
    const futex_waiter waiter = {request->at, value, request->source, (uint8_t)kind, 0};

    ticket_acquire(&table->lock);
    bool was_queued = is_queued(table, &waiter), is_added = !was_queued && enqueue(table, &waiter);
    wait_answer answer = was_queued || is_added ? WAIT_QUEUED : WAIT_TABLE_FULL;
    if (is_satisfied(&(local_wait){address, (futex_kind)kind, value})) {
        answer = WAIT_SATISFIED;
        if (is_added)
            dequeue(table, &table->buckets[bucket_of(&waiter)]);
    }
    ticket_release(&table->lock);
    record_answer(request, answer);
    return UPL_OK;
}

bool global_futex_wait(futex_state *self, upl_ptr word, uint64_t value, uint64_t deadline)
{
    if (map_is_remote(&self->job->map, word.rank))
        return wait_remotely(self, word, FUTEX_CHANGE, value, deadline);
    local_wait here = {window_require("a wait", word, sizeof value, sizeof value), FUTEX_CHANGE,
                       value};
    const wait_slot slot = doorbell_of(self->job, word);
    return wait_until_by(slot.event, slot.channel, is_satisfied, &here, deadline);
}

void global_futex_wait_for_ticket(futex_state *self, upl_ptr word, uint32_t ticket)
{
    wait_remotely(self, word, FUTEX_TICKET, ticket, WAIT_FOREVER);
}

/* Waking. The fences order a relaxed update of the word before the loads of the counts. */

__attribute__((noinline)) static void wake_other_hosts(futex_state *self, upl_ptr word,
                                                       futex_kind kind, uint64_t value)
{
    futex_table *table = self->table;
    const futex_waiter woken = {.word = word, .value = value, .kind = (uint8_t)kind};
    net_lock(self->net);
    ticket_acquire(&table->lock);
    for (futex_link *link = &table->buckets[bucket_of(&woken)]; *link;) {
        futex_waiter *each = waiter_at(table, *link);
        if (are_alike(each, &woken)) {
            net_send(self->net, each->rank, MESSAGE_WAKE, &woken, sizeof woken);
            dequeue(table, link);
        } else {
            link = &each->next;
        }
    }
    ticket_release(&table->lock);
    net_unlock(self->net);
}

static upl_status handle_wake_message(void *context, const net_message *message)
{
    const futex_state *self = context;
    const futex_waiter *woken = message->data;
    if (message->bytes != sizeof *woken)
        return net_refuse(message, "wake-up");
    for (sleeper *each = self->sleepers[bucket_of(woken)]; each; each = each->next)
        if (are_alike(&each->waiter, woken))
            flag_raise(&each->woken, WOKEN);
    return UPL_OK;
}

void global_futex_wake_ticket(futex_state *self, upl_ptr word, uint32_t ticket)
{
    upl_impl_fence_unless_x86();
    if (self->table->count != 0)
        wake_other_hosts(self, word, FUTEX_TICKET, ticket);
}

static void wake_here(futex_state *self, upl_ptr word)
{
    upl_impl_fence_unless_x86();
    doorbell_ring(self->job, word);
    if (self->table->count != 0)
        wake_other_hosts(self, word, FUTEX_CHANGE, 0);
}

static upl_status handle_wake(void *self, const net_record *request)
{
    wake_here(self, request->at);
    return UPL_OK;
}

void global_futex_wake(futex_state *self, upl_ptr word)
{
    if (map_is_remote(&self->job->map, word.rank))
        completion_defer(
            net_ask(self->net, &(net_request){.kind = RECORD_WAKE, .at = word}, NET_SEND));
    else
        wake_here(self, word);
}

upl_status futexes_start(job_state *job, futex_table *table)
{
    futex_state *self = job->futexes = calloc(1, sizeof *self);
    if (!self)
        return status_fail(UPL_ERR_MEMORY, "upl_init: no memory for a table of waiting threads");
    self->table = table;
    self->net = job->net;
    self->job = job;
    net_register_record(job->net, RECORD_WAIT,
                        (record_handler){handle_wait, self, .shape = {2, sizeof(uint64_t)}});
    net_register_record(job->net, RECORD_WAKE, (record_handler){handle_wake, .context = self});
    net_register_message(job->net, MESSAGE_WAKE, (message_handler){handle_wake_message, self});
    return UPL_OK;
}
