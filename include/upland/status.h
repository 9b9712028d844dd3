/* Errors.
 *
 * A call that can fail at run time returns a upl_status, writes its outputs only on success, and
 * on failure leaves a message that names the call, the values and the fix. A call that returns no
 * status cannot fail unless it is misused; misuse ends the job with such a message.
 *
 *     if (upl_alloc(bytes, &buffer) != UPL_OK)
 *         fprintf(stderr, "%s\n", upl_error_message());
 */
#ifndef UPLAND_STATUS_H
#define UPLAND_STATUS_H

#include <upland/impl/compiler.h>

UPL_IMPL_BEGIN

typedef enum upl_status {
    UPL_OK = 0,
    UPL_ERR_ARGUMENT,  /* an argument or a setting is invalid */
    UPL_ERR_MISMATCH,  /* the ranks passed different arguments to a collective call */
    UPL_ERR_MEMORY,    /* not enough memory or address space */
    UPL_ERR_LIMIT,     /* a documented limit was reached */
    UPL_ERR_STATE,     /* the call is not allowed now, such as before upl_init */
    UPL_ERR_SYSTEM,    /* the operating system refused */
    UPL_ERR_FAILED,    /* the program called upl_fail */
    UPL_ERR_CYCLE,     /* a lazy value depends on itself */
    UPL_ERR_CANCELLED, /* a memo table was cancelled */
    UPL_ERR_ABANDONED  /* only within a lazily claimed function: its work is a duplicate */
} upl_status;

/* The message of the calling thread's latest failure, or "". Its next failure overwrites it. */
const char *upl_error_message(void);

/* Sets that message, printf-style, and returns UPL_ERR_FAILED. The arguments may include it. */
UPL_IMPL_PRINTF(1) upl_status upl_fail(const char *format, ...);

/* Unless `status` is UPL_OK, ends the job with upl_error_message() and exit status 1. */
void upl_check(upl_status status);

UPL_IMPL_END

#endif
