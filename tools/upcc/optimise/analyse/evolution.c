/* Symbolic execution of one iteration. Where two ways meet, a variable that differs gets a
 * selection. An inner loop is run once, with what it writes unknown but for its induction
 * variables.
 */
#include "optimise/analyse/evolution.h"

#include "optimise/analyse/affine.h"
#include "optimise/analyse/alias.h"
#include "optimise/analyse/trips.h"
#include "source/arena.h"
#include "syntax/symbol.h"

#include <limits.h>

/* A variable and a value. A list has each variable once, but the trail has every assignment's old
 * value, the latest first. */
typedef struct change {
    variable *variable;
    const expr *value;
    const struct change *next;
} change;

/* A jump that has been made to the end of a block. */
typedef struct arrival {
    const expr *condition; /* given the block is entered, and no earlier jump is made */
    const change *changes; /* since its entry */
    const struct arrival *earlier;
} arrival;

/* A block, or an arm of a choice, that is being run. */
typedef struct region {
    const statement *block;
    const expr *condition; /* of an arm; unknown for an inner loop */
    const change *mark;    /* the trail on entry */
    const arrival *arrivals;
    struct region *outer;
} region;

typedef struct machine {
    evolution *found;
    const expr **values; /* by variable; NULL if it is as at the top */
    const expr **scratch;
    const change *trail;
    region *innermost;
    bool is_repeating;     /* the tests, which have been made before this iteration too */
    bool is_dead;          /* control cannot be here */
    int arms;              /* around this place, in which it may not be reached */
    int inner_loops;       /* around it */
    int skipped_from;      /* a jump may have gone to the end of the block at this position */
    bool is_first_certain; /* the first iteration comes this far, unless an arm or a jump says no */
} machine;

/* Values */

static const expr *value_of(const machine *self, variable *any)
{
    const expr *known = self->values[any->number];
    return known ? known : expr_variable(any, any->type);
}

static void set(machine *self, variable *any, const expr *value)
{
    self->trail = NEW(change, any, self->values[any->number], self->trail);
    self->values[any->number] = value;
}

static const change *changes_since(const machine *self, const change *mark)
{
    const change *all = NULL;
    for (const change *each = self->trail; each != mark; each = each->next) {
        const expr **seen = &self->scratch[each->variable->number];
        if (!*seen)
            all = NEW(change, each->variable, *seen = value_of(self, each->variable), all);
    }
    for (const change *each = all; each; each = each->next)
        self->scratch[each->variable->number] = NULL;
    return all;
}

static const change *undo(machine *self, const change *mark)
{
    const change *undone = changes_since(self, mark);
    for (; self->trail != mark; self->trail = self->trail->next)
        self->values[self->trail->variable->number] = self->trail->value;
    return undone;
}

/* Where `condition` holds, the changes since `mark` are `taken` instead. */
static void join(machine *self, const change *mark, const expr *condition, const change *taken)
{
    const change *others = undo(self, mark);
    for (const change *each = taken; each; each = each->next)
        self->scratch[each->variable->number] = each->value;
    for (const change *each = self->is_dead ? NULL : others; each; each = each->next) {
        const expr **mine = &self->scratch[each->variable->number];
        set(self, each->variable,
            expr_select(condition, *mine ? *mine : value_of(self, each->variable), each->value));
        *mine = NULL;
    }
    for (const change *each = taken; each; each = each->next) {
        const expr **mine = &self->scratch[each->variable->number];
        if (*mine)
            set(self, each->variable,
                self->is_dead ? *mine
                              : expr_select(condition, *mine, value_of(self, each->variable)));
        *mine = NULL;
    }
    self->is_dead = false;
}

static bool is_always_reached(const machine *self)
{
    return self->arms == 0 && self->skipped_from == INT_MAX;
}

static bool is_certain(const machine *self)
{
    return self->is_first_certain && self->inner_loops == 0 && is_always_reached(self);
}

/* Loads */

static bool is_as_at_top(const machine *self, const node *code)
{
    const loop_ir *within = self->found->loop;
    const symbol *object = code->kind == NODE_NAME && code->is_lvalue ? code->symbol : NULL;
    bool is_same = !(code->traits & (HAS_WRITE | HAS_CALL)) &&
                   !(code->kind == NODE_OTHER && code->children) &&
                   (!object || is_visible_at(self->found->nest, object, within));
    for (const variable *each = self->found->nest->variables; each && object; each = each->next)
        is_same &= each->object != object || !is_written_in(each, within);
    for (const node *child = code->children; child && is_same; child = child->next)
        is_same = is_as_at_top(self, child);
    return is_same;
}

static const expr *loaded(machine *self, const access *from, const expr *address, scalar of)
{
    evolution *found = self->found;
    load *same = found->loads;
    while (same && (same->address != address || same->type != of))
        same = same->next;
    if (!same)
        same = found->loads =
            NEW(load, from, address, of, writer_in(found->loop, from), .next = found->loads);
    same->is_certain |= is_certain(self);
    if (!same->source && !same->writer && from->is_shared && !from->is_in_call &&
        is_as_at_top(self, from->at))
        same->source = from->at;
    return expr_make((expr){EXPR_LOAD, of, .load = same, .operands = {address}});
}

static const expr *evolved(machine *self, const expr *tree)
{
    if (tree->kind == EXPR_VARIABLE)
        return value_of(self, tree->variable);
    if (tree->kind == EXPR_CALL && !is_certain(self))
        return expr_unknown(tree->type);
    const expr *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < MOST_OPERANDS && tree->operands[i]; i++)
        operands[i] = evolved(self, tree->operands[i]);
    if (tree->kind != EXPR_LOAD)
        return expr_with(tree, operands);
    self->arms++;
    const expr *again = loaded(self, tree->load->access, operands[0], tree->type);
    self->arms--;
    return again;
}

/* A member may be read wherever another of the same record certainly is. */
static void extend_certainty(const evolution *self)
{
    for (load *each = self->loads; each; each = each->next) {
        for (const load *other = self->loads; other && !each->is_certain; other = other->next)
            each->is_certain = other->is_certain && each->address->kind == EXPR_MEMBER &&
                               other->address->kind == EXPR_MEMBER &&
                               each->address->operands[0] == other->address->operands[0] &&
                               each->access->cell->whole && other->access->cell->whole &&
                               each->access->cell->whole->size == other->access->cell->whole->size;
    }
}

/* Statements */

static void run_all(machine *self, statement_list statements);

static const expr *find_predicate(const machine *self)
{
    for (const region *each = self->innermost; each; each = each->outer) {
        const expr *test = each->condition;
        if (test && (test->kind == EXPR_LESS || test->kind == EXPR_AT_MOST))
            return test;
    }
    return NULL;
}

static void run_access(machine *self, const statement *any)
{
    evolution *found = self->found;
    const access *made = any->access;
    bool is_first = !made->cell || !found->addresses[made->cell->number];
    for (const cell *part = made->cell; part && is_first; part = part->whole) {
        found->addresses[part->number] = evolved(self, part->address);
        found->roots[part->number] = part->root ? evolved(self, part->root) : NULL;
        found->indices[part->number] = part->root ? evolved(self, part->index) : NULL;
    }
    found->is_conditional[made->number] = !is_always_reached(self);
    found->predicates[made->number] = find_predicate(self);
    self->is_first_certain &= made->cell || made->is_isolated;
    if (any->target && any->kind == STATEMENT_READ)
        set(self, any->target,
            loaded(self, made, found->addresses[made->cell->number], any->target->type));
    else if (any->target)
        set(self, any->target, expr_unknown(any->target->type));
}

static void run_arm(machine *self, const expr *condition, statement_list statements)
{
    region arm = {.condition = condition, .outer = self->innermost};
    self->innermost = &arm;
    self->is_dead = false;
    self->arms++;
    run_all(self, statements);
    self->arms--;
    self->innermost = arm.outer;
}

static void run_if(machine *self, const statement *choice)
{
    const expr *condition = evolved(self, choice->value);
    const change *mark = self->trail;
    bool was_dead = self->is_dead;
    run_arm(self, condition, choice->body);
    bool is_taken_dead = self->is_dead;
    const change *taken = undo(self, mark);
    run_arm(self, expr_not(condition), choice->otherwise);
    if (!is_taken_dead)
        join(self, mark, condition, taken);
    self->is_dead |= was_dead;
}

/* Whether the test before this iteration has come the same way. */
static bool has_been_passed(const machine *self, const statement *exit)
{
    const loop_ir *whole = self->found->loop;
    bool is_same = whole->tests_first && exit->position < whole->body_begin && !whole->affinity;
    for (const region *each = self->innermost; each && is_same; each = each->outer)
        is_same = !each->arrivals &&
                  (!each->condition || (is_invariant(self->found, each->condition) &&
                                        !expr_find(each->condition, is_shared_load, NULL)));
    return is_same;
}

static void run_jump(machine *self, const statement *jump)
{
    const expr *condition = expr_constant(SCALAR_BOOL, 1), *never = expr_constant(SCALAR_BOOL, 0);
    region *target = jump->leaves ? self->innermost : NULL;
    for (; target && target->block != jump->leaves; target = target->outer) {
        if (target->condition)
            condition = expr_is(condition, 1) ? target->condition
                                              : expr_select(target->condition, condition, never);
    }
    if (jump->kind == STATEMENT_EXIT && !loop_body_holds(self->found->loop, jump->position))
        self->found->may_exit_in_header |= !has_been_passed(self, jump);
    if (target && !self->is_dead)
        target->arrivals =
            NEW(arrival, condition, changes_since(self, target->mark), target->arrivals);
    if (jump->kind == STATEMENT_EXIT && self->is_repeating && !self->found->may_exit_in_header) {
        self->is_dead = true;
        return;
    }
    int position = jump->leaves ? jump->leaves->position : -1;
    self->skipped_from = position < self->skipped_from ? position : self->skipped_from;
    self->is_dead = true;
}

static void run_block(machine *self, const statement *whole)
{
    region inside = {whole, .mark = self->trail, .outer = self->innermost};
    self->innermost = &inside;
    run_all(self, whole->body);
    self->innermost = inside.outer;
    for (const arrival *each = inside.arrivals; each; each = each->earlier)
        join(self, inside.mark, each->condition, each->changes);
    if (self->skipped_from >= whole->position)
        self->skipped_from = INT_MAX;
}

static const loop_test *run_tests(machine *self, const clause *first)
{
    loop_test *all = NULL, **last = &all;
    for (const clause *each = first; each; each = each->next, last = &(*last)->next) {
        run_all(self, each->statements);
        *last = NEW(loop_test, .value = evolved(self, each->value));
    }
    return all;
}

static void forget_written(machine *self, const loop_ir *inner)
{
    for (variable *each = self->found->nest->variables; each; each = each->next) {
        if (is_written_in(each, inner))
            set(self, each, expr_unknown(each->type));
    }
}

static void enter_inner_loop(machine *self, const loop_ir *inner)
{
    const change *moving = NULL;
    for (const induction *each = is_regular(inner) ? inner->evolution->inductions : NULL; each;
         each = each->next) {
        variable *named = (variable *)(uintptr_t)each->variable;
        const expr *step = evolved(self, poly_expr(each->step));
        const expr *iteration = iteration_of(inner);
        moving = NEW(change, named,
                     expr_make((expr){EXPR_INDUCTION, named->type, .induction = each,
                                      .operands = {value_of(self, named), step, iteration}}),
                     moving);
    }
    forget_written(self, inner);
    for (; moving; moving = moving->next)
        set(self, moving->variable, moving->value);
}

static void run_loop(machine *self, const statement *whole)
{
    const loop_ir *inner = whole->loop;
    region inside = {.condition = expr_unknown(SCALAR_BOOL), .outer = self->innermost};
    bool was_dead = self->is_dead, is_rectangular = is_regular(inner);
    if (self->inner_loops == 0)
        self->found->entry_values[inner->number] = arena_copy(
            self->values, (size_t)self->found->nest->variable_count * sizeof(const expr *));
    self->innermost = &inside;
    self->inner_loops++;
    self->arms += !is_rectangular;
    enter_inner_loop(self, inner);
    const loop_test *tests = inner->tests_first ? run_tests(self, inner->tests) : NULL;
    self->found->inner_tests[inner->number] = is_rectangular ? tests : NULL;
    if (inner->affinity)
        run_tests(self, inner->affinity);
    run_block(self, inner->body);
    run_all(self, inner->step);
    if (!inner->tests_first)
        run_tests(self, inner->tests);
    forget_written(self, inner);
    self->arms -= !is_rectangular;
    self->inner_loops--;
    self->innermost = inside.outer;
    self->is_dead = was_dead;
    self->is_first_certain &= inner->evolution->trips.at_least != NULL;
    if (self->skipped_from >= whole->position)
        self->skipped_from = INT_MAX;
}

static void run_all(machine *self, statement_list statements)
{
    for (const statement *each = statements.first; each; each = each->next) {
        switch (each->kind) {
        case STATEMENT_ASSIGN: set(self, each->target, evolved(self, each->value)); break;
        case STATEMENT_IF: run_if(self, each); break;
        case STATEMENT_BLOCK: run_block(self, each); break;
        case STATEMENT_LOOP: run_loop(self, each); break;
        case STATEMENT_JUMP:
        case STATEMENT_EXIT: run_jump(self, each); break;
        default: run_access(self, each);
        }
    }
}

/* An iteration */

/* Another thread's iteration runs only the header. The tests have been made before the first. */
static void run_iteration(machine *self, const loop_ir *whole)
{
    evolution *found = self->found;
    self->is_first_certain = true;
    if (whole->affinity)
        found->affinity = run_tests(self, whole->affinity)->value;
    const change *mark = self->trail;
    self->is_first_certain &= !whole->affinity;
    run_block(self, whole->body);
    if (whole->affinity)
        join(self, mark, expr_unknown(SCALAR_BOOL), NULL);
    self->is_dead = false;
    run_all(self, whole->step);
    if (whole->tests_first) {
        self->is_first_certain = true;
        self->skipped_from = INT_MAX;
        self->is_repeating = true;
    }
    found->tests = run_tests(self, whole->tests);
    found->next_values = self->values;
}

static void evolve(const nest *within, loop_ir *whole)
{
    for (loop_ir *inner = whole->inner; inner; inner = inner->next)
        evolve(within, inner);
    evolution *made = whole->evolution =
        NEW(evolution, within, whole, NEW_ARRAY(const expr *, within->cell_count),
            NEW_ARRAY(const expr *, within->cell_count),
            NEW_ARRAY(const expr *, within->cell_count), NEW_ARRAY(bool, within->access_count),
            .predicates = NEW_ARRAY(const expr *, within->access_count),
            .inner_tests = NEW_ARRAY(const loop_test *, within->loop_count),
            .entry_values = NEW_ARRAY(const expr **, within->loop_count));
    machine self = {made, NEW_ARRAY(const expr *, within->variable_count),
                    NEW_ARRAY(const expr *, within->variable_count), .skipped_from = INT_MAX};
    run_iteration(&self, whole);
    extend_certainty(made);
    find_inductions(made);
    made->trips = count_trips(made);
}

static void find_fixed_loads(const loop_ir *root, const loop_ir *outer)
{
    for (const loop_ir *inner = outer->inner; inner; inner = inner->next) {
        for (load *each = inner->evolution->loads; each; each = each->next)
            each->fixed_for =
                !writer_in(root, each->access) && is_fixed_in(root, each->address) ? inner : NULL;
        find_fixed_loads(root, inner);
    }
}

void evolve_loops(nest *self)
{
    evolve(self, self->root);
    find_fixed_loads(self->root, self->root);
}
