#include "net/ledger.h"

#include "net/batch.h"
#include "net/lock.h"
#include "net/progress.h"

static ledger_entry *oldest, *newest;
static _Atomic net_ticket latest, completed; /* every entry up to `completed` has been removed */

void ledger_add(ledger_entry *entry)
{
    *entry = (ledger_entry){.older = newest, .ticket = latest + 1};
    *(newest ? &newest->newer : &oldest) = entry;
    newest = entry;
    atomic_store_explicit(&latest, entry->ticket, memory_order_relaxed);
}

void ledger_remove(ledger_entry *entry)
{
    *(entry->older ? &entry->older->newer : &oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &newest) = entry->older;
    net_ticket before = completed, after = oldest ? oldest->ticket - 1 : latest;
    completed = after;
    while (before < after)
        lock_announce((lock_topic){&oldest, ++before});
}

net_ticket net_latest(void)
{
    return latest;
}

static bool is_complete(void *ticket)
{
    return completed >= *(net_ticket *)ticket;
}

/* A thread may exit, and so ask, after the network has stopped: a destructor may be joining it. */
bool net_test(net_ticket ticket)
{
    if (!lock_acquire_if_open())
        return is_complete(&ticket);
    if (!is_complete(&ticket)) {
        batches_send_all();
        progress_drive();
    }
    bool complete = is_complete(&ticket);
    net_unlock();
    return complete;
}

void net_complete(net_ticket ticket)
{
    if (!net_test(ticket))
        lock_await((lock_topic){&oldest, ticket}, is_complete, &ticket);
}
