/* What the functions of the C library, the compiler and <upc.h> do, as far as loops need to know.
 */
#ifndef UPCC_ANALYSE_LIBRARY_H
#define UPCC_ANALYSE_LIBRARY_H

#include "syntax/node.h"

/* None but the first and the last two synchronises, or reaches another host. */
typedef enum library_role {
    LIBRARY_UNKNOWN,
    LIBRARY_FIRST_ARGUMENT, /* gives that */
    LIBRARY_NOTHING,
    LIBRARY_THREAD_OF,
    LIBRARY_ARITHMETIC, /* reads only its arguments, and writes at most errno */
    LIBRARY_MEMORY,     /* and what they point to */
    LIBRARY_STATEFUL,   /* and a state of its own */
    LIBRARY_OUTPUT,     /* the same, but it writes no string after its first argument */
    LIBRARY_INPUT,      /* may wait for anything, but keeps no pointer */
    LIBRARY_FATAL       /* ends the job at once */
} library_role;

/* The name of what this calls, if the system's headers declare that or it is a builtin; or "". */
const char *library_callee(const node *call);

library_role library_role_of(const node *call);

#endif
