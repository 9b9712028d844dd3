/* The words of a checked program's reports: "rank 1: file.c:12: what; fix". */
#ifndef DIAGNOSE_CHECK_REPORT_H
#define DIAGNOSE_CHECK_REPORT_H

#include "diagnose/check/check.h"

typedef enum touch_kind {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_ATOMIC,
    TOUCH_LOCK,
    TOUCH_KINDS
} touch_kind;

/* Who did it: a rank of any host, its line, and the routine of a face or NULL. */
typedef struct origin {
    int rank;
    site where;
    const char *routine;
} origin;

/* This rank's call that returns to `caller`. */
static inline origin origin_here(uintptr_t caller)
{
    return (origin){upl_impl_job.rank, site_of_caller(caller), face_routine()};
}

/* Ends the job. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(2) _Noreturn void report_mistake(origin who, const char *format, ...);

/* Printed once in the job for each pair of lines, `who`'s and `other`. */
UPL_IMPL_COLD UPL_IMPL_PRINTF(4) void report_warning(const check_state *check, origin who,
                                                     site other, const char *format, ...);

/* Lets rank 0 hear other hosts' warnings. */
void report_register(check_state *check);

phrase report_place(site where);

/* For a pointer that is null, or is in no rank's memory. */
UPL_IMPL_COLD _Noreturn void report_wild(origin who, touch_kind what, upl_ptr at, uint64_t bytes);

/* These two are for memory of the caller's host, and say what shadow_touch found. */
UPL_IMPL_COLD _Noreturn void report_outside(const check_state *check, origin who, touch_kind what,
                                            upl_ptr at, uint64_t bytes);
void report_conflict(const check_state *check, int rank, upl_ptr at, use_id use, use_id conflict);

/* For that rank's copy of bytes that start in a variable or its padding, and end past it. */
UPL_IMPL_COLD _Noreturn void report_outside_variable(origin who, touch_kind what,
                                                     const program_variable *of, uintptr_t address,
                                                     uint64_t bytes, int rank);

/* For memory of the caller's host, that shadow_close refused. */
UPL_IMPL_COLD _Noreturn void report_bad_free(const check_state *check, origin who, upl_ptr at);

/* Call while the program starts. The name must last. */
void report_name_static(check_state *check, uint64_t offset, const char *name);

#endif
