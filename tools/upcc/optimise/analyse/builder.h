/* Translating syntax into a nest. Each function here appends the statements that its code needs. */
#ifndef UPCC_ANALYSE_BUILDER_H
#define UPCC_ANALYSE_BUILDER_H

#include "optimise/analyse/nest.h"
#include "source/arena.h"

typedef struct binding {
    const symbol *object;
    variable *stands_for;
    const struct binding *next;
} binding;

/* The nest's own function, or one inlined call. */
typedef struct activation {
    const node *function;
    const node *call; /* the outermost that led here, or NULL */
    const call_site *site;
    const binding *variables;
    const statement *returns_by; /* the block that it leaves; NULL if it leaves the nest */
    variable *result;
    const statement *breaks_by, *continues_by; /* the same */
    int depth;
} activation;

/* A record's value is unknown, but where it was read is kept. */
typedef struct record_read {
    const expr *value;
    const access *from;
    const struct record_read *earlier;
} record_read;

typedef struct builder {
    nest *nest;
    statement_list *out;
    activation *frame;
    loop_ir *loop;            /* the innermost */
    const loop_ir *always_in; /* as for an occurrence */
    bool is_in_forall;
    bool skips_body; /* of the root */
    bool may_have_labels;
    effects effects; /* of it all */
    access **next_access;
    const record_read *record_reads;
    const symbol *summarised; /* the function that it is all of, or NULL */
    bool is_recursive;
} builder;

/* For a loop that is being built. */
static inline bool is_building_header(const loop_ir *any)
{
    return any->body_begin == 0 || any->body_end != 0;
}

/* builder.c */

statement *add_statement(builder *self, statement model);

/* Until the first's result is given to the second, statements go into `to`, and may not be reached.
 */
typedef struct branch {
    statement_list *out;
    const loop_ir *always_in;
} branch;
branch enter_branch(builder *self, statement_list *to);
branch enter_possible_branch(builder *self); /* on a condition that is not known */
void leave_branch(builder *self, branch outer);

/* NULL if the object lives in memory. */
variable *variable_for(builder *self, const symbol *object);
variable *new_temporary_variable(builder *self, scalar of);
variable *new_variable(nest *within, scalar of, const symbol *object);

void note_occurrence(variable *any, occurrence model);
const expr *read_variable(builder *self, variable *any);
void assign(builder *self, variable *target, const expr *value);

/* The value as it is now, whatever is assigned later. */
const expr *snapshot(builder *self, const expr *value);

access *add_access(builder *self, access model);

/* For the loops around, too. */
void add_effects(builder *self, effects more);

/* For code that may synchronise, and so may read and write anything. */
void add_synchronisation(builder *self, const node *at, reason why);

/* For code that never returns. A statement counts with those after it if `goes_on`. */
void add_dead_end(builder *self, const node *code, bool goes_on);

typedef struct function_body {
    const nest *nest;
    effects effects;
    bool is_recursive;
} function_body;

/* For its summary. */
function_body build_function(const symbol *function);

/* statement.c */

void build_statement(builder *self, const node *any);

/* Returns the value of `last`, which is the last one's expression or NULL. */
const expr *build_statements(builder *self, const node *first, const node *last);

/* value.c */

/* Of any node. Its type is the node's, decayed. */
const expr *build_value(builder *self, const node *expression);
const expr *build_converted(builder *self, const node *expression, const type *to);
const expr *build_condition(builder *self, const node *expression);

/* Any of its children may be evaluated, or not, as an initialiser that is overridden is not. */
void build_possible(builder *self, const node *whole);

/* The operator of `v op= e` and the like on an integer, as for an occurrence; or 0. */
char reduction_of(const node *update);

/* cell.c */

/* Of an lvalue that is no variable. */
const cell *build_cell(builder *self, const node *lvalue);

/* What a pointer leads to, as an object of this type, which may be NULL. */
const cell *cell_at(builder *self, const expr *address, const type *of);

/* The pointer moved by so many objects of the type that it points to, and the inverse. */
const expr *build_sum(builder *self, const expr *pointer, const type *target, const expr *count);
const expr *build_difference(builder *self, const expr *a, const expr *b, const type *target);

access *access_to(builder *self, const node *at, const cell *object);
const expr *build_read(builder *self, access *from);
void build_write(builder *self, access *to, const expr *value);

/* Gives an automatic object its first value. */
void initialise(builder *self, const node *at, const symbol *object, const expr *value);

/* The same for a short array of numbers with a plain list. Returns false for anything else. */
bool initialise_array(builder *self, const node *declared);

/* call.c */

const expr *build_call(builder *self, const node *call);

/* promote.c */

/* Once it is built: finds the object of each access, and makes variables of those that can be. */
void resolve_objects(nest *self);
void promote_objects(nest *self);
void find_aggregates(nest *self);

#endif
