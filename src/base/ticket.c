#include "base/ticket.h"

#include "base/numbers.h"

typedef struct turn {
    ticket_lock *lock;
    uint32_t ticket;
} turn;

static ticket_table private_table, *table = &private_table;

void ticket_set_table(ticket_table *common)
{
    table = common;
}

typedef struct slot {
    wait_event *event;
    wait_channels channel;
} slot;

static slot slot_of(uint64_t key, uint32_t ticket)
{
    uint32_t index = hash_word(key) + ticket;
    return (slot){&table->events[index % COUNT_OF(table->events)],
                  UINT32_C(1) << index / COUNT_OF(table->events) % 32};
}

/* Its place in its page is the same in every process. */
static uint64_t key_of(const ticket_lock *lock)
{
    return (uintptr_t)lock % (4 * KIB);
}

static bool has_come(void *context)
{
    const turn *mine = context;
    return atomic_load(&mine->lock->serving) == mine->ticket;
}

bool ticket_draw(ticket_lock *lock, uint32_t *ticket)
{
    *ticket = atomic_fetch_add(&lock->next, 1);
    return has_come(&(turn){lock, *ticket});
}

void ticket_await(ticket_lock *lock, uint64_t key, uint32_t ticket)
{
    const slot own = slot_of(key, ticket);
    wait_until(own.event, own.channel, has_come, &(turn){lock, ticket});
}

uint32_t ticket_pass_on(ticket_lock *lock, uint64_t key)
{
    uint32_t successor = atomic_fetch_add(&lock->serving, 1) + 1;
    const slot theirs = slot_of(key, successor);
    wait_wake(theirs.event, theirs.channel);
    return successor;
}

void ticket_acquire(ticket_lock *lock)
{
    uint32_t ticket;
    if (!ticket_draw(lock, &ticket))
        ticket_await(lock, key_of(lock), ticket);
}

bool ticket_try_acquire(ticket_lock *lock)
{
    uint32_t ticket = atomic_load(&lock->serving);
    return atomic_compare_exchange_strong(&lock->next, &ticket, ticket + 1);
}

void ticket_release(ticket_lock *lock)
{
    ticket_pass_on(lock, key_of(lock));
}
