#include "check/scenarios.h"

upl_ptr unchecked_alloc(size_t bytes)
{
    upl_ptr memory = UPL_NULL;
    upl_check(upl_init());
    upl_check(upl_alloc_all((size_t)upl_ranks(), (upl_layout){bytes, 1}, &memory));
    return memory;
}

void unchecked_free(upl_ptr memory)
{
    upl_free_all(memory);
}

void unchecked_sync(upl_handle handle)
{
    upl_sync(handle);
}
