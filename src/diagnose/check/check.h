/* The checker (docs/checking.md): its state in a rank, and starting it. */
#ifndef DIAGNOSE_CHECK_CHECK_H
#define DIAGNOSE_CHECK_CHECK_H

#include "diagnose/check/buffers.h"
#include "diagnose/check/interval.h"
#include "diagnose/check/quarantine.h"
#include "diagnose/check/shadow.h"
#include "observe/symbols.h"

/* job->check, which is NULL unless the program is checked. */
typedef struct check_state {
    job_state *job;
    shadow_map shadow;
    interval_clock clock;
    quarantine quarantine;
    watch_list buffers;
    variable_table variables;
    const struct static_name *_Atomic static_names; /* a list that only grows; see report.c */
} check_state;

/* Registers the checker if any of the program's files is checked, and the job has not begun. A
 * constructor does so; call it from any other that may come first and join the job. */
void check_prepare(void);

/* For upl_init: the first before the network starts, and the second once the zones are mapped.
 * They do nothing unless the checker is registered. */
upl_status check_start(job_state *job);
upl_status check_map_shadow(job_state *job);

#endif
