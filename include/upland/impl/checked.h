/* A file compiled with UPLAND_CHECK has no inline accesses, and calls the twins of the library's
 * functions, which check and then go on. They find the caller's line by their return address. */
#ifndef UPLAND_IMPL_CHECKED_H
#define UPLAND_IMPL_CHECKED_H

#pragma redefine_extname upl_impl_access upl_impl_checked_access
#pragma redefine_extname upl_impl_atomic upl_impl_checked_atomic
#pragma redefine_extname upl_atomic_start_any upl_impl_checked_atomic_start_any
#pragma redefine_extname upl_put upl_impl_checked_put
#pragma redefine_extname upl_put_nb upl_impl_checked_put_nb
#pragma redefine_extname upl_put_nbi upl_impl_checked_put_nbi
#pragma redefine_extname upl_get upl_impl_checked_get
#pragma redefine_extname upl_get_nb upl_impl_checked_get_nb
#pragma redefine_extname upl_get_nbi upl_impl_checked_get_nbi
#pragma redefine_extname upl_copy upl_impl_checked_copy
#pragma redefine_extname upl_copy_nb upl_impl_checked_copy_nb
#pragma redefine_extname upl_copy_nbi upl_impl_checked_copy_nbi
#pragma redefine_extname upl_fill upl_impl_checked_fill
#pragma redefine_extname upl_fill_nb upl_impl_checked_fill_nb
#pragma redefine_extname upl_fill_nbi upl_impl_checked_fill_nbi
#pragma redefine_extname upl_sync upl_impl_checked_sync
#pragma redefine_extname upl_test upl_impl_checked_test
#pragma redefine_extname upl_sync_pending upl_impl_checked_sync_pending
#pragma redefine_extname upl_lock upl_impl_checked_lock
#pragma redefine_extname upl_try_lock upl_impl_checked_try_lock
#pragma redefine_extname upl_unlock upl_impl_checked_unlock

UPL_IMPL_BEGIN

/* If this is anywhere in a program, the library keeps track of all its allocations. */
extern char upl_impl_is_checked;
__attribute__((weak)) char upl_impl_is_checked; /* NOLINT(misc-definitions-in-headers) */

UPL_IMPL_END

#endif
