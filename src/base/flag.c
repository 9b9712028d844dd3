#include "base/flag.h"

static bool is_raised(void *self)
{
    return atomic_load(&((flag *)self)->word) >= FLAG_FIRST_VALUE;
}

void flag_sleep(flag *self, uint64_t deadline)
{
    atomic_compare_exchange_strong(&self->word, &(uint32_t){FLAG_LOW}, FLAG_LOW_AND_ASLEEP);
    while (!is_raised(self) && wait_sleep(&self->word, FLAG_LOW_AND_ASLEEP, deadline)) {}
}

uint32_t flag_await(flag *self, uint64_t deadline)
{
    if (!wait_briefly(is_raised, self, deadline))
        flag_sleep(self, deadline);
    return is_raised(self) ? atomic_load(&self->word) : FLAG_LOW;
}
