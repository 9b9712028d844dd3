/* The loop optimiser. It runs one way, through three folders, each of which uses only those before:
 *
 *     analyse   gives each loop nest a representation of its own, and finds out what that does;
 *     plan      decides, as plain data, how each access is made; --report-loops prints that;
 *     emit      turns a plan into rewrites of the syntax tree, for the lowering. */
#ifndef UPCC_OPTIMISE_H
#define UPCC_OPTIMISE_H

#include "syntax/rewrite.h"

/* After the whole file has been parsed and checked. */
additions optimise(void);

#endif
