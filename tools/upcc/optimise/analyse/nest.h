/* A loop nest, in the optimiser's own representation: structured statements that assign trees to
 * variables, and in which every use of memory is explicit. The functions that it calls are inlined,
 * where they can be. It is for analysis and for slices; what runs is the user's own text.
 *
 * Everything that happens in it has a *position*, which grows in the order of the source. */
#ifndef UPCC_ANALYSE_NEST_H
#define UPCC_ANALYSE_NEST_H

#include "optimise/analyse/expr.h"

typedef struct loop_ir loop_ir;
typedef struct statement statement;

/* Why something cannot be done, for --report-loops. */
typedef struct reason {
    const char *cause;  /* NULL if it can */
    const char *advice; /* or NULL */
} reason;

/* Variables */

typedef struct occurrence {
    int position;
    bool reads, writes;
    const loop_ir *always_in; /* the loop whose every iteration reaches it, or NULL */
    char reduction;           /* if it is all of an integer's v op= e, then op, with + for - */
    const struct occurrence *earlier;
} occurrence;

/* An object that only its name reaches, or a temporary. */
typedef struct variable {
    int number;
    scalar type;
    const symbol *object; /* NULL for a temporary, and for a callee's own */
    bool is_transient;    /* it is declared within a loop's test or step */
    int64_t bytes; /* if it is a small aggregate, of which an inspector can keep a copy; or 0 */
    const occurrence *latest;
    int writes;
    const expr *definition; /* the value last assigned, if it is local to the nest */
    struct variable *next;
} variable;

/* Accesses */

/* An lvalue, or the record that an arrow selects from, as an element of an array. */
typedef struct cell {
    int number;
    const node *lvalue; /* bare; NULL for what a library's argument points to */
    bool is_pointee;
    const type *type;
    const expr *address;
    const expr *size, *block;
    const expr *root, *index; /* of a[i][j]: a, and the elements from there; or NULL */
    const struct cell *whole; /* that this is a part of, or NULL */
} cell;

/* An inlined call. */
typedef struct call_site {
    const node *call, *definition;
    const struct call_site *caller; /* that it is made in, or NULL */
} call_site;

typedef struct access {
    int number, position;
    const node *at;     /* the lvalue or the call in the nest's own text that makes it */
    const node *source; /* the same in the innermost callee's text */
    const call_site *callers;
    const node *update;   /* the assignment, the step or the atomic call; or NULL */
    const cell *cell;     /* NULL if only its object is known, or not even that */
    const symbol *object; /* the named one that it is a part of, or NULL */
    const type *type;     /* NULL if it may be of any */
    variable *aggregate;  /* that stands for its object, or NULL */
    bool reads, writes;
    bool is_shared;
    bool is_atomic, fetches;
    bool is_ordered;          /* strict, volatile or _Atomic */
    bool is_in_call;          /* so it stays as the callee has it */
    bool is_isolated;         /* it is to a library's own state, which nothing else reaches */
    const loop_ir *loop;      /* the innermost */
    const loop_ir *always_in; /* as for an occurrence */
    struct access *next;
} access;

/* Statements */

typedef struct statement_list {
    statement *first, *last;
} statement_list;

typedef enum statement_kind {
    STATEMENT_ASSIGN, /* target = value */
    STATEMENT_READ,   /* target = the access; without a target, its value is not followed */
    STATEMENT_WRITE,  /* the access = value */
    STATEMENT_ATOMIC, /* target, if there is one, gets the old value */
    STATEMENT_IF,     /* if (value) body else otherwise */
    STATEMENT_BLOCK,  /* a body that a jump may leave */
    STATEMENT_LOOP,
    STATEMENT_JUMP, /* to the end of `leaves`, a block or a loop */
    STATEMENT_EXIT  /* from the nest */
} statement_kind;

typedef enum exit_kind {
    EXIT_BY_JUMP,
    EXIT_NORETURN, /* into code that never returns, as by exit or longjmp */
    EXIT_FATAL,    /* and that ends the job, with no use of shared memory */
    EXIT_BLIND     /* or of any variable: a failed assertion */
} exit_kind;

/* The arguments of upc_atomic_relaxed, as far as they are known. */
typedef struct atomic_operands {
    const expr *domain, *operation, *fetches, *a, *b;
} atomic_operands;

struct statement {
    statement_kind kind;
    int position;
    variable *target;
    const expr *value;
    access *access;
    const access *copied; /* the read that gives a record that it writes, or NULL */
    const atomic_operands *atomic;
    statement_list body, otherwise;
    loop_ir *loop;
    const statement *leaves;
    exit_kind exit;
    const node *source; /* of an exit */
    statement *next;
};

/* The variable or the aggregate, or NULL. */
static inline const variable *written_by(const statement *any)
{
    return any->kind == STATEMENT_WRITE ? any->access->aggregate : any->target;
}

/* A value, and the statements that come before it. */
typedef struct clause {
    statement_list statements;
    const expr *value;
    struct clause *next;
} clause;

/* What some code may do, besides its accesses. */
typedef struct effects {
    reason synchronisation;
    bool may_reach_forall;
    const node *jump_out; /* one that leaves it and goes on */
    int noreturn_exits;
    exit_kind weakest_exit; /* the first kind that one of those has */
    bool may_wait; /* it holds a call that may go round for ever, reading shared or volatile memory
                    */
} effects;

struct loop_ir {
    int number;
    const node *source;
    bool is_in_call;
    bool tests_first;
    bool may_fall_through; /* by a test that may be false, or by a `break` */

    clause *tests;      /* it ends at the first that is false: a && b gives two */
    clause *affinity;   /* NULL unless that may count */
    const expr *is_own; /* by the affinity's value */
    statement *body;    /* a block, which `continue` leaves */
    statement_list step;

    /* Positions, of which the header has those outside the body. */
    int begin, body_begin, body_end, end;
    access *accesses; /* its first, if that is before `end` */
    effects effects;
    bool header_has_exit;    /* into code that never returns */
    bool header_has_effects; /* other than that, and on variables */

    loop_ir *outer, *inner, *next; /* the first within it; the one after it */
    struct evolution *evolution;
};

/* A name that is declared in the nest's own text. */
typedef struct local {
    const symbol *object;
    const token *until;
    const struct local *next;
} local;

/* The first statement or operand of some code that never returns. */
typedef struct dead_end {
    const node *code;
    const struct dead_end *next;
} dead_end;

typedef struct nest {
    const node *function; /* the definition that it is in */
    bool is_in_directive;
    reason obstacle; /* to emitting its body twice; then use only the next, and `dead_ends` */
    bool is_free;    /* in spite of that, it is known to have no synchronisation, and one way in */
    statement_list statements; /* the first clause, and the loop */
    loop_ir *root;
    variable *variables;
    access *accesses;
    const local *locals;
    const dead_end *dead_ends;
    int variable_count, cell_count, access_count, loop_count, position_count;
} nest;

/* Where a loop stands. */
typedef struct surroundings {
    const node *function;
    bool is_in_forall;    /* one with an affinity, so no other counts */
    bool is_in_directive; /* of OpenMP, which may limit the names that it uses */
} surroundings;

/* With its loops' evolutions. The second takes the body to be empty. */
const nest *analyse_nest(const node *source, surroundings where);
const nest *analyse_header(const node *source, surroundings where);

static inline bool loop_holds(const loop_ir *self, int position)
{
    return position >= self->begin && position < self->end;
}

static inline bool loop_body_holds(const loop_ir *self, int position)
{
    return position >= self->body_begin && position < self->body_end;
}

/* The loop's access after this one; after NULL, its first. */
static inline const access *next_access(const loop_ir *self, const access *previous)
{
    const access *next = previous ? previous->next : self->accesses;
    return next && next->position < self->end ? next : NULL;
}

bool is_written_between(const variable *any, int begin, int end);

/* The variable of which this is the address, if that is an aggregate; or NULL. */
const variable *aggregate_at(const nest *within, const expr *address);

/* NULL if the loop has none. */
const occurrence *first_occurrence_in(const variable *any, const loop_ir *within);

static inline bool is_written_in(const variable *any, const loop_ir *within)
{
    return is_written_between(any, within->begin, within->end);
}

/* The innermost loop around it, or itself, that is in the nest's own text. */
static inline const loop_ir *own_loop_of(const loop_ir *any)
{
    while (any && any->is_in_call)
        any = any->outer;
    return any;
}

/* Calls `visit` for each statement of a block and all within them, in order. */
typedef void statement_visitor(statement *any, void *context);
void visit_statements(statement_list statements, statement_visitor *visit, void *context);
void visit_statement(statement *any, statement_visitor *visit, void *context);

/* Whether the object has its own name at the top of a loop's body, and at the file's end. */
bool is_visible_at(const nest *self, const symbol *object, const loop_ir *where);
bool is_at_file_scope(const symbol *object);

/* Whether it is at file scope, or its name means it throughout the nest and its address can be had.
 */
bool is_addressable(const nest *within, const symbol *object);

/* Such as "the call of 'f' on line 3", or "the write of 'a[i]' on line 3". */
const char *describe_access(const access *any);

/* Its text, shortened if it is long. */
const char *quote(const node *any);

#endif
