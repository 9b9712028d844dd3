/* Calls of <upc_atomic.h>'s operations, and the plain updates that an atomic could perform. */
#ifndef UPCC_SYNTAX_ATOMIC_H
#define UPCC_SYNTAX_ATOMIC_H

#include "syntax/node.h"

typedef enum atomic_argument {
    ATOMIC_DOMAIN,
    ATOMIC_FETCHED,
    ATOMIC_OPERATION,
    ATOMIC_TARGET,
    ATOMIC_FIRST_OPERAND,
    ATOMIC_SECOND_OPERAND,
    ATOMIC_ARGUMENTS
} atomic_argument;

typedef struct atomic_call {
    const char *form; /* what follows "upc_atomic_" in its name */
    const node *arguments[ATOMIC_ARGUMENTS];
} atomic_call;

/* False too if it has too few or too many arguments, which is for the C compiler to report. */
bool atomic_call_of(const node *call, atomic_call *found);

/* Whether it is over when it returns. */
bool atomic_call_blocks(const atomic_call *call);

/* The first number that an argument points to, before its conversion; or NULL if there is none, or
 * if their sizes differ. A plain char gives way to any other, since it may stand for raw bytes. */
const type *atomic_guess_type(const atomic_call *call);

/* Whether it is a relaxed `x op= y`, `x++` or the like on a shared number, whose value is not used,
 * and which gives the same result with y converted to x's type first. Its owner can then do it. */
bool node_is_owners_update(const node *update);

/* The same for `x = y`, which may be marked like such an update. */
bool node_is_word_assignment(const node *update);

#endif
