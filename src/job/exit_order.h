/* Where the job ends, among all that exit runs. That is, in order:
 *
 *     exit handlers and C++ destructors, newest first; among them, the one that upl_init registers
 *     the executable's destructors
 *     each library's, before those of the libraries that it needs; among them, Upland's
 *
 * The job ends in that handler, unless a face has asked for a late end: then in that destructor.
 * If a library's constructor called upl_init, the handler comes last of all, and so a job that uses
 * UCX or PMIx ends in the destructor too. */
#ifndef JOB_EXIT_ORDER_H
#define JOB_EXIT_ORDER_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct exit_progress {
    bool (*_Atomic is_face_in_use)(void); /* NULL unless a face has asked for a late end */

    /* Written by the thread that exits. */
    atomic_bool is_global; /* see collective/global_exit.h */
    atomic_bool has_run_handler, has_run_destructor, is_finishing;
    int status; /* 0 until the handler has run */
} exit_progress;

/* Whether UCX and PMIx will still work in Upland's destructor. */
bool exit_order_spares_network(void);

#endif
