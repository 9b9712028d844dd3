#include "lazy/failure.h"

#include "base/status.h"
#include "thread/mutex.h"

#include <string.h>

enum { MESSAGES_KEPT = 1024 };

static mutex lock;
static uint64_t latest_serial;                            /* guarded */
static char messages[MESSAGES_KEPT][STATUS_MESSAGE_SIZE]; /* guarded; a ring, by serial number */

failure failure_record(upl_status status)
{
    if ((unsigned)status > UINT8_MAX)
        status = status_fail(UPL_ERR_FAILED,
                             "a lazy value's function returned %d, which is no "
                             "upl_status; return UPL_OK or upl_fail(...)",
                             (int)status);
    else if (*status_message() == '\0')
        status_fail(status,
                    "a lazy value's function returned status %d with no message; use upl_fail",
                    (int)status);
    mutex_lock(&lock);
    uint64_t serial = ++latest_serial;
    memcpy(messages[serial % MESSAGES_KEPT], status_message(), STATUS_MESSAGE_SIZE);
    mutex_unlock(&lock);
    return serial << FAILURE_SERIAL_AT | (failure)status << FAILURE_STATUS_AT | CELL_FAILED;
}

upl_status failure_recall(failure recorded)
{
    upl_status status = failure_status(recorded);
    if (recorded == FAILURE_CANCELLED)
        return status_fail(status, "a memo table that this value needs was cancelled");
    if (recorded == FAILURE_ABANDONED)
        return status_fail(status, "another thread has this work; return this status");

    uint64_t serial = recorded >> FAILURE_SERIAL_AT;
    mutex_lock(&lock);
    if (latest_serial - serial < MESSAGES_KEPT)
        memcpy(status_message(), messages[serial % MESSAGES_KEPT], STATUS_MESSAGE_SIZE);
    else
        status_fail(status,
                    "this lazy value failed earlier, with status %d; only the latest %d "
                    "failures keep their messages",
                    (int)status, MESSAGES_KEPT);
    mutex_unlock(&lock);
    return status;
}
