/* What UPC keeps for a job. */
#ifndef UPC_STATE_H
#define UPC_STATE_H

#include "job/job.h"
#include "sync/wide.h"

/* Constructors run one at a time, and so do a rank's collective calls. That guards every field that
 * does not say otherwise. Zeroed is valid. */
typedef struct job_upc {
    wide_locks wide_locks;        /* written once, before main */
    struct __upc_module *modules; /* those that have statics, newest first */
    int next_lock_owner;          /* for upc_all_lock_alloc */

    struct io_file *files; /* the open ones, newest first */
    uint64_t last_file_serial;
    bool awaits_io_at_exit;
} job_upc;

/* Creates it at its first use. Generated code runs after that, and may use this_job.upc. */
job_upc *upc_state(void);

#endif
