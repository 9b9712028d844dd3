#include "global/watch.h"

#include "base/clock.h"
#include "base/flag.h"
#include "global/control.h"
#include "global/remote.h"
#include "global/serve.h"
#include "job/map.h"

typedef enum watch_answer { WATCH_SATISFIED, WATCH_ENLISTED, WATCH_REFUSED } watch_answer;

enum { WOKEN = FLAG_FIRST_VALUE, POLL_NS = 1000 * 1000 };

typedef struct wake_note {
    uint64_t kind;
    watch ended;
} wake_note;

typedef struct sleeper {
    struct sleeper *next;
    watch wanted;
    flag woken;
} sleeper;

static sleeper *sleepers; /* this rank's; guarded by the network's lock */

static bool are_alike(const watch *a, const watch *b)
{
    return upl_ptr_equal(a->word, b->word) && a->kind == b->kind &&
           (a->kind == WATCH_CHANGE || a->value == b->value);
}

static wait_channels channel_of(upl_ptr word)
{
    return UINT32_C(1) << ((word.offset * UINT64_C(0x9e3779b97f4a7c15) >> 59) + word.rank) % 32;
}

typedef struct local_watch {
    const void *address;
    const watch *wanted;
} local_watch;

static bool is_satisfied(void *context)
{
    const local_watch *self = context;
    if (self->wanted->kind == WATCH_TURN)
        return atomic_load((const _Atomic uint32_t *)self->address) == self->wanted->value;
    return atomic_load((const _Atomic uint64_t *)self->address) != self->wanted->value;
}

/* The word's host */

/* A watcher that comes back after a timeout is in the table already. */
static bool enlist(watch_table *table, const watch *added)
{
    for (uint32_t i = 0; i < table->count; i++)
        if (are_alike(&table->watches[i], added) && table->watches[i].watcher == added->watcher)
            return true;
    if (table->count == WATCHES_ON_A_HOST)
        return false;
    table->watches[table->count] = *added;
    table->count++;
    return true;
}

upl_status watch_serve(int watcher, upl_ptr word, uint64_t kind, uint64_t value, uint64_t *answer)
{
    if (kind > WATCH_CHANGE)
        return status_fail(UPL_ERR_ARGUMENT, "its watch is malformed");
    size_t size = kind == WATCH_TURN ? sizeof(uint32_t) : sizeof(uint64_t);
    void *address = NULL;
    TRY(window_locate("its wait", word, size, size, &address));
    const watch wanted = {word, value, (watch_kind)kind, watcher};

    watch_table *table = &control->watches;
    ticket_acquire(&table->lock);
    uint32_t before = table->count;
    *answer = enlist(table, &wanted) ? WATCH_ENLISTED : WATCH_REFUSED;
    if (is_satisfied(&(local_watch){address, &wanted})) {
        *answer = WATCH_SATISFIED;
        table->count = before;
    }
    ticket_release(&table->lock);
    return UPL_OK;
}

void watch_wake_here(upl_ptr word, watch_kind kind, uint64_t turn)
{
    watch_table *table = &control->watches;
    upl_impl_fence_unless_x86(); /* orders a relaxed update of the word before the counts' loads */
    if (kind == WATCH_CHANGE)
        wait_wake(&table->changed, channel_of(word));
    if (table->count == 0)
        return;
    const wake_note note = {NOTE_WAKE, {word, turn, kind, 0}};
    net_lock();
    ticket_acquire(&table->lock);
    for (uint32_t i = table->count; i-- > 0;) {
        if (are_alike(&table->watches[i], &note.ended)) {
            net_note(table->watches[i].watcher, &note, sizeof note);
            table->watches[i] = table->watches[--table->count];
        }
    }
    ticket_release(&table->lock);
    net_unlock();
}

void watch_wake(upl_ptr word)
{
    if (map_is_remote(word.rank))
        remote_ask((remote_request){.kind = RECORD_WAKE, .at = word}, NET_SEND);
    else
        watch_wake_here(word, WATCH_CHANGE, 0);
}

/* The watcher */

upl_status watch_hear(const void *note, size_t bytes)
{
    if (bytes != sizeof(wake_note))
        return status_fail(UPL_ERR_ARGUMENT, "it is a malformed wake-up");
    for (sleeper *each = sleepers; each; each = each->next)
        if (are_alike(&each->wanted, &((const wake_note *)note)->ended))
            flag_raise(&each->woken, WOKEN);
    return UPL_OK;
}

static void set_listed(sleeper *self, bool listed)
{
    net_lock();
    sleeper **link = &sleepers;
    while (*link && *link != self)
        link = &(*link)->next;
    *link = listed ? self : self->next;
    net_unlock();
}

/* A turn's note is exact. A change's may be about an earlier one, so the word is asked for again.
 */
static bool await_remotely(const watch *wanted, uint64_t deadline)
{
    sleeper self = {.wanted = *wanted};
    set_listed(&self, true);
    bool satisfied = false;
    while (!satisfied && clock_now() < deadline) {
        self.woken.word = FLAG_LOW;
        uint64_t answer = remote_call(RECORD_WATCH, wanted->word, 2, wanted->kind, wanted->value);
        uint64_t limit = answer == WATCH_ENLISTED ? deadline : clock_now() + POLL_NS;
        satisfied = answer == WATCH_SATISFIED;
        if (!satisfied && flag_await(&self.woken, limit) == WOKEN)
            satisfied = wanted->kind == WATCH_TURN;
        else if (answer == WATCH_ENLISTED)
            break;
    }
    set_listed(&self, false);
    return satisfied;
}

bool watch_await(upl_ptr word, watch_kind kind, uint64_t value, uint64_t deadline)
{
    const watch wanted = {word, value, kind, 0};
    if (map_is_remote(word.rank))
        return await_remotely(&wanted, deadline);
    local_watch here = {window_require("a wait", word, sizeof value, sizeof value), &wanted};
    return wait_until_by(&control->watches.changed, channel_of(word), is_satisfied, &here,
                         deadline);
}
