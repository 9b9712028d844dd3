/* Non-blocking copying. Until a transfer is synced, do not use its destination or change its
 * source. Between hosts it proceeds while the caller computes; on one host it is complete on
 * return.
 *
 *     upc_handle_t next = upc_memget_nb(spare, &rows[i + 1], sizeof spare);
 *     work_on(current);
 *     upc_sync(next);
 */
#ifndef UPC_NB_H
#define UPC_NB_H

#include <stddef.h>
#include <upc_handle.h>

#ifdef UPLAND_CHECK
#pragma redefine_extname upc_memcpy_nb __upc_checked_memcpy_nb
#pragma redefine_extname upc_memget_nb __upc_checked_memget_nb
#pragma redefine_extname upc_memput_nb __upc_checked_memput_nb
#pragma redefine_extname upc_memset_nb __upc_checked_memset_nb
#pragma redefine_extname upc_memcpy_nbi __upc_checked_memcpy_nbi
#pragma redefine_extname upc_memget_nbi __upc_checked_memget_nbi
#pragma redefine_extname upc_memput_nbi __upc_checked_memput_nbi
#pragma redefine_extname upc_memset_nbi __upc_checked_memset_nbi
#endif

upc_handle_t upc_memcpy_nb(shared void *__to, shared const void *__from, size_t __bytes);
upc_handle_t upc_memget_nb(void *__to, shared const void *__from, size_t __bytes);
upc_handle_t upc_memput_nb(shared void *__to, const void *__from, size_t __bytes);
upc_handle_t upc_memset_nb(shared void *__to, int __byte, size_t __bytes);

/* upc_synci completes these. */
void upc_memcpy_nbi(shared void *__to, shared const void *__from, size_t __bytes);
void upc_memget_nbi(void *__to, shared const void *__from, size_t __bytes);
void upc_memput_nbi(shared void *__to, const void *__from, size_t __bytes);
void upc_memset_nbi(shared void *__to, int __byte, size_t __bytes);

#endif
