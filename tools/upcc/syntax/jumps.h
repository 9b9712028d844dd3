/* setjmp, and the other functions that a jump may return from. */
#ifndef UPCC_SYNTAX_JUMPS_H
#define UPCC_SYNTAX_JUMPS_H

#include "source/token.h"

/* A bit for each of them. */
typedef unsigned setjmp_set;

setjmp_set setjmp_named(const token *word);

#endif
