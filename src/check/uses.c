/* Both tables are open-addressed, and nothing leaves them. */
#include "check/uses.h"

enum { MOST_PROBES = 32, BEING_WRITTEN = 1 };

use_table *uses;

/* This process's latest answers: a return address, above the use's number. */
static _Atomic uint64_t recent[USES];

static uint64_t mix(uint64_t a, uint64_t b)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return (a * odd + b) * odd;
}

static use_id home_of(uint64_t hash)
{
    return (use_id)(hash >> (64 - USE_BITS));
}

/* Two threads that race may give one use two numbers, which does no harm. */
use_id use_of_site(site where, uint64_t domain)
{
    for (use_id probe = 0; where > BEING_WRITTEN && probe < MOST_PROBES; probe++) {
        use_id use = (home_of(mix(where, domain)) + probe) % USES;
        site tenant = atomic_load(&uses->entries[use].where);
        if (tenant == where && use_domain(use) == domain)
            return use;
        if (use != 0 && tenant == 0 &&
            atomic_compare_exchange_strong(&uses->entries[use].where, &tenant, BEING_WRITTEN)) {
            atomic_store(&uses->entries[use].domain, domain);
            atomic_store(&uses->entries[use].where, where);
            return use;
        }
    }
    return 0;
}

use_id use_of_caller(uintptr_t caller, uint64_t domain)
{
    _Atomic uint64_t *slot = &recent[home_of(mix(caller, domain))];
    uint64_t known = atomic_load_explicit(slot, memory_order_acquire);
    if (UPL_IMPL_LIKELY(known / USES == caller && use_domain(known % USES) == domain))
        return known % USES;
    use_id use = use_of_site(site_of_caller(caller), domain);
    atomic_store_explicit(slot, caller * USES + use, memory_order_release);
    return use;
}

bool uses_is_new_pair(uint64_t a, uint64_t b)
{
    uint64_t hash = mix(smaller(a, b), larger(a, b)) | 1;
    for (use_id probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint64_t *slot = &uses->seen[(home_of(hash) + probe) % USES];
        uint64_t tenant = atomic_load(slot);
        if (tenant == 0 && atomic_compare_exchange_strong(slot, &tenant, hash))
            return true;
        if (tenant == hash)
            break;
    }
    return false;
}
