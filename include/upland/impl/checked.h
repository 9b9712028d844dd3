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
#pragma redefine_extname upl_put_strided upl_impl_checked_put_strided
#pragma redefine_extname upl_put_strided_nb upl_impl_checked_put_strided_nb
#pragma redefine_extname upl_put_strided_nbi upl_impl_checked_put_strided_nbi
#pragma redefine_extname upl_put_strided_signal upl_impl_checked_put_strided_signal
#pragma redefine_extname upl_put_strided_signal_nb upl_impl_checked_put_strided_signal_nb
#pragma redefine_extname upl_put_strided_signal_nbi upl_impl_checked_put_strided_signal_nbi
#pragma redefine_extname upl_get_strided upl_impl_checked_get_strided
#pragma redefine_extname upl_get_strided_nb upl_impl_checked_get_strided_nb
#pragma redefine_extname upl_get_strided_nbi upl_impl_checked_get_strided_nbi
#pragma redefine_extname upl_get_indexed upl_impl_checked_get_indexed
#pragma redefine_extname upl_get_indexed_nb upl_impl_checked_get_indexed_nb
#pragma redefine_extname upl_get_indexed_nbi upl_impl_checked_get_indexed_nbi
#pragma redefine_extname upl_put_indexed upl_impl_checked_put_indexed
#pragma redefine_extname upl_put_indexed_nb upl_impl_checked_put_indexed_nb
#pragma redefine_extname upl_put_indexed_nbi upl_impl_checked_put_indexed_nbi
#pragma redefine_extname upl_atomic_indexed_any upl_impl_checked_atomic_indexed_any
#pragma redefine_extname upl_impl_atomic_indexed upl_impl_checked_atomic_indexed
#pragma redefine_extname upl_sync upl_impl_checked_sync
#pragma redefine_extname upl_test upl_impl_checked_test
#pragma redefine_extname upl_sync_pending upl_impl_checked_sync_pending
#pragma redefine_extname upl_lock upl_impl_checked_lock
#pragma redefine_extname upl_try_lock upl_impl_checked_try_lock
#pragma redefine_extname upl_unlock upl_impl_checked_unlock
#pragma redefine_extname upl_impl_wait upl_impl_checked_wait
#pragma redefine_extname upl_signal upl_impl_checked_signal
#pragma redefine_extname upl_put_signal upl_impl_checked_put_signal
#pragma redefine_extname upl_put_signal_nb upl_impl_checked_put_signal_nb
#pragma redefine_extname upl_put_signal_nbi upl_impl_checked_put_signal_nbi
#pragma redefine_extname upl_wait_all upl_impl_checked_wait_all
#pragma redefine_extname upl_wait_any upl_impl_checked_wait_any
#pragma redefine_extname upl_wait_some upl_impl_checked_wait_some

UPL_IMPL_BEGIN

/* If this is anywhere in a program, the library keeps track of all its allocations. */
extern char upl_impl_is_checked;
__attribute__((weak)) char upl_impl_is_checked; /* NOLINT(misc-definitions-in-headers) */

/* The checker may believe the processor's watchpoints only where each load is one that the source
 * makes. A later subsection follows all the file's functions. */
#if !defined(__OPTIMIZE__) && !defined(__UPC__) && defined(__x86_64__)
void upl_impl_note_unoptimised(const void *first, const void *end);

__attribute__((constructor)) static void upl_impl_note_this_file(void)
{
    const void *first, *end;
    __asm__(".pushsection .text, 1\n1:\n.popsection\n"
            "lea {.text(%%rip), %0|%0, [rip + .text]}\n"
            "lea {1b(%%rip), %1|%1, [rip + 1b]}"
            : "=r"(first), "=r"(end));
    upl_impl_note_unoptimised(first, end);
}
#endif

UPL_IMPL_END

#endif
