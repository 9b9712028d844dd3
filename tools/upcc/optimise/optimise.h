/* The loop optimiser. It runs one way, through these folders:
 *
 *     analyse   gives each loop nest a representation of its own, and finds out what that does;
 *     plan      decides, as plain data, how each access is made; --report-loops prints that;
 *     emit      turns a plan into rewrites of the syntax tree, for the lowering.
 *
 * Before them, `inline` may give the file a new text, with the analysis to guide it. */
#ifndef UPCC_OPTIMISE_H
#define UPCC_OPTIMISE_H

#include "syntax/rewrite.h"

/* After the whole file has been parsed and checked, and analysis_start. */
additions optimise(void);

#endif
