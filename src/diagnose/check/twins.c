#include "diagnose/check/twins.h"

#include "access/domain.h"
#include "base/pending.h"
#include "diagnose/check/owner.h"
#include "memory/types.h"
#include "memory/window.h"

#include <upland/access.h>
#include <upland/atomic.h>
#include <upland/impl/face.h>
#include <upland/sync.h>

/* Transfers */

static void touch_both(uintptr_t caller, upl_ptr to, upl_ptr from, size_t bytes)
{
    owner_touch(caller, TOUCH_READ, from, bytes, 0);
    owner_touch(caller, TOUCH_WRITE, to, bytes, 0);
}

static void check_variable(touch_kind what, uintptr_t address, size_t bytes, int rank)
{
    const check_state *check = this_job.check;
    const program_variable *found =
        check && bytes > 0 ? variables_find(&check->variables, address) : NULL;
    if (found && (bytes > found->size || address - found->start > found->size - bytes))
        report_outside_variable(origin_here(site_programs_caller()), what, found, address, bytes,
                                rank);
}

void check_local_buffer(uintptr_t caller, touch_kind what, const void *start, size_t bytes)
{
    check_state *check = this_job.check;
    if (!check || !face_has_code(caller))
        return;
    const uintptr_t position = (uintptr_t)start - upl_impl_symmetric_zone().start;
    const upl_ptr at = {UPL_IMPL_ORIGIN + position, (uint32_t)upl_impl_job.rank, 0};
    if (position >= check->shadow.room)
        check_variable(what, (uintptr_t)start, bytes, upl_impl_job.rank);
    else if (!shadow_touch(&check->shadow, at, 1, 0, interval_current(&check->clock)).is_outside)
        owner_check_bounds(what, at, bytes);
}

void check_put(uintptr_t caller, upl_ptr to, const void *from, size_t bytes)
{
    check_local_buffer(caller, TOUCH_READ, from, bytes);
    results_access(caller, from, bytes, false);
    owner_touch(caller, TOUCH_WRITE, to, bytes, 0);
    upl_put(to, from, bytes);
}

void check_get(uintptr_t caller, void *to, upl_ptr from, size_t bytes)
{
    check_local_buffer(caller, TOUCH_WRITE, to, bytes);
    results_access(caller, to, bytes, true);
    owner_touch(caller, TOUCH_READ, from, bytes, 0);
    upl_get(to, from, bytes);
}

void check_copy(uintptr_t caller, upl_ptr to, upl_ptr from, size_t bytes)
{
    touch_both(caller, to, from, bytes);
    upl_copy(to, from, bytes);
}

void check_fill(uintptr_t caller, upl_ptr to, int byte, size_t bytes)
{
    owner_touch(caller, TOUCH_WRITE, to, bytes, 0);
    upl_fill(to, byte, bytes);
}

upl_handle check_put_nb(uintptr_t caller, upl_ptr to, const void *from, size_t bytes,
                        upl_completion completion)
{
    check_local_buffer(caller, TOUCH_READ, from, bytes);
    results_access(caller, from, bytes, false);
    owner_touch(caller, TOUCH_WRITE, to, bytes, 0);
    return buffers_watch_source((buffer){caller, from, bytes, NULL}, upl_put_nb(to, from, bytes),
                                completion);
}

upl_handle check_get_nb(uintptr_t caller, void *to, upl_ptr from, size_t bytes,
                        upl_completion completion)
{
    check_local_buffer(caller, TOUCH_WRITE, to, bytes);
    owner_touch(caller, TOUCH_READ, from, bytes, 0);
    withheld_result got = result_begin((buffer){caller, to, bytes, NULL});
    return result_withhold(got, upl_get_nb(got.room, from, bytes), completion);
}

/* A copy from another rank to this one is a get. Any other destination is not withheld: its owner
 * may see the bytes arrive, and use them. */
upl_handle check_copy_nb(uintptr_t caller, upl_ptr to, upl_ptr from, size_t bytes,
                         upl_completion completion)
{
    touch_both(caller, to, from, bytes);
    bool is_get = to.rank == (uint32_t)upl_impl_job.rank && from.rank != to.rank;
    withheld_result got =
        result_begin((buffer){caller, is_get ? window_find(to, bytes) : NULL, bytes, NULL});
    upl_handle started = result_withhold(
        got, got.watch ? upl_get_nb(got.room, from, bytes) : upl_copy_nb(to, from, bytes),
        completion);
    if (got.watch)
        buffers_note_copy(started);
    return buffers_watch_source((buffer){caller, window_find(from, bytes), bytes, NULL}, started,
                                completion);
}

upl_handle check_fill_nb(uintptr_t caller, upl_ptr to, int byte, size_t bytes,
                         upl_completion completion)
{
    (void)completion;
    owner_touch(caller, TOUCH_WRITE, to, bytes, 0);
    return upl_fill_nb(to, byte, bytes);
}

bool check_sync(upl_handle handle, bool waits)
{
    if (buffers_sync(handle, BY_SYNC))
        return true;
    if (waits)
        upl_sync(handle);
    return waits || upl_test(handle);
}

void check_scalar(uintptr_t caller, touch_kind what, upl_ptr at, size_t bytes, upl_order order)
{
    if (order != UPL_RELAXED)
        pending_complete(); /* as the access will, before it reads a result */
    owner_touch(caller, what, at, bytes, 0);
}

void check_signal(uintptr_t caller, upl_ptr word)
{
    owner_touch(caller, TOUCH_ATOMIC, word, sizeof(uint64_t), OWNER_BOUNDS_ONLY);
    if (word.rank == (uint32_t)upl_impl_job.rank)
        buffers_deliver_copies();
}

void check_lock(uintptr_t caller, upl_ptr lock)
{
    owner_touch(caller, TOUCH_LOCK, lock, sizeof(upl_lock_state), OWNER_BOUNDS_ONLY);
}

/* Atomics */

static bool overlap(const void *a, const void *b, size_t size)
{
    return a && b && (uintptr_t)a - (uintptr_t)b + size - 1 < 2 * size - 1;
}

UPL_IMPL_HELPER void refuse_alias(uintptr_t caller, const char *role, const void *pointer,
                                  const char *other_role, const void *other, size_t size)
{
    if (UPL_IMPL_UNLIKELY(overlap(pointer, other, size)))
        report_mistake(origin_here(caller),
                       "this atomic operation's %s, %zu bytes at %p, aliases its %s at %p; "
                       "give each a variable of its own",
                       role, size, pointer, other_role, other);
}

UPL_IMPL_HELPER void check_aliases(uintptr_t caller, upl_ptr target, const atomic_pointers *given,
                                   size_t size)
{
    void *word;
    if (upl_impl_find(target, 1, &word) || (word = window_find(target, size))) {
        refuse_alias(caller, "result", given->fetched, "target", word, size);
        refuse_alias(caller, "first operand", given->a, "target", word, size);
        refuse_alias(caller, "second operand", given->b, "target", word, size);
    }
    refuse_alias(caller, "result", given->fetched, "first operand", given->a, size);
    refuse_alias(caller, "result", given->fetched, "second operand", given->b, size);
    /* Neither is written, so this does no harm here. */
    const check_state *check = this_job.check;
    if (UPL_IMPL_UNLIKELY(overlap(given->a, given->b, size)) && check &&
        uses_is_new_pair(&check->shadow.uses, 0, site_of_caller(caller)))
        report_warning(check, origin_here(caller), 0,
                       "this atomic operation's first operand, %zu bytes at %p, aliases its second "
                       "at %p, which other UPC systems refuse; give each a variable of its own",
                       size, given->a, given->b);
}

void check_atomic(uintptr_t caller, upl_domain domain, upl_type type, upl_ptr target,
                  const atomic_pointers *pointers)
{
    if (!domain_is_live(domain))
        report_mistake(origin_here(caller),
                       "this atomic operation's domain is %s; use one only between "
                       "its creation and its free",
                       domain_is_teams(domain)
                           ? "freed, corrupt, or a team's of which this rank is not a member"
                       : domain.upl_impl_key ? "freed or corrupt"
                                             : "null");
    if (type && type != domain_type(domain))
        report_mistake(
            origin_here(caller),
            "this atomic operation's target, at %s, is of type %s, but its domain is for %s; "
            "use a domain of the target's type",
            pointer_phrase(target).text, type_phrase(type).text,
            type_phrase(domain_type(domain)).text);
    size_t size = type_table[domain_type(domain)].size;
    owner_touch(caller, TOUCH_ATOMIC, target, size, domain.upl_impl_key);
    if (pointers->fetched || pointers->a)
        check_aliases(caller, target, pointers, size);
    if (pointers->a)
        results_access(caller, pointers->a, size, false);
    if (pointers->b)
        results_access(caller, pointers->b, size, false);
}

withheld_result check_begin_fetch(uintptr_t caller, upl_domain domain, void *fetched)
{
    return result_begin((buffer){caller, fetched, type_table[domain_type(domain)].size, NULL});
}

/* What a checked C file calls, by the renaming in <upland/impl/checked.h> */

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
UPL_IMPL_BEGIN

void upl_impl_checked_access(upl_type type, upl_op op, uint64_t offset, uint32_t rank,
                             upl_order order, void *value)
{
    check_scalar(CALLER, op == UPL_GET ? TOUCH_READ : TOUCH_WRITE, (upl_ptr){offset, rank, 0},
                 type_table[type].size, order);
    upl_impl_access(type, op, offset, rank, order, value);
}

__attribute__((flatten)) upl_handle
upl_impl_checked_atomic(upl_domain domain, upl_impl_request request, upl_ptr target,
                        const upl_impl_value operands[2], void *fetched)
{
    check_atomic(CALLER, domain, (upl_type)request.type, target,
                 &(atomic_pointers){.fetched = fetched});
    if (!fetched || request.completion == UPL_BLOCKING || request.fenced)
        return upl_impl_atomic(domain, request, target, operands, fetched);
    withheld_result got = check_begin_fetch(CALLER, domain, fetched);
    return result_withhold(got, upl_impl_atomic(domain, request, target, operands, got.room),
                           (upl_completion)request.completion);
}

upl_handle upl_impl_checked_atomic_start_any(upl_domain domain, upl_op op, upl_ptr target,
                                             const void *a, const void *b, void *fetched,
                                             upl_order order, upl_completion completion)
{
    check_atomic(CALLER, domain, 0, target, &(atomic_pointers){fetched, a, b});
    if (completion == UPL_BLOCKING || order != UPL_RELAXED)
        return upl_atomic_start_any(domain, op, target, a, b, fetched, order, completion);
    withheld_result got = check_begin_fetch(CALLER, domain, fetched);
    return result_withhold(
        got, upl_atomic_start_any(domain, op, target, a, b, got.room, order, completion),
        completion);
}

/* For src/upc/prelude/instrumented.h. gcc makes one load of a word for a condition on several
 * members, even if the source would not read them all. So such a load counts only if all of it
 * is withheld. */
void upl_impl_checked_private_access(uintptr_t caller, const char *address, size_t bytes,
                                     int writes)
{
    if (writes || bytes > sizeof(uint64_t) || result_is_withheld(address, bytes))
        results_access(caller, address, bytes, writes);
}

void upl_impl_checked_bounds(upl_ptr at, size_t bytes, bool writes)
{
    owner_check_bounds(writes ? TOUCH_WRITE : TOUCH_READ, at, bytes);
}

void upl_impl_checked_variable(const volatile void *address, size_t bytes, int rank, bool writes)
{
    check_variable(writes ? TOUCH_WRITE : TOUCH_READ, (uintptr_t)address, bytes, rank);
}

#define DEFINE_TWINS(blocking, by_handle, by_sync_all, check, check_nb, To, From)                  \
    void blocking(To to, From from, size_t bytes)                                                  \
    {                                                                                              \
        check(CALLER, to, from, bytes);                                                            \
    }                                                                                              \
    upl_handle by_handle(To to, From from, size_t bytes)                                           \
    {                                                                                              \
        return check_nb(CALLER, to, from, bytes, UPL_BY_HANDLE);                                   \
    }                                                                                              \
    void by_sync_all(To to, From from, size_t bytes)                                               \
    {                                                                                              \
        check_nb(CALLER, to, from, bytes, UPL_BY_SYNC_PENDING);                                    \
    }
DEFINE_TWINS(upl_impl_checked_put, upl_impl_checked_put_nb, upl_impl_checked_put_nbi, check_put,
             check_put_nb, upl_ptr, const void *)
DEFINE_TWINS(upl_impl_checked_get, upl_impl_checked_get_nb, upl_impl_checked_get_nbi, check_get,
             check_get_nb, void *, upl_ptr)
DEFINE_TWINS(upl_impl_checked_copy, upl_impl_checked_copy_nb, upl_impl_checked_copy_nbi, check_copy,
             check_copy_nb, upl_ptr, upl_ptr)
DEFINE_TWINS(upl_impl_checked_fill, upl_impl_checked_fill_nb, upl_impl_checked_fill_nbi, check_fill,
             check_fill_nb, upl_ptr, int)

void upl_impl_checked_sync(upl_handle handle)
{
    check_sync(handle, true);
}

bool upl_impl_checked_test(upl_handle handle)
{
    return check_sync(handle, false);
}

void upl_impl_checked_sync_pending(void)
{
    buffers_complete(BY_SYNC);
    upl_sync_pending();
}

void upl_impl_checked_lock(upl_ptr lock)
{
    check_lock(CALLER, lock);
    upl_lock(lock);
}

bool upl_impl_checked_try_lock(upl_ptr lock)
{
    check_lock(CALLER, lock);
    return upl_try_lock(lock);
}

void upl_impl_checked_unlock(upl_ptr lock)
{
    check_lock(CALLER, lock);
    upl_unlock(lock);
}

UPL_IMPL_END
