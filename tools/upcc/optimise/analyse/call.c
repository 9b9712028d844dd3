/* Translating calls: by what is known of a library's function, by inlining, or by a summary. */
#include "optimise/analyse/builder.h"

#include "optimise/analyse/function.h"
#include "optimise/analyse/library.h"
#include "syntax/atomic.h"
#include "syntax/symbol.h"

#include <string.h>

enum { MOST_ARGUMENTS = 32, DEEPEST_INLINED = 8, LARGEST_INLINED = 1500, FULL_NEST = 8000 };

typedef struct arguments {
    int count;
    const node *sources[MOST_ARGUMENTS];
    const expr *values[MOST_ARGUMENTS];
} arguments;

static arguments build_arguments(builder *self, const node *call)
{
    const type *function = type_decayed(call->left->type)->target;
    const parameter *wanted = function ? function->parameters : NULL;
    arguments all = {0};
    for (const node *each = call->left->next; each; each = each->next) {
        const expr *value =
            wanted ? build_converted(self, each, wanted->type) : build_value(self, each);
        wanted = wanted ? wanted->next : NULL;
        if (all.count == MOST_ARGUMENTS) {
            self->nest->obstacle.cause = "it has a call with too many arguments";
            break;
        }
        all.sources[all.count] = each;
        all.values[all.count++] = value;
    }
    return all;
}

static const expr *unknown_result(const node *call)
{
    return expr_unknown(scalar_of(call->type));
}

/* What a callee does, in no known order */

static void add_use(builder *self, access model)
{
    model.reads = true;
    access *made = add_access(self, model);
    add_statement(self,
                  (statement){made->writes ? STATEMENT_WRITE : STATEMENT_READ, .access = made});
}

/* A stream of <stdio.h> is the library's own state. */
static bool leads_to_data(const node *argument)
{
    const type *of = type_decayed(argument->type);
    const symbol *tag =
        of->kind == TYPE_POINTER && of->target->record ? of->target->record->tag : NULL;
    return (of->kind == TYPE_POINTER || of->kind == TYPE_OPAQUE) &&
           !type_is_pointer_to_shared(of) && node_bare(argument)->at->kind != TOKEN_STRING &&
           !node_is_null_constant(argument) && !(tag && strcmp(tag->name->text, "_IO_FILE") == 0);
}

/* Bit i of `written` says that it may write through argument i. */
static void use_pointers(builder *self, const node *call, const arguments *given, uint32_t written)
{
    for (int i = 0; i < given->count; i++) {
        if (!leads_to_data(given->sources[i]))
            continue;
        const expr *pointer = expr_convert(SCALAR_U64, given->values[i]);
        add_use(
            self,
            (access){.at = call, .cell = cell_at(self, pointer, NULL), .writes = written >> i & 1});
    }
}

static const expr *build_opaque(builder *self, const node *call, const arguments *given, reason why)
{
    why.cause = arena_printf("the call of '%s' on line %u %s", quote(call->left), call->first->line,
                             why.cause);
    use_pointers(self, call, given, UINT32_MAX);
    add_synchronisation(self, call, why);
    return unknown_result(call);
}

static const expr *build_unknown(builder *self, const node *call, const arguments *given,
                                 reason why)
{
    return build_opaque(self, call, given,
                        (reason){arena_printf("may synchronise: %s", why.cause), why.advice});
}

/* The library's functions */

static const expr *of_arguments(const node *call, const arguments *given)
{
    expr model = {EXPR_CALL, scalar_of(call->type), .object = callee_of(call)};
    if (given->count > MOST_OPERANDS || !model.object || !is_at_file_scope(model.object) ||
        !model.object->type->has_prototype)
        return unknown_result(call);
    for (int i = 0; i < given->count; i++) {
        if (leads_to_data(given->sources[i]))
            return unknown_result(call);
        model.operands[i] = given->values[i];
    }
    return expr_make(model);
}

static reason objection_to_library(const node *call)
{
    if (strncmp(library_callee(call), "upc_mem", strlen("upc_mem")) == 0)
        return (reason){"is a transfer of its own, which no other access may pass",
                        "read what it needs in a loop before this one"};
    return (reason){"may synchronise", "move it out of the loop"};
}

static uint32_t written_by_library(const node *call, const arguments *given, library_role role)
{
    const symbol *function = callee_of(call);
    const parameter *wanted = function ? function->type->parameters : NULL;
    uint32_t written = 0;
    for (int i = 0; i < given->count; i++, wanted = wanted ? wanted->next : NULL) {
        const type *target = type_decayed(wanted ? wanted->type : given->sources[i]->type)->target;
        bool is_kept = target && ((target->qualifiers & IS_CONST) ||
                                  (role == LIBRARY_OUTPUT && i > 0 && target->kind == TYPE_CHAR));
        written |= (uint32_t)!is_kept << i;
    }
    return written;
}

static const expr *build_library_call(builder *self, const node *call, const arguments *given,
                                      library_role role)
{
    if (role == LIBRARY_FIRST_ARGUMENT && given->count > 0)
        return given->values[0];
    if (role == LIBRARY_THREAD_OF && given->count == 1)
        return expr_make((expr){EXPR_INTRINSIC, SCALAR_U64, .name = intrinsic_rank,
                                .operands = {expr_convert(SCALAR_GLOBAL, given->values[0])}});
    if (role == LIBRARY_ARITHMETIC)
        return of_arguments(call, given);
    if (role >= LIBRARY_MEMORY)
        use_pointers(self, call, given, written_by_library(call, given, role));
    if (role >= LIBRARY_STATEFUL)
        add_use(self, (access){.at = call, .writes = true, .is_isolated = true});
    return unknown_result(call);
}

/* Atomics */

static const expr *build_operand(builder *self, const node *call, const node *pointer,
                                 const type *as)
{
    const node *bare = node_bare(pointer);
    const node *literal = bare->kind == NODE_ADDRESS ? node_bare(bare->left) : bare;
    if (literal->kind == NODE_LITERAL && as && literal->type->kind == as->kind &&
        literal->left->children && !literal->left->children->next)
        return build_converted(self, literal->left->children, as);
    const expr *address = expr_convert(SCALAR_U64, build_value(self, pointer));
    if (expr_is(address, 0))
        return address;
    return build_read(self, access_to(self, call, cell_at(self, address, as)));
}

static const expr *build_atomic(builder *self, const node *call, const atomic_call *parts)
{
    const node *const *given = parts->arguments;
    const type *number = atomic_guess_type(parts);
    number = number && number->kind != TYPE_CHAR ? type_basic(number->kind) : NULL;
    atomic_operands *operands =
        NEW(atomic_operands, .domain = build_value(self, given[ATOMIC_DOMAIN]));
    const expr *fetched = expr_convert(SCALAR_U64, build_value(self, given[ATOMIC_FETCHED]));
    operands->fetches =
        fetched->kind == EXPR_OBJECT || node_bare(given[ATOMIC_FETCHED])->kind == NODE_ADDRESS
            ? expr_constant(SCALAR_BOOL, 1)
            : expr_convert(SCALAR_BOOL, fetched);
    operands->operation = expr_convert(SCALAR_I32, build_value(self, given[ATOMIC_OPERATION]));
    const expr *target = expr_convert(SCALAR_GLOBAL, build_value(self, given[ATOMIC_TARGET]));
    operands->a = build_operand(self, call, given[ATOMIC_FIRST_OPERAND], number);
    operands->b = build_operand(self, call, given[ATOMIC_SECOND_OPERAND], number);
    bool fetches = !expr_is(fetched, 0);
    access *made = add_access(self, (access){.at = call,
                                             .update = call,
                                             .cell = cell_at(self, target, number),
                                             .type = number,
                                             .reads = true,
                                             .writes = true,
                                             .is_shared = true,
                                             .is_atomic = true,
                                             .fetches = fetches});
    variable *old =
        fetches ? new_temporary_variable(self, number ? scalar_of(number) : SCALAR_NONE) : NULL;
    const statement *added = add_statement(
        self, (statement){STATEMENT_ATOMIC, .target = old, .access = made, .atomic = operands});
    if (old) {
        note_occurrence(old, (occurrence){added->position, .writes = true});
        build_write(self, access_to(self, call, cell_at(self, fetched, number)),
                    expr_variable(old, old->type));
    }
    return unknown_result(call);
}

/* The file's own functions */

static bool can_inline(const builder *self, const node *definition, const summary *known,
                       const arguments *given)
{
    int count = 0;
    while (parameter_of(definition, count))
        count++;
    return known->may_be_inlined && count == given->count && known->size <= LARGEST_INLINED &&
           self->frame->depth < DEEPEST_INLINED && self->nest->position_count < FULL_NEST;
}

static const expr *build_inlined(builder *self, const node *call, const node *definition,
                                 const arguments *given)
{
    activation *outer = self->frame;
    activation frame = {definition, outer->call ? outer->call : call, .depth = outer->depth + 1};
    frame.site = NEW(call_site, call, definition, outer->site);
    frame.result = new_temporary_variable(self, scalar_of(call->type));
    self->frame = &frame;
    for (int i = 0; i < given->count; i++)
        initialise(self, call, parameter_of(definition, i), given->values[i]);
    statement *body = add_statement(self, (statement){.kind = STATEMENT_BLOCK});
    frame.returns_by = body;
    branch before = enter_branch(self, &body->body);
    build_statements(self, first_statement_of(definition), NULL);
    leave_branch(self, before);
    self->frame = outer;
    return expr_variable(frame.result, frame.result->type);
}

static const expr *build_summarised(builder *self, const node *call, const summary *known,
                                    const arguments *given)
{
    bool writes_by_pointer = false;
    for (const access *each = known->accesses; each; each = each->next) {
        writes_by_pointer |= each->writes && !each->object && !each->is_isolated;
        add_use(self, (access){.at = call,
                               .object = each->object,
                               .type = each->type,
                               .writes = each->writes,
                               .is_shared = each->is_shared,
                               .is_atomic = each->is_atomic,
                               .fetches = each->fetches,
                               .is_in_call = true,
                               .is_isolated = each->is_isolated});
    }
    use_pointers(self, call, given, writes_by_pointer ? UINT32_MAX : 0);
    for (const dead_end *each = known->dead_ends; each; each = each->next)
        self->nest->dead_ends = NEW(dead_end, each->code, self->nest->dead_ends);
    if (known->effects.noreturn_exits) {
        branch outer = enter_possible_branch(self);
        add_statement(self, (statement){STATEMENT_EXIT, .exit = known->effects.weakest_exit,
                                        .source = self->frame->call ? self->frame->call : call});
        leave_branch(self, outer);
    }
    add_effects(self, known->effects);
    return unknown_result(call);
}

/* A function that is declared pure is taken at its word. */
static const expr *build_declared(builder *self, const node *call, const arguments *given,
                                  reason why)
{
    const symbol *function = callee_of(call);
    if (function->is_const)
        return of_arguments(call, given);
    if (!function->is_pure)
        return build_unknown(self, call, given, why);
    use_pointers(self, call, given, 0);
    add_use(self, (access){.at = call});
    if (!*library_callee(call))
        add_use(self, (access){.at = call, .is_shared = true});
    return unknown_result(call);
}

static const expr *build_named(builder *self, const node *call, const arguments *given)
{
    const symbol *function = callee_of(call);
    reason why = {0};
    const node *definition = trusted_definition(function, &why);
    if (!definition && *library_callee(call) && !function->is_pure && !function->is_const)
        return build_opaque(self, call, given, objection_to_library(call));
    if (!definition)
        return build_declared(self, call, given, why);
    if (function == self->summarised) {
        self->is_recursive = true;
        use_pointers(self, call, given, UINT32_MAX);
        return unknown_result(call);
    }
    const summary *known = summary_of(function);
    why = known->is_under_way ? (reason){.cause = "it is mutually recursive"}
                              : known->effects.synchronisation;
    if (why.cause)
        return build_declared(self, call, given, why);
    return can_inline(self, definition, known, given) ? build_inlined(self, call, definition, given)
                                                      : build_summarised(self, call, known, given);
}

const expr *build_call(builder *self, const node *call)
{
    atomic_call atomic;
    bool is_atomic = atomic_call_of(call, &atomic);
    if (is_atomic && strcmp(atomic.form, "relaxed") == 0)
        return build_atomic(self, call, &atomic);
    library_role role = library_role_of(call);
    if (call->constancy != VALUE_VARIES && role == LIBRARY_NOTHING)
        return unknown_result(call);
    if (!callee_of(call))
        build_value(self, call->left);
    arguments given = build_arguments(self, call);
    if (role != LIBRARY_UNKNOWN && role < LIBRARY_INPUT)
        return build_library_call(self, call, &given, role);
    if (is_atomic)
        return build_unknown(self, call, &given,
                             (reason){"it is strict or non-blocking",
                                      "upc_atomic_relaxed is batched and pipelined in a loop"});
    if (callee_of(call))
        return build_named(self, call, &given);
    bool is_pointer = node_bare(call->left)->kind != NODE_NAME || node_bare(call->left)->symbol;
    return build_unknown(self, call, &given,
                         is_pointer
                             ? (reason){"it goes through a pointer", "call the function by name"}
                             : (reason){.cause = "the translator does not know it"});
}
