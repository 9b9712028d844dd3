/* What the parts of the generator know about the loop nest that they are writing. Its text is both
 * UPC and, by the macros of plain.h, C.
 *
 * Each case has only a few of the features, so that most nests are simple enough to optimise, and
 * every pair of features meets in some.
 *
 * Why its behaviour is defined:
 *   bounds    every index carries its greatest value, and arrays are sized last, to fit them all
 *   races     see `role`
 *   order     an expression has no side effect that another part of its statement could notice
 *   overflow  a stored value has at most one term from an output, and the others are small
 *
 * In any text, @ stands for a suffix that makes a name unique to this case. In a type, # stands
 * where a declared name would go. */
#ifndef TESTS_LOOPS_NESTS_NEST_H
#define TESTS_LOOPS_NESTS_NEST_H

#include "support/differential.h"
#include "support/text.h"

enum { MOST_ARRAYS = 40, MOST_COUNTERS = 24, MOST_SHIFT = 5, INPUT_LIMIT = 100 };

typedef enum feature {
    HELPERS = 1 << 0,   /* small functions of numbers */
    OUTLINING = 1 << 1, /* any part of the nest may move into a function */
    MATH = 1 << 2,
    ASSERTS = 1 << 3,
    EXITS = 1 << 4,
    LONG_JUMPS = 1 << 5,
    CONDITIONS = 1 << 6,
    STATEMENT_EXPRESSIONS = 1 << 7,
    POINTERS = 1 << 8,
    LOADED_POINTERS = 1 << 9,
    PRIVATE_ARRAYS = 1 << 10,
    RECORDS = 1 << 11,
    DEPENDENCES = 1 << 12, /* outputs are read, and used more than once */
    GATHERS = 1 << 13,
    SCATTERS = 1 << 14,
    ATOMICS = 1 << 15,
    FETCHES = 1 << 16,
    INNER_LOOPS = 1 << 17,
    TILES = 1 << 18,
    BOUNDS_IN_MEMORY = 1 << 19,
    SPARSE_ROWS = 1 << 20,
    WHILES = 1 << 21,
    GRIDS = 1 << 22,
    DIVISION = 1 << 23,  /* the threads divide the outer loop's iterations */
    OBSTACLES = 1 << 24, /* synchronisation, and calls that cannot be seen through */
    FEATURE_COUNT = 25,

    /* These follow from the outputs' type. */
    INTEGERS = 1 << 25,
    WRAPPING = 1 << 26,
    HEADROOM = 1 << 27, /* no value comes near its limits */

    /* And these from the place in the nest. */
    MAY_BREAK = 1 << 28,
    MAY_CONTINUE = 1 << 29,
    MAY_RETURN = 1 << 30
} feature;

/* An index from 0 to `most`; or if it is global, below (most + 1) * THREADS. */
typedef struct term {
    const char *text;
    int most;
    bool is_global;
} term;

typedef struct number_type {
    const char *name, *kind; /* in C, and to the harness */
    unsigned features;
    bool has_atomics;
} number_type;

/* Why the accesses to an array do not race. An index that is not global counts from the start of a
 * range, which differs for each thread and may be on any of them. */
typedef enum role {
    INPUT,  /* it is never written */
    OUTPUT, /* each thread keeps to its range, unless they take turns */
    OWNED,  /* its one index is the counter of the divided loop */
    TALLY   /* it takes only atomic additions */
} role;

typedef enum shape {
    VECTOR, /* a[start + i] */
    RANGES, /* a[thread][i] */
    GRID    /* a[start + i][y][x] */
} shape;

typedef struct array {
    const char *name;
    const number_type *type;
    role role;
    shape shape;
    const char *block;    /* "0" if it is indefinite */
    const char *thread;   /* the number of this thread's range */
    const char *contents; /* the harness's `pattern` and `limit` */
    bool is_private, is_allocated, has_records;
    bool is_skewed;   /* the ranges start half a span late */
    bool is_reserved; /* for the statement that made it */

    /* The pointer that last led to it, which is good within that function. */
    struct route {
        const char *pointer, *function;
        int shift;
        bool is_global;
    } route;
} array;

typedef struct function {
    const char *name, *parameters, *arguments, *locals, *results;
    int names;
    bool is_closed; /* it takes no more parameters */
    struct function *caller;
} function;

/* What the code around a statement offers it. */
typedef struct scope {
    term counters[MOST_COUNTERS]; /* and other variables that serve as indices; innermost last */
    int counter_count;
    term own;       /* the counter of the divided loop, or no text */
    unsigned jumps; /* MAY_BREAK and the like */
    int budget;     /* of iterations for the loops within */
    int depth;      /* of compound productions, which bounds their recursion */
} scope;

typedef struct nest_state {
    unsigned features;
    const number_type *type; /* of the outputs */
    const char *block;       /* of most arrays */
    bool takes_turns;
    int table_size;   /* of the ranges that irregular indices cover */
    int span, planes; /* of each thread's range: in a grid the second, else the first */
    int grid_rows, grid_columns;
    array arrays[MOST_ARRAYS];
    int array_count, names;
    function *function;
    scope scope;

    /* The program's text. `setup` and `results` run on each thread, before and after the nest. */
    const char *globals, *early_functions, *late_functions, *setup, *results;
} nest_state;

extern nest_state nest;

/* Drops a case that has grown too large, and makes other choices. */
_Noreturn void start_again(void);

static inline bool has(unsigned features)
{
    return ((nest.features | nest.scope.jumps) & features) == features;
}

static inline bool wants(unsigned features, int percent)
{
    return has(features) && chance(percent);
}

/* grammar.c */

/* Text for `expand`, or a function that makes it. */
typedef struct production {
    unsigned needs;
    int weight;
    const char *pattern;
    const char *(*make)(void);
} production;

/* Formats, and then replaces from left to right:
 *     $i  an input, from 0 to 99      $o  an output          $c  a condition
 *     $n  an int from 0 to 127        $t  an irregular one   $r  one that is seldom true
 *     $v  a number from 0 to 511      $T  their type         $s  a statement
 *     $0, $1  new names */
__attribute__((format(printf, 1, 2))) const char *expand(const char *format, ...);
const char *produce(const production *choices, size_t count);
#define PRODUCE(choices) produce(choices, COUNT_OF(choices))
const char *indented(const char *code);

/* functions.c */
const char *local_name(const char *stem);
const char *global_name(const char *stem);
const char *declarator(const char *type, const char *name);
const char *new_local(const char *type, const char *value);
const char *new_variable(const char *type, const char *value);
const char *define(const char *result, const char *parameters, const char *body);
const char *outline_statement(const char *(*make)(void));
const char *outline_value(const char *(*make)(void));

/* arrays.c */
extern const number_type *const int_type;
const number_type *any_type(void);
const char *any_block(void);
array *new_array(role use, const number_type *type);
array *new_grid(role use);
array *new_indices(const char *pattern, const char *limit);
array *twin_of(const array *model);
array *some_array(role use);
const char *element_type(const array *of);
const char *range_start(const array *of);
const char *declare_arrays(void);
const char *share_arrays(void);

/* routes.c */
const char *direct_row(array *of, term index);
const char *row_of(array *of, term index);
const char *element_of(array *of, term index);
const char *pointer_type(const array *of);
const char *pointer_to(array *of, int most);

/* indices.c */
void add_counter(term counter);
term innermost(void);
term folded(term index);
term linear_index(void);
term irregular_index(void);
term index_from(const char *number);

/* values.c */
const char *any_input(void);
const char *any_output(void);
const char *irregular_output(void);
const char *small_number(void);
const char *any_value(void);
const char *any_condition(void);
const char *rare_condition(void);

/* statements.c */
const char *any_statement(void);
const char *statement_using(term index);

/* index_variables.c */
const char *index_and_its_use(void);

/* atomics.c */
const char *plain_atomic(void);
const char *fetching_atomic(void);

/* loops.c */
const char *any_loop(void);
const char *outer_loop(void);
int take_trips(void);
const char *divide(array *model, term counter, const char *owner);
const char *loop_body(term counter, unsigned jumps);

/* while_loops.c */
const char *while_loop(void);

/* grids.c */
const char *grid_loops(void);

#endif
