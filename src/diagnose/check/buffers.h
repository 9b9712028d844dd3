/* Watching the local buffers of a rank's non-blocking operations, from their start until the
 * program completes them.
 *
 * A source is copied, and compared at its sync. A result is withheld: the operation fills a copy,
 * and the program's bytes hold poison until it is completed. So an early read is wrong even where
 * nothing sees it. Three things do: the checked calls, the code that upcc has instrumented, and
 * watchpoints.
 *
 *     withheld_result got = result_begin((buffer){caller, to, bytes, NULL});
 *     return result_withhold(got, upl_get_nb(got.room, from, bytes), UPL_BY_HANDLE);
 */
#ifndef DIAGNOSE_CHECK_BUFFERS_H
#define DIAGNOSE_CHECK_BUFFERS_H

#include "access/shape.h"
#include "base/ticket.h"
#include "diagnose/check/byte_set.h"
#include "memory/checker.h"

enum { BUFFER_SITES = 1024 };

/* Zeroed, it is ready. Its lock guards every change. */
typedef struct watch_list {
    ticket_lock lock;
    struct watch *first, *last; /* by serial; while there is any, it has a count of pending_raise */
    _Atomic uint64_t latest;    /* serial; that operation has been started */
    _Atomic uint64_t latest_implicit;
    _Atomic uint64_t latest_copy; /* to this rank's global memory; 0 once it is delivered */
    result_queue *queues;         /* of other watches; each has a count of pending_raise too */
    _Atomic size_t count, result_count;
    _Atomic size_t source_bytes;
    uint32_t starts[BUFFER_SITES]; /* of results, by a hash of the caller */
    byte_set withheld;             /* each of these bytes holds poison */
} watch_list;

/* A local buffer: adjacent bytes, or the local side of a strided transfer. */
typedef struct buffer {
    uintptr_t caller; /* where the program's call returns to */
    const void *address;
    size_t bytes;
    const transfer_shape *shape; /* or NULL */
} buffer;

/* Call after starting an operation, with its handle. Returns the one to give the program. */
upl_handle buffers_watch_source(buffer source, upl_handle started, upl_completion completion);

typedef struct withheld_result {
    void *room;          /* for the operation to fill */
    struct watch *watch; /* if NULL, `room` is the program's own; otherwise it is packed */
} withheld_result;

/* Call these around the start of an operation. The second is given its handle, and returns the one
 * to give the program. */
withheld_result result_begin(buffer destination);
upl_handle result_withhold(withheld_result begun, upl_handle started, upl_completion completion);

/* The checker's hooks for a result_queue. */
void *results_withhold_in(result_queue *queue, uint64_t number, uintptr_t caller, void *result,
                          size_t bytes);
void results_deliver(result_queue *queue, uint64_t number);

/* For an access by the call that returns to `caller`: ends the job if it is to a withheld byte. */
void results_access(uintptr_t caller, const void *address, size_t bytes, bool writes);

/* Whether all these few bytes are. */
bool result_is_withheld(const char *address, size_t bytes);

/* Why operations are being completed. Sources are compared only at a checked sync of their own
 * thread, since elsewhere their lifetime may be over. At the program's exit nothing is reported. */
typedef enum completion_cause { BY_SYNC, BY_OTHER_CALL, BY_EXIT } completion_cause;

/* Completes what has been started, delivers the results, and stops watching. */
void buffers_complete(completion_cause cause);

/* The same for a handle's operation and all earlier ones. Returns false if the handle was not given
 * here, so that the caller has yet to check it and to wait for it. */
bool buffers_sync(upl_handle handle, completion_cause cause);

/* The same for the latest that is UPL_BY_SYNC_PENDING. */
void buffers_sync_implicit(void);

/* A signal to this rank follows the copies to it. The first is given the handle of one that is
 * withheld; the second delivers all such. */
void buffers_note_copy(upl_handle withheld);
void buffers_deliver_copies(void);

#endif
