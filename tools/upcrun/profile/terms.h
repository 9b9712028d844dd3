/* A profile's words, which are those of the program's face. Those of types and operations need no
 * escaping. */
#ifndef UPCRUN_PROFILE_TERMS_H
#define UPCRUN_PROFILE_TERMS_H

#include "memory/types.h"

typedef struct profile_terms {
    const char *face;
    const char *rank;
    const char *threads;     /* of a rank */
    const char *beginning;   /* of the run */
    const char *trip_advice; /* for lines that pay round trips; indented as in the summary */
    bool has_fixed_domains;  /* which the program did not choose, so only what it used is listed */
    const char *types[TYPE_TABLE_SIZE]; /* NULL where it is the C API's */
    const char *get, *cswap;
} profile_terms;

/* The C API's, if there is no such face. */
const profile_terms *terms_of(const char *face);

/* The type and the operation must exist. */
const char *terms_type(const profile_terms *terms, upl_type type);
const char *terms_op(const profile_terms *terms, upl_op op);

#endif
