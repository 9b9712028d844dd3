/* The checked forms of the calls that touch global memory. Each takes the return address of the
 * program's call, and ends in the unchecked form. */
#ifndef DIAGNOSE_CHECK_TWINS_H
#define DIAGNOSE_CHECK_TWINS_H

#include "diagnose/check/report.h"

#include <upland/domain.h>

/* Only in a function that the program calls directly. */
#define CALLER ((uintptr_t)__builtin_return_address(0))

void check_put(uintptr_t caller, upl_ptr to, const void *from, size_t bytes);
void check_get(uintptr_t caller, void *to, upl_ptr from, size_t bytes);
void check_copy(uintptr_t caller, upl_ptr to, upl_ptr from, size_t bytes);
void check_fill(uintptr_t caller, upl_ptr to, int byte, size_t bytes);

upl_handle check_put_nb(uintptr_t caller, upl_ptr to, const void *from, size_t bytes,
                        upl_completion completion);
upl_handle check_get_nb(uintptr_t caller, void *to, upl_ptr from, size_t bytes,
                        upl_completion completion);
upl_handle check_copy_nb(uintptr_t caller, upl_ptr to, upl_ptr from, size_t bytes,
                         upl_completion completion);
upl_handle check_fill_nb(uintptr_t caller, upl_ptr to, int byte, size_t bytes,
                         upl_completion completion);

/* upl_sync if it `waits`, otherwise upl_test. */
bool check_sync(upl_handle handle, bool waits);

/* Only checks, before a scalar access. */
void check_scalar(uintptr_t caller, touch_kind what, upl_ptr at, size_t bytes, upl_order order);

/* Before a signal: checks its word, and delivers the withheld copies that it must follow. */
void check_signal(uintptr_t caller, upl_ptr word);

/* Only checks, before a lock is taken or given up. */
void check_lock(uintptr_t caller, upl_ptr lock);

/* An atomic operation's private pointers. Any may be NULL. */
typedef struct atomic_pointers {
    const void *fetched, *a, *b;
} atomic_pointers;

/* This one only checks. `type` is the target's, or 0 if that is not known. */
void check_atomic(uintptr_t caller, upl_domain domain, upl_type type, upl_ptr target,
                  const atomic_pointers *pointers);

/* After that, result_begin for one that is relaxed and non-blocking. `fetched` may be NULL. */
withheld_result check_begin_fetch(uintptr_t caller, upl_domain domain, void *fetched);

/* In a separate face's transfer, the local side must not run past the variable or the symmetric
 * object that it starts in. */
void check_local_buffer(uintptr_t caller, touch_kind what, const void *start, size_t bytes);

#endif
