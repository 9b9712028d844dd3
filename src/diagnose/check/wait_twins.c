/* What a checked file calls in the place of <upland/wait.h>. The words of signals and waits are
 * meant to race, and to be changed by any means, so only their bounds are checked. */
#include "diagnose/check/buffers.h"
#include "diagnose/check/owner.h"
#include "diagnose/check/twins.h"
#include "sync/words.h"

#include <upland/wait.h>

static void begin_put(uintptr_t caller, upl_ptr to, const void *from, size_t bytes, upl_ptr word)
{
    check_local_buffer(caller, TOUCH_READ, from, bytes);
    results_access(caller, from, bytes, false);
    owner_touch(caller, TOUCH_WRITE, to, bytes, 0);
    check_signal(caller, word);
}

/* The call itself refuses a malformed set. */
static void check_set(uintptr_t caller, const upl_wait_set *set)
{
    if (set && set->count > 0 && word_is_integer(set->type))
        owner_touch(caller, TOUCH_READ, set->first, words_span(words_of(set)), OWNER_BOUNDS_ONLY);
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
UPL_IMPL_BEGIN

void upl_impl_checked_signal(upl_ptr word, upl_op op, uint64_t value)
{
    check_signal(CALLER, word);
    upl_signal(word, op, value);
}

void upl_impl_checked_put_signal(upl_ptr to, const void *from, size_t bytes, upl_ptr word,
                                 upl_op op, uint64_t value)
{
    begin_put(CALLER, to, from, bytes, word);
    upl_put_signal(to, from, bytes, word, op, value);
}

upl_handle upl_impl_checked_put_signal_nb(upl_ptr to, const void *from, size_t bytes, upl_ptr word,
                                          upl_op op, uint64_t value)
{
    begin_put(CALLER, to, from, bytes, word);
    return buffers_watch_source((buffer){CALLER, from, bytes, NULL},
                                upl_put_signal_nb(to, from, bytes, word, op, value), UPL_BY_HANDLE);
}

void upl_impl_checked_put_signal_nbi(upl_ptr to, const void *from, size_t bytes, upl_ptr word,
                                     upl_op op, uint64_t value)
{
    begin_put(CALLER, to, from, bytes, word);
    buffers_watch_source((buffer){CALLER, from, bytes, NULL},
                         upl_put_signal_nb(to, from, bytes, word, op, value), UPL_BY_SYNC_PENDING);
}

bool upl_impl_checked_wait(upl_type type, upl_ptr word, upl_comparison comparison, uint64_t *value,
                           uint64_t timeout)
{
    owner_touch(CALLER, TOUCH_READ, word, type_table[type].size, OWNER_BOUNDS_ONLY);
    return upl_impl_wait(type, word, comparison, value, timeout);
}

bool upl_impl_checked_wait_all(const upl_wait_set *set, uint64_t timeout)
{
    check_set(CALLER, set);
    return upl_wait_all(set, timeout);
}

size_t upl_impl_checked_wait_any(const upl_wait_set *set, uint64_t timeout)
{
    check_set(CALLER, set);
    return upl_wait_any(set, timeout);
}

size_t upl_impl_checked_wait_some(const upl_wait_set *set, size_t *indices, uint64_t timeout)
{
    check_set(CALLER, set);
    return upl_wait_some(set, indices, timeout);
}

UPL_IMPL_END
