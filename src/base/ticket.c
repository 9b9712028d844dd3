#include "base/ticket.h"

typedef struct turn {
    ticket_lock *lock;
    uint32_t ticket;
} turn;

static wait_channels channel_of(uint32_t ticket)
{
    return UINT32_C(1) << ticket % 32;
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

void ticket_await(ticket_lock *lock, uint32_t ticket)
{
    wait_until(&lock->event, channel_of(ticket), has_come, &(turn){lock, ticket});
}

void ticket_acquire(ticket_lock *lock)
{
    uint32_t ticket;
    if (!ticket_draw(lock, &ticket))
        ticket_await(lock, ticket);
}

bool ticket_try_acquire(ticket_lock *lock)
{
    uint32_t ticket = atomic_load(&lock->serving);
    return atomic_compare_exchange_strong(&lock->next, &ticket, ticket + 1);
}

uint32_t ticket_release(ticket_lock *lock)
{
    uint32_t successor = atomic_fetch_add(&lock->serving, 1) + 1;
    wait_wake(&lock->event, channel_of(successor));
    return successor;
}
