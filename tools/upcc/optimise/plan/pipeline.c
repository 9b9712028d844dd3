/* Fetching atomics on other hosts, performed early and together.
 *
 * An exact slice of the nest performs them, and the nest picks up the results. Legal if
 *
 * - the slice does just what the nest will: it needs no atomic's result, nothing unknown, nothing
 *   that two copies may round differently, and nothing that the nest may write. Other threads may
 *   write its shared inputs, so the nest takes those from the slice's log;
 * - it leaves when the nest would, unless the job ends there;
 * - nothing else in the nest touches their targets, but atomics that it performs too;
 * - and the nest does not wait for another thread between them. */
#include "optimise/analyse/alias.h"
#include "optimise/plan/planner.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

typedef struct checker {
    const nest *nest;
    const taints *known;
    slice *made;
    const pair *pairs;
    int sites;
    reason why_not;
} checker;

static void refuse(checker *self, const char *cause, const char *advice)
{
    if (!self->why_not.cause)
        self->why_not = (reason){cause, advice};
}

/* The back end may make a product of a call, such as pow(x, 2). */
static bool may_be_product(const nest *within, const expr *value, int depth)
{
    enum { DEEPEST_FOLLOWED = 4 };
    if (!scalar_is_real(value->type) || value->kind == EXPR_LOAD)
        return false;
    if (value->kind == EXPR_VARIABLE && is_written_in(value->variable, within->root)) {
        const variable *named = value->variable;
        if (named->writes > 1 || depth == DEEPEST_FOLLOWED)
            return true;
        return named->definition ? may_be_product(within, named->definition, depth + 1)
                                 : named->object != NULL;
    }
    bool is_found = value->kind == EXPR_MULTIPLY || value->kind == EXPR_CALL;
    for (int i = 0; i < MOST_OPERANDS && value->operands[i] && value->kind != EXPR_DIVIDE; i++)
        is_found |= may_be_product(within, value->operands[i], depth);
    return is_found;
}

/* IEEE 754 fixes each result, but a product may be fused with a sum in only one copy. */
static bool may_differ(const expr *part, const void *within)
{
    bool is_sum = part->kind == EXPR_ADD || part->kind == EXPR_SUBTRACT;
    if (!scalar_is_real(part->type) ||
        (part->kind != EXPR_CALL && (part->kind < EXPR_ADD || part->kind > EXPR_DIVIDE)))
        return false;
    return unit.optimising.has_special_reals || unit.optimising.has_loose_reals ||
           unit.tokens.may_loosen_reals || (is_sum && may_be_product(within, part, 0)) ||
           (part->kind == EXPR_CALL && !part->object->place->file->is_system);
}

static void check_value(checker *self, const expr *value)
{
    unsigned found = taint_of(self->known, value);
    if (found & TAINT_FETCHED)
        refuse(self, "an atomic's result decides a later atomic, or whether the loop goes on",
               NULL);
    else if (found & TAINT_OPAQUE)
        refuse(self, "it depends on a value that cannot be worked out early",
               "put the indices in an array first");
    else if (expr_find(value, may_differ, self->nest))
        refuse(self, "it depends on real arithmetic that may be fused or reordered",
               "put the indices in an array first");
}

static void keep_apart(checker *self, const access *any, const access *other, const char *what)
{
    if (!separate(self->nest, &self->pairs, any, other))
        refuse(
            self, arena_printf("%s may touch %s", describe_access(other), what),
            any->object && other->object ? NULL
            : any->is_shared || other->is_shared
                ? "use one array or pointer for each, or types that differ"
                : "copy it to a local variable before the loop, or declare the pointers restrict");
}

static void check_input(checker *self, const access *input)
{
    const loop_ir *root = self->nest->root;
    check_value(self, input->cell->address);
    for (const access *other = NULL; !input->aggregate && (other = next_access(root, other));) {
        if (other->writes && may_alias(input, other))
            keep_apart(self, input, other,
                       arena_printf("'%s', which it depends on", quote(input->source)));
    }
    if (!input->is_shared)
        return;
    if (input->is_in_call || !input->cell->lvalue || self->sites == __upc_most_sites ||
        input->cell->size->kind != EXPR_CONSTANT ||
        input->cell->size->number > __upc_largest_logged)
        refuse(self,
               arena_printf("it depends on %s, which cannot be logged", describe_access(input)),
               "read just the numbers that it needs, in the loop itself");
    self->made->sites[input->number] = ++self->sites;
}

static void check_write(checker *self, const statement *any)
{
    check_value(self, any->access->cell->address);
    check_value(self, any->access->cell->size);
    if (!any->copied)
        check_value(self, any->value ? any->value : expr_unknown(SCALAR_NONE));
    else
        check_input(self, any->copied);
}

static void check_atomic(checker *self, const statement *any)
{
    const atomic_operands *given = any->atomic;
    const access *made = any->access;
    if (!made->type)
        refuse(self, "its type is not plain from its arguments", NULL);
    const expr *const values[] = {made->cell->address,
                                  given->domain,
                                  given->operation,
                                  given->fetches,
                                  given->a,
                                  given->b,
                                  NULL};
    for (size_t i = 0; values[i]; i++)
        check_value(self, values[i]);
    for (const access *other = NULL; (other = next_access(self->nest->root, other));) {
        if (other->is_shared && !self->made->is_wanted[other->number] && may_alias(made, other))
            keep_apart(self, made, other, "its target");
    }
}

static void check_loop(checker *self, const loop_ir *any)
{
    for (const clause *test = any->tests; test; test = test->next)
        check_value(self, test->value);
    if (any->affinity)
        check_value(self, any->is_own);
}

static void check_statement(statement *any, void *context)
{
    checker *self = context;
    const slice *made = self->made;
    if (any->loop && !made->is_kept[any->loop->begin] && has_real_exit(any->loop)) {
        for (const access *each = NULL; (each = next_access(any->loop, each));) {
            if (each->reads && (each->is_shared || each->is_ordered))
                refuse(self,
                       arena_printf("the loop on line %u may wait for another thread",
                                    any->loop->source->first->line),
                       NULL);
        }
    }
    if (!made->is_kept[any->position])
        return;
    if (any->kind == STATEMENT_EXIT && (self->known->of_control[any->position] & TAINT_FETCHED))
        refuse(self,
               arena_printf("a result decides whether the loop is left on line %u",
                            any->source->first->line),
               "check it with assert or upc_global_exit, or after the loop");
    if (any->kind == STATEMENT_ATOMIC)
        check_atomic(self, any);
    else if (any->kind == STATEMENT_READ)
        check_input(self, any->access);
    else if (any->kind == STATEMENT_WRITE)
        check_write(self, any);
    else if (any->kind == STATEMENT_LOOP)
        check_loop(self, any->loop);
    else if (any->value)
        check_value(self, any->value);
}

static void check_exit(statement *any, void *context)
{
    if (any->kind == STATEMENT_EXIT)
        check_statement(any, context);
}

/* Those that fetch, and those that must stay in order with them. Returns whether there are any. */
static bool choose_atomics(const loop_ir *root, slice *made)
{
    bool has_any = false;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (const access *each = NULL; (each = next_access(root, each));) {
            bool is_wanted = each->is_atomic && each->fetches;
            for (const access *other = NULL; each->is_atomic && (other = next_access(root, other));)
                is_wanted |= made->is_wanted[other->number] && may_alias(each, other);
            has_grown |= is_wanted && !made->is_wanted[each->number];
            has_any |= made->is_wanted[each->number] = is_wanted;
        }
    }
    return has_any;
}

void plan_pipeline(nest_plan *self, const taints *known)
{
    const loop_ir *root = self->nest->root;
    checker state = {self->nest, known, .made = new_slice(self->nest, true)};
    if (!choose_atomics(root, state.made))
        return;
    for (const access *each = NULL; (each = next_access(root, each));) {
        if (state.made->is_wanted[each->number] && !each->cell)
            refuse(&state, "its address is hidden within the call", NULL);
    }
    if (root->effects.may_wait)
        refuse(&state, "a call in the loop may wait for another thread", NULL);
    if (!state.why_not.cause) {
        complete_slice(state.made, known);
        visit_statement(self->nest->statements.last, check_exit, &state);
        visit_statement(self->nest->statements.last, check_statement, &state);
    }
    for (const access *each = NULL; (each = next_access(root, each));) {
        if (state.made->is_wanted[each->number] && each->fetches)
            self->accesses[each->number] =
                state.why_not.cause
                    ? (access_plan){.transport = TRANSPORT_ROUND_TRIP, .why_not = state.why_not}
                    : (access_plan){own_loop_of(each->loop), .transport = TRANSPORT_PIPELINED};
    }
    if (state.why_not.cause)
        return;
    self->exact = state.made;
    self->pairs = state.pairs;
    self->allows |= __upc_pipelines;
}
