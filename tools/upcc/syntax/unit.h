/* What the passes know about the file being translated. */
#ifndef UPCC_UNIT_H
#define UPCC_UNIT_H

#include "source/dialect.h"
#include "source/lex.h"
#include "syntax/node.h"

/* These bound every pass's recursion. The first is for brackets, statements and operators, the
 * second for the pointers, arrays and functions within one type. */
enum { MOST_NESTING = 10000, MOST_DERIVATIONS = 200 };

enum { MOST_BLOCK_SIZE = INT32_MAX };

/* What the command line says about optimising. Zeroed, it is the default. */
typedef struct optimisation {
    bool is_off;
    bool checks;            /* for mistakes, at run time; then it is off too */
    bool signed_wraps;      /* signed overflow is defined */
    bool aliases_freely;    /* an object may be written through a pointer of any type */
    bool checks_overflow;   /* of integers, at run time */
    bool has_loose_reals;   /* the back end may reorder their arithmetic */
    bool has_special_reals; /* their rounding, exceptions or precision may not be the default */
    bool
        is_position_independent; /* so another library may replace a function that is not static, */
    bool binds_locally;          /* unless this */
    bool reports_loops;
} optimisation;

/* Which of OpenMP's directives the back end obeys. */
typedef struct openmp_options {
    bool has_all, has_simd;
} openmp_options;

typedef struct translation_unit {
    int threads; /* 0 if dynamic */
    optimisation optimising;
    dialect language;
    openmp_options openmp;
    token_list tokens;
    node *declarations; /* those at file scope */
    symbol *implied;    /* library functions that were called undeclared, linked by `earlier` */
    int unread;         /* plain C declarations that the parser left to the C compiler */
    bool defines_main;
    bool parses_everything; /* every function is parsed, and no mistake ends the parsing */
} translation_unit;

extern translation_unit unit;

#endif
