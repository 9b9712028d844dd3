/* Program slicing: the statements that some accesses' addresses depend on, by data or by control.
 */
#include "optimise/plan/planner.h"
#include "syntax/symbol.h"

/* Taints */

unsigned taint_of(const taints *self, const expr *tree)
{
    unsigned found = 0;
    if (tree->kind == EXPR_VARIABLE)
        found = self->of_variables[tree->variable->number];
    else if (tree->kind == EXPR_LOAD)
        found = tree->load->access->is_shared ? TAINT_SHARED : 0;
    else if (tree->kind == EXPR_UNKNOWN ||
             (tree->kind == EXPR_OBJECT && !is_addressable(self->nest, tree->object) &&
              !aggregate_at(self->nest, tree)))
        found = TAINT_OPAQUE;
    for (int i = 0; i < MOST_OPERANDS && tree->operands[i]; i++)
        found |= taint_of(self, tree->operands[i]);
    return found;
}

static void add_taint(taints *self, unsigned *to, unsigned more)
{
    self->has_changed |= (more & ~*to) != 0;
    *to |= more;
}

static void taint_all(taints *self, statement_list statements, unsigned control);

static void taint_loop(taints *self, const statement *whole, unsigned control)
{
    const loop_ir *inner = whole->loop;
    for (const clause *test = inner->tests; test; test = test->next) {
        taint_all(self, test->statements, control);
        control |= taint_of(self, test->value);
    }
    if (inner->affinity) {
        taint_all(self, inner->affinity->statements, control);
        control |= taint_of(self, inner->is_own);
    }
    taint_all(self, inner->body->body, control);
    taint_all(self, inner->step, control);
}

static unsigned taint_read(const taints *self, const access *from)
{
    return taint_of(self, from->cell->address) | (from->is_shared ? TAINT_SHARED : 0) |
           (from->aggregate ? self->of_variables[from->aggregate->number] : 0);
}

static unsigned taint_given(const taints *self, const statement *any)
{
    if (any->kind == STATEMENT_ASSIGN)
        return taint_of(self, any->value);
    if (any->kind != STATEMENT_WRITE)
        return any->kind == STATEMENT_ATOMIC ? TAINT_FETCHED : taint_read(self, any->access);
    return taint_of(self, any->access->cell->address) | taint_of(self, any->access->cell->size) |
           (any->copied  ? taint_read(self, any->copied)
            : any->value ? taint_of(self, any->value)
                         : TAINT_OPAQUE);
}

/* A user's variable that a choice may or may not change is guessed to stay as it is. */
static void taint_all(taints *self, statement_list statements, unsigned control)
{
    for (const statement *each = statements.first; each; each = each->next) {
        self->of_control[each->position] = control;
        if (each->kind == STATEMENT_READ || each->kind == STATEMENT_ATOMIC)
            self->positions[each->access->number] = each->position;
        const variable *target = written_by(each);
        if (target)
            add_taint(self, &self->of_variables[target->number],
                      taint_given(self, each) | (control & (target->object ? TAINT_SHARED : ~0U)));
        unsigned inner = control | (each->kind == STATEMENT_IF ? taint_of(self, each->value) : 0);
        taint_all(self, each->body, inner);
        taint_all(self, each->otherwise, inner);
        if (each->loop)
            taint_loop(self, each, control);
    }
}

taints find_taints(const nest *self)
{
    taints found = {self, NEW_ARRAY(unsigned, self->variable_count),
                    NEW_ARRAY(unsigned, self->position_count), NEW_ARRAY(int, self->access_count),
                    .has_changed = true};
    while (found.has_changed) {
        found.has_changed = false;
        taint_loop(&found, self->statements.last, 0);
    }
    return found;
}

/* Slices */

/* A list of statements that is being visited, within others. */
typedef struct visit {
    const statement *first, *current;
    const struct visit *outer;
} visit;

/* The first and last positions at which a variable is needed, if it is. */
typedef struct demand {
    int first, last;
} demand;

typedef struct slicer {
    slice *made;
    const taints *known;
    demand *demands; /* by variable */
    const visit *visiting;
    bool has_changed;
} slicer;

slice *new_slice(const nest *self, bool is_exact)
{
    return NEW(slice, is_exact, NEW_ARRAY(bool, self->position_count),
               NEW_ARRAY(bool, self->variable_count), NEW_ARRAY(bool, self->access_count),
               NEW_ARRAY(int, self->access_count), NEW_ARRAY(const prefetch *, self->loop_count),
               NEW_ARRAY(const expr *, self->loop_count));
}

static void raise_flag(slicer *self, bool *flag)
{
    self->has_changed |= !*flag;
    *flag = true;
}

static void need_variable(slicer *self, const variable *any, int position)
{
    demand *its = &self->demands[any->number];
    if (!self->made->is_needed[any->number])
        *its = (demand){position, position};
    raise_flag(self, &self->made->is_needed[any->number]);
    self->has_changed |= position < its->first || position > its->last;
    its->first = position < its->first ? position : its->first;
    its->last = position > its->last ? position : its->last;
}

static void need_at(slicer *self, const expr *tree, int position)
{
    const variable *named =
        tree->kind == EXPR_VARIABLE ? tree->variable : aggregate_at(self->known->nest, tree);
    if (named)
        need_variable(self, named, position);
    for (int i = 0; i < MOST_OPERANDS && tree->operands[i]; i++)
        need_at(self, tree->operands[i], position);
}

/* For the statement being visited. If that is a loop, it is needed before the loop begins. */
static void need(slicer *self, const expr *tree)
{
    need_at(self, tree, self->visiting->current->position);
}

/* Whether a value that is assigned here is overwritten on every way to a need. That is so if all
 * needs lie between an assignment that dominates this one, and the loops that only this one is in.
 * So a merge is not run just because its rows are asked for by its counters' first values. */
static bool is_dead(const slicer *self, const statement *assignment)
{
    const demand its = self->demands[assignment->target->number];
    for (const visit *list = self->visiting; list; list = list->outer) {
        if ((list->current == assignment || list->current->loop) &&
            list->current->position < its.last)
            return false;
        for (const statement *each = list->first; each != list->current; each = each->next) {
            if (each->kind == STATEMENT_ASSIGN && each->target == assignment->target &&
                each->position < its.first)
                return true;
        }
    }
    return false;
}

static bool keep_all(slicer *self, statement_list statements, bool is_in_kept_loop);

static void need_source(slicer *self, const access *from)
{
    need(self, from->cell->address);
    if (from->aggregate)
        need_variable(self, from->aggregate, self->visiting->current->position);
}

static bool keep_write(slicer *self, const statement *any)
{
    const variable *target = written_by(any);
    if (!target || !self->made->is_needed[target->number])
        return false;
    need(self, any->access->cell->address);
    if (any->copied)
        need_source(self, any->copied);
    else if (any->value)
        need(self, any->value);
    return true;
}

static bool keep_access(slicer *self, const statement *any)
{
    const access *made = any->access;
    bool is_wanted = self->made->is_wanted[made->number];
    bool is_followed = any->target && self->made->is_needed[any->target->number];
    if (is_wanted || (is_followed && any->kind == STATEMENT_READ))
        need_source(self, made);
    if (is_wanted && any->atomic) {
        const atomic_operands *given = any->atomic;
        need(self, given->domain);
        need(self, given->operation);
        need(self, given->fetches);
        need(self, given->a);
        need(self, given->b);
    }
    return is_wanted || is_followed;
}

/* A thread's own iterations are found by skipping, if the header allows. */
static void keep_affinity(slicer *self, const loop_ir *inner)
{
    need_at(self, inner->is_own, inner->begin);
    keep_all(self, inner->affinity->statements, true);
    const expr *count = plan_skipping(inner->evolution).count;
    if (!count || (self->made->is_exact && expr_find(count, is_shared_load, NULL)) ||
        (taint_of(self->known, count) & ~(unsigned)TAINT_SHARED))
        return;
    self->made->skips[inner->number] = count;
    need_at(self, count, inner->begin);
    for (const induction *each = inner->evolution->inductions; each; each = each->next)
        need_at(self, poly_expr(each->step), inner->begin);
}

static bool keep_loop(slicer *self, const statement *whole)
{
    const loop_ir *inner = whole->loop;
    bool *is_run = &self->made->is_kept[inner->begin];
    bool has_kept = keep_all(self, inner->body->body, *is_run);
    if (has_kept)
        raise_flag(self, &self->made->is_kept[inner->body->position]);
    has_kept |= keep_all(self, inner->step, *is_run);
    for (const clause *test = inner->tests; test; test = test->next)
        has_kept |= keep_all(self, test->statements, *is_run);
    if (inner->affinity)
        has_kept |= keep_all(self, inner->affinity->statements, *is_run);
    if (has_kept)
        raise_flag(self, is_run);
    for (const clause *test = inner->tests; test && *is_run; test = test->next)
        need_at(self, test->value, inner->begin);
    if (inner->affinity && *is_run)
        keep_affinity(self, inner);
    for (const prefetch *each = self->made->prefetches[inner->number]; each; each = each->next) {
        need(self, each->first);
        need(self, each->stride);
        need(self, each->count);
    }
    return *is_run || self->made->prefetches[inner->number];
}

/* An exact slice must leave when the nest does, unless the job ends there. Any other exit is kept
 * only if that is cheap, since then the reads after it need no check. */
static bool keeps_exit(const slicer *self, const statement *any, bool is_in_kept_loop)
{
    if (self->made->is_exact && any->exit < EXIT_FATAL)
        return true;
    return is_in_kept_loop && self->known->of_control[any->position] == 0;
}

typedef struct jump_search {
    const bool *is_kept;
    int from;
    bool skips_any;
} jump_search;

static void note_skipped(statement *any, void *context)
{
    jump_search *self = context;
    bool is_ahead = any->position > self->from || (any->loop && loop_holds(any->loop, self->from));
    self->skips_any |= is_ahead && self->is_kept[any->position];
}

/* One to the end of a block matters only if it may pass over something that is kept, such as the
 * rest of a loop. */
static bool keeps_jump(const slicer *self, const statement *any)
{
    jump_search found = {self->made->is_kept, any->position, false};
    if (any->leaves->loop)
        return found.is_kept[any->leaves->loop->begin];
    visit_statements(any->leaves->body, note_skipped, &found);
    return found.skips_any;
}

static bool keep(slicer *self, const statement *any, bool is_in_kept_loop)
{
    switch (any->kind) {
    case STATEMENT_ASSIGN:
        if (!self->made->is_needed[any->target->number] ||
            (!self->made->is_exact && is_dead(self, any)))
            return false;
        need(self, any->value);
        return true;
    case STATEMENT_IF: {
        bool keeps_body = keep_all(self, any->body, is_in_kept_loop);
        bool keeps_otherwise = keep_all(self, any->otherwise, is_in_kept_loop);
        if (keeps_body || keeps_otherwise)
            need(self, any->value);
        return keeps_body || keeps_otherwise;
    }
    case STATEMENT_BLOCK: return keep_all(self, any->body, is_in_kept_loop);
    case STATEMENT_LOOP: return keep_loop(self, any);
    case STATEMENT_JUMP: return keeps_jump(self, any);
    case STATEMENT_EXIT: return keeps_exit(self, any, is_in_kept_loop);
    case STATEMENT_WRITE: return keep_write(self, any);
    default: return keep_access(self, any);
    }
}

static bool keep_all(slicer *self, statement_list statements, bool is_in_kept_loop)
{
    bool has_kept = false;
    visit list = {statements.first, .outer = self->visiting};
    self->visiting = &list;
    for (const statement *each = statements.first; each; each = each->next) {
        list.current = each;
        if (keep(self, each, is_in_kept_loop))
            raise_flag(self, &self->made->is_kept[each->position]);
        has_kept |= self->made->is_kept[each->position];
    }
    self->visiting = list.outer;
    return has_kept;
}

void complete_slice(slice *self, const taints *known)
{
    const statement *whole = known->nest->statements.last;
    const visit root = {whole, whole, NULL};
    slicer state = {self, known, NEW_ARRAY(demand, known->nest->variable_count), &root,
                    .has_changed = true};
    self->is_kept[whole->position] = self->is_kept[whole->loop->begin] = true;
    while (state.has_changed) {
        state.has_changed = false;
        keep_loop(&state, whole);
    }
}
