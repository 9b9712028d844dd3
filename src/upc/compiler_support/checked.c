/* What a checked UPC file calls, in the place of the functions that prelude/checked.h renames. */
#include "access/handle.h"
#include "diagnose/check/owner.h"
#include "diagnose/check/twins.h"
#include "job/job.h"
#include "memory/types.h"
#include "upc/compiler_support/checked_interface.h"
#include "upc/compiler_support/record_interface.h"
#include "upc/face.h"

#include <upc/upc_handle.h>

#include <assert.h>

static_assert((int)__upc_type_pointer == (int)UPL_PTR,
              "generated code must have the C API's types");

/* Accesses */

EXPORTED void __upc_checked_read(void *to, unsigned long offset, unsigned rank, unsigned long bytes,
                                 int order)
{
    check_scalar(CALLER, TOUCH_READ, (upl_ptr){offset, rank, 0}, bytes, (upl_order)order);
    __upc_read(to, offset, rank, bytes, order);
}

EXPORTED void __upc_checked_write(unsigned long offset, unsigned rank, const void *from,
                                  unsigned long bytes, int order)
{
    owner_touch(CALLER, TOUCH_WRITE, (upl_ptr){offset, rank, 0}, bytes, 0);
    __upc_write(offset, rank, from, bytes, order);
}

EXPORTED void __upc_checked_copy(upl_ptr to, upl_ptr from, unsigned long bytes)
{
    FACE("a shared assignment");
    check_copy(CALLER, to, from, bytes);
}

static upl_ptr first_byte(const struct __upc_field *field)
{
    return upl_ptr_add_bytes(field->record, (ptrdiff_t)field->first);
}

/* A field that cannot be found has a window, which takes in other members and padding. */
EXPORTED void __upc_checked_read_field(struct __upc_field *field, int order)
{
    __upc_find_field(field);
    if (field->masks[0])
        check_scalar(CALLER, TOUCH_READ, first_byte(field), field->end - field->first,
                     (upl_order)order);
    else
        owner_touch(CALLER, TOUCH_READ, first_byte(field), 1, OWNER_BOUNDS_ONLY);
    __upc_read_field(field, order);
}

EXPORTED void __upc_checked_write_field(struct __upc_field *field, int order)
{
    owner_touch(CALLER, TOUCH_WRITE, first_byte(field), field->end - field->first, 0);
    __upc_write_field(field, order);
}

EXPORTED void *__upc_checked_view(void **variable, upl_ptr from, unsigned long bytes,
                                  unsigned long alignment, int order)
{
    check_scalar(CALLER, TOUCH_READ, from, bytes, (upl_order)order);
    return __upc_view(variable, from, bytes, alignment, order);
}

static void warn_of_cast(origin who, upl_ptr pointer)
{
    const check_state *check = this_job.check;
    if (check && uses_is_new_pair(&check->shadow.uses, who.where, who.where))
        report_warning(
            check, who, who.where,
            "a cast to a local pointer of %s works only while that thread is on this "
            "host; access it through the pointer-to-shared, or use upc_cast and test for null",
            pointer_phrase(pointer).text);
}

void *__upc_checked_cast(upl_ptr pointer)
{
    if (pointer.offset != 0 && pointer.rank < (uint32_t)__upc_n &&
        map_is_remote(&this_job.map, pointer.rank))
        report_mistake(origin_here(CALLER),
                       "a cast to a local pointer of %s, which is on another host; "
                       "access it through the pointer-to-shared, or use upc_cast and test for null",
                       pointer_phrase(pointer).text);
    if (pointer.offset != 0 && pointer.rank != (uint32_t)__upc_me)
        warn_of_cast(origin_here(CALLER), pointer);
    return __upc_local(pointer);
}

void __upc_check_atomic(unsigned long key, int type, upl_ptr target, const void *fetched,
                        const void *a, const void *b)
{
    FACE("an atomic operation");
    check_atomic(CALLER, (upl_domain){key}, (upl_type)type, target,
                 &(atomic_pointers){fetched, a, b});
}

/* Locks */

void upc_lock(upl_ptr lock);
int upc_lock_attempt(upl_ptr lock);
void upc_unlock(upl_ptr lock);

EXPORTED void __upc_checked_lock(upl_ptr lock)
{
    FACE("upc_lock");
    check_lock(CALLER, lock);
    upc_lock(lock);
}

EXPORTED int __upc_checked_lock_attempt(upl_ptr lock)
{
    FACE("upc_lock_attempt");
    check_lock(CALLER, lock);
    return upc_lock_attempt(lock);
}

EXPORTED void __upc_checked_unlock(upl_ptr lock)
{
    FACE("upc_unlock");
    check_lock(CALLER, lock);
    upc_unlock(lock);
}

/* Transfers */

#define DEFINE_TWINS(name, blocking, by_handle, implicit, check, check_nb, To, From)               \
    EXPORTED void blocking(To to, From from, size_t bytes)                                         \
    {                                                                                              \
        FACE(name);                                                                                \
        check(CALLER, to, from, bytes);                                                            \
    }                                                                                              \
    EXPORTED upc_handle_t by_handle(To to, From from, size_t bytes)                                \
    {                                                                                              \
        FACE(name "_nb");                                                                          \
        return handle_issue(check_nb(CALLER, to, from, bytes, UPL_BY_HANDLE));                     \
    }                                                                                              \
    EXPORTED void implicit(To to, From from, size_t bytes)                                         \
    {                                                                                              \
        FACE(name "_nbi");                                                                         \
        handle_imply(check_nb(CALLER, to, from, bytes, UPL_BY_SYNC_PENDING));                      \
    }
DEFINE_TWINS("upc_memput", __upc_checked_memput, __upc_checked_memput_nb, __upc_checked_memput_nbi,
             check_put, check_put_nb, upl_ptr, const void *)
DEFINE_TWINS("upc_memget", __upc_checked_memget, __upc_checked_memget_nb, __upc_checked_memget_nbi,
             check_get, check_get_nb, void *, upl_ptr)
DEFINE_TWINS("upc_memcpy", __upc_checked_memcpy, __upc_checked_memcpy_nb, __upc_checked_memcpy_nbi,
             check_copy, check_copy_nb, upl_ptr, upl_ptr)
DEFINE_TWINS("upc_memset", __upc_checked_memset, __upc_checked_memset_nb, __upc_checked_memset_nbi,
             check_fill, check_fill_nb, upl_ptr, int)
