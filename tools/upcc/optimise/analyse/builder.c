#include "optimise/analyse/builder.h"

#include "optimise/analyse/evolution.h"
#include "optimise/analyse/function.h"
#include "optimise/analyse/noreturn.h"
#include "optimise/analyse/obstacle.h"
#include "syntax/symbol.h"

/* Some work grows as the square of these. */
enum { MOST_ACCESSES = 2000 };

statement *add_statement(builder *self, statement model)
{
    model.position = self->nest->position_count++;
    statement *made = arena_copy(&model, sizeof model);
    *(self->out->last ? &self->out->last->next : &self->out->first) = made;
    return self->out->last = made;
}

branch enter_branch(builder *self, statement_list *to)
{
    branch outer = {self->out, self->always_in};
    self->out = to;
    self->always_in = NULL;
    return outer;
}

branch enter_possible_branch(builder *self)
{
    statement maybe = {STATEMENT_IF, .value = expr_unknown(SCALAR_BOOL)};
    return enter_branch(self, &add_statement(self, maybe)->body);
}

void leave_branch(builder *self, branch outer)
{
    self->out = outer.out;
    self->always_in = outer.always_in;
}

/* Variables */

variable *new_variable(nest *within, scalar of, const symbol *object)
{
    return within->variables =
               NEW(variable, within->variable_count++, of, object, .next = within->variables);
}

variable *new_temporary_variable(builder *self, scalar of)
{
    return new_variable(self->nest, of, NULL);
}

static bool lives_in_memory(const symbol *object)
{
    const type *of = object->type;
    return object->depth == 0 || object->storage == KEYWORD_STATIC ||
           object->storage == KEYWORD_EXTERN || object->has_escaped ||
           !(type_is_arithmetic(of) || of->kind == TYPE_POINTER) || of->kind == TYPE_COMPLEX ||
           (of->qualifiers & (IS_VOLATILE | IS_ATOMIC | IS_SHARED));
}

variable *variable_for(builder *self, const symbol *object)
{
    activation *frame = self->frame;
    if (object->depth > 0 && !facts_of(object)->function)
        facts_of(object)->function = frame->function;
    if (lives_in_memory(object))
        return NULL;
    for (const binding *each = frame->variables; each; each = each->next) {
        if (each->object == object)
            return each->stands_for;
    }
    variable *made = new_variable(self->nest, scalar_of(object->type), frame->call ? NULL : object);
    frame->variables = NEW(binding, object, made, frame->variables);
    return made;
}

void note_occurrence(variable *any, occurrence model)
{
    model.earlier = any->latest;
    any->latest = arena_copy(&model, sizeof model);
    any->writes += model.writes;
}

const expr *read_variable(builder *self, variable *any)
{
    note_occurrence(any, (occurrence){self->nest->position_count++, .reads = true});
    return expr_variable(any, any->type);
}

static bool is_local(const nest *within, const symbol *object)
{
    const local *each = within->locals;
    while (each && each->object != object)
        each = each->next;
    return each != NULL;
}

void assign(builder *self, variable *target, const expr *value)
{
    value = expr_convert(target->type, value);
    const statement *made =
        add_statement(self, (statement){STATEMENT_ASSIGN, .target = target, .value = value});
    note_occurrence(target,
                    (occurrence){made->position, .writes = true, .always_in = self->always_in});
    if (!target->object || is_local(self->nest, target->object))
        target->definition = value;
}

const expr *snapshot(builder *self, const expr *value)
{
    if (value->type == SCALAR_NONE)
        return value;
    variable *copy = new_temporary_variable(self, value->type);
    assign(self, copy, value);
    return expr_variable(copy, copy->type);
}

/* Effects */

access *add_access(builder *self, access model)
{
    nest *within = self->nest;
    model.number = within->access_count++;
    model.position = within->position_count++;
    model.source = model.at;
    model.callers = self->frame->site;
    model.at = self->frame->call ? self->frame->call : model.at;
    model.is_in_call |= model.at->kind == NODE_CALL && (self->frame->call || !model.is_atomic);
    model.loop = self->loop;
    model.always_in = self->always_in;
    model.next = NULL;
    access *made = *self->next_access = arena_copy(&model, sizeof model);
    self->next_access = &made->next;
    if (within->access_count > MOST_ACCESSES)
        within->obstacle.cause = "it is too large";
    return made;
}

static void merge(effects *into, effects more)
{
    if (!into->synchronisation.cause)
        into->synchronisation = more.synchronisation;
    if (more.noreturn_exits && (!into->noreturn_exits || more.weakest_exit < into->weakest_exit))
        into->weakest_exit = more.weakest_exit;
    into->noreturn_exits += more.noreturn_exits > 1 ? 2 : more.noreturn_exits;
    into->may_reach_forall |= more.may_reach_forall;
    into->may_wait |= more.may_wait;
}

void add_effects(builder *self, effects more)
{
    merge(&self->effects, more);
    for (loop_ir *each = self->loop; each; each = each->outer) {
        merge(&each->effects, more);
        each->header_has_exit |= is_building_header(each) && more.noreturn_exits;
        each->header_has_effects |=
            is_building_header(each) && (more.synchronisation.cause || more.may_wait);
    }
}

void add_synchronisation(builder *self, const node *at, reason why)
{
    access *all = add_access(self, (access){.at = at, .reads = true, .writes = true});
    add_statement(self, (statement){STATEMENT_WRITE, .access = all});
    add_effects(self, (effects){why, .may_reach_forall = at->kind == NODE_CALL});
}

void add_dead_end(builder *self, const node *code, bool goes_on)
{
    exit_kind kind = kind_of_exit(code, goes_on);
    const node *source = self->frame->call ? self->frame->call : code;
    self->nest->dead_ends = NEW(dead_end, code, self->nest->dead_ends);
    add_statement(self, (statement){STATEMENT_EXIT, .exit = kind, .source = source});
    add_effects(self, (effects){.may_reach_forall = kind != EXIT_BLIND,
                                .noreturn_exits = 1,
                                .weakest_exit = kind});
}

/* Beginning */

static builder builder_for(nest *made, activation *frame)
{
    made->position_count = 1;
    return (builder){made, &made->statements, frame, .next_access = &made->accesses};
}

function_body build_function(const symbol *function)
{
    const node *definition = function->definition;
    nest *made = NEW(nest, .function = definition);
    activation frame = {definition, .depth = 1};
    builder self = builder_for(made, &frame);
    self.summarised = function;
    self.may_have_labels = true;
    build_statements(&self, first_statement_of(definition), NULL);
    resolve_objects(made);
    return (function_body){made, self.effects, self.is_recursive};
}

/* `until` ends the scope that `any` is in. */
static void find_locals(nest *self, const node *any, const token *until)
{
    if (any->kind == NODE_DECLARATOR && any->symbol && any->symbol->place)
        self->locals = NEW(local, any->symbol, until, self->locals);
    bool is_declaration = any->kind == NODE_STATEMENT && any->children &&
                          any->children->kind == NODE_DECLARATION && !any->children->next;
    bool opens_scope = any->kind == NODE_LOOP || any->kind == NODE_OTHER ||
                       (any->kind == NODE_STATEMENT && (any->at->kind == '{' || !is_declaration));
    for (const node *child = any->children; child; child = child->next)
        find_locals(self, child, opens_scope && !is_case(any) ? any->end : until);
}

static const char *obstacle_in(const node *source, bool skips_body)
{
    const char *found = NULL;
    for (const node *part = source->children; part && !found; part = part->next) {
        if (!skips_body || part != source->loop->body)
            found = obstacle_to_copying(part);
    }
    return found;
}

/* Builds it as it would a callee, only for its effects. */
static bool find_freedom(nest *made, const node *source)
{
    if (obstacle_to_analysis(source) || may_be_jumped_into(source, made->function) ||
        made->is_in_directive)
        return false;
    activation frame = {.function = made->function};
    builder self = builder_for(made, &frame);
    self.may_have_labels = true;
    build_statement(&self, source);
    return !made->obstacle.cause && !made->root->effects.synchronisation.cause;
}

static const nest *analyse(const node *source, surroundings where, bool skips_body)
{
    nest *made = NEW(nest, where.function, .is_in_directive = where.is_in_directive);
    const char *obstacle = obstacle_in(source, skips_body);
    if (obstacle) {
        made->is_free = !skips_body && find_freedom(made, source);
        made->obstacle = (reason){arena_printf("it %s", obstacle),
                                  "move that out of the loop, or do without it"};
        return made;
    }
    find_locals(made, skips_body && source->loop->start ? source->loop->start : source,
                source->end);
    activation frame = {.function = where.function};
    builder self = builder_for(made, &frame);
    self.is_in_forall = where.is_in_forall;
    self.skips_body = skips_body;
    build_statement(&self, source);
    if (made->obstacle.cause)
        return made;
    resolve_objects(made);
    promote_objects(made);
    find_aggregates(made);
    evolve_loops(made);
    return made;
}

const nest *analyse_nest(const node *source, surroundings where)
{
    return analyse(source, where, false);
}

const nest *analyse_header(const node *source, surroundings where)
{
    return analyse(source, where, true);
}
