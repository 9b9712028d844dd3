/* Translating expressions, other than calls and lvalues. */
#include "optimise/analyse/builder.h"

#include "optimise/analyse/noreturn.h"
#include "syntax/symbol.h"

#include <string.h>

static scalar scalar_for(const node *expression)
{
    return scalar_of(type_decayed(expression->type));
}

/* Conversions */

static bool has_no_phase(const type *target)
{
    return target->kind != TYPE_VOID && (type_has_block(target, 0) || type_has_block(target, 1));
}

/* As lower/pointer.c has it. */
static const expr *recast(const expr *pointer, const type *from, const type *to)
{
    if (to->kind == TYPE_VOID || has_no_phase(from))
        return pointer;
    if (has_no_phase(to))
        return expr_make((expr){EXPR_MEMBER, SCALAR_GLOBAL, .operands = {pointer, expr_word(0)}});
    bool is_same = type_same_block(from, to) == VERDICT_YES &&
                   type_compatible_unqualified(type_element(from), type_element(to)) == VERDICT_YES;
    return from->kind == TYPE_VOID || is_same ? pointer : expr_unknown(SCALAR_GLOBAL);
}

const expr *build_converted(builder *self, const node *expression, const type *to)
{
    const expr *value = build_value(self, expression);
    if (value->type == SCALAR_GLOBAL && type_is_pointer_to_shared(to))
        return recast(value, expression->type->target, to->target);
    return expr_convert(scalar_of(to), value);
}

const expr *build_condition(builder *self, const node *expression)
{
    return expr_convert(SCALAR_BOOL, build_value(self, expression));
}

/* Arithmetic */

static scalar common_scalar(scalar a, scalar b)
{
    if (a == SCALAR_NONE || b == SCALAR_NONE)
        return SCALAR_NONE;
    scalar most = a > b ? a : b;
    return most < SCALAR_I32 ? SCALAR_I32 : most;
}

/* Of a binary operator, a compound assignment or a step. */
static expr_kind operation_of(const token *sign)
{
    static const char signs[] = "+-*/%&|^<>";
    return EXPR_ADD + (expr_kind)(strchr(signs, *sign->text) - signs);
}

/* A bit-field's value is unknown, so its narrower promotion does not matter. */
static const expr *arithmetic(expr_kind kind, const expr *a, const expr *b)
{
    bool is_shift = kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT;
    scalar as = common_scalar(a->type, is_shift ? a->type : b->type);
    if (scalar_is_integer(as) && scalar_bits(as) > 64 &&
        (kind == EXPR_DIVIDE || kind == EXPR_REMAINDER))
        return expr_unknown(as);
    return expr_binary(kind, expr_convert(as, a), expr_convert(as, b));
}

static const expr *moved(builder *self, const expr *pointer, const type *of, expr_kind kind,
                         const expr *count)
{
    count = expr_convert(SCALAR_I64, count);
    if (kind == EXPR_SUBTRACT)
        count = expr_binary(EXPR_SUBTRACT, expr_constant(SCALAR_I64, 0), count);
    return build_sum(self, pointer, of->target, count);
}

static const expr *build_comparison(builder *self, const node *operation)
{
    const expr *a = build_value(self, operation->left), *b = build_value(self, operation->right);
    token_kind sign = operation->at->kind;
    bool is_greater = sign == '>' || sign == TOKEN_AT_LEAST;
    expr_kind kind = sign == TOKEN_EQUAL          ? EXPR_EQUAL
                     : sign == TOKEN_UNEQUAL      ? EXPR_UNEQUAL
                     : sign == '<' || sign == '>' ? EXPR_LESS
                                                  : EXPR_AT_MOST;
    if (a->type == SCALAR_GLOBAL && kind < EXPR_EQUAL) {
        a = build_difference(self, a, b, type_element(operation->left->type->target));
        b = expr_constant(SCALAR_I64, 0);
    }
    return is_greater ? arithmetic(kind, b, a) : arithmetic(kind, a, b);
}

/* Evaluates the operand only on one way through a choice. */
static void build_arm(builder *self, statement_list *arm, variable *result, const node *operand,
                      const type *as)
{
    branch outer = enter_branch(self, arm);
    assign(self, result, build_converted(self, operand, as));
    leave_branch(self, outer);
}

static const expr *build_logical(builder *self, const node *operation)
{
    bool is_and = operation->at->kind == TOKEN_AND;
    variable *result = new_temporary_variable(self, SCALAR_BOOL);
    const expr *left = build_condition(self, operation->left);
    assign(self, result, expr_constant(SCALAR_BOOL, !is_and));
    statement *choice = add_statement(self, (statement){STATEMENT_IF, .value = left});
    build_arm(self, is_and ? &choice->body : &choice->otherwise, result, operation->right,
              type_basic(TYPE_BOOL));
    return expr_variable(result, SCALAR_BOOL);
}

static const expr *build_conditional(builder *self, const node *whole)
{
    variable *result = new_temporary_variable(self, scalar_for(whole));
    const expr *tested = build_value(self, whole->condition);
    if (!whole->left)
        assign(self, result, tested->type == SCALAR_GLOBAL ? expr_unknown(SCALAR_GLOBAL) : tested);
    statement *choice =
        add_statement(self, (statement){STATEMENT_IF, .value = expr_convert(SCALAR_BOOL, tested)});
    if (whole->left)
        build_arm(self, &choice->body, result, whole->left, whole->type);
    build_arm(self, &choice->otherwise, result, whole->right, whole->type);
    return expr_variable(result, result->type);
}

static const expr *build_binary(builder *self, const node *operation)
{
    token_kind sign = operation->at->kind;
    if (sign == TOKEN_AND || sign == TOKEN_OR)
        return build_logical(self, operation);
    if (sign == '<' || sign == '>' || sign == TOKEN_AT_MOST || sign == TOKEN_AT_LEAST ||
        sign == TOKEN_EQUAL || sign == TOKEN_UNEQUAL)
        return build_comparison(self, operation);
    const expr *a = build_value(self, operation->left), *b = build_value(self, operation->right);
    if (sign == ',')
        return b;
    const type *left = type_decayed(operation->left->type);
    const type *right = type_decayed(operation->right->type);
    expr_kind kind = operation_of(operation->at);
    if (left->kind == TYPE_POINTER && right->kind == TYPE_POINTER)
        return build_difference(self, a, b, left->target);
    if (left->kind == TYPE_POINTER || right->kind == TYPE_POINTER)
        return left->kind == TYPE_POINTER ? moved(self, a, left, kind, b)
                                          : moved(self, b, right, kind, a);
    return arithmetic(kind, a, b);
}

static const expr *build_unary(builder *self, const node *operation)
{
    const expr *a = build_value(self, operation->left);
    switch (operation->at->kind) {
    case '!': return expr_not(expr_convert(SCALAR_BOOL, a));
    case '-': /* 0 - 0.0 has the wrong sign */
        return scalar_is_real(a->type)
                   ? arithmetic(EXPR_MULTIPLY, expr_constant(SCALAR_I32, UINT64_MAX), a)
                   : arithmetic(EXPR_SUBTRACT, expr_constant(SCALAR_I32, 0), a);
    case '~': return arithmetic(EXPR_XOR, a, expr_constant(SCALAR_I32, UINT64_MAX));
    default: return a;
    }
}

/* Assignments */

char reduction_of(const node *update)
{
    char sign = *update->at->text;
    bool is_whole = update->is_discarded && update->kind != NODE_CALL &&
                    type_is_integer(update->left->type) && update->left->type->kind != TYPE_BOOL &&
                    (!update->right || type_is_integer(update->right->type));
    return (char)(!is_whole || !strchr("+-&|^", sign) ? '\0' : sign == '-' ? '+' : sign);
}

static const expr *changed(builder *self, const node *update, const expr *old, const expr *operand)
{
    const type *of = update->left->type;
    expr_kind kind = operation_of(update->at);
    return of->kind == TYPE_POINTER ? moved(self, old, of, kind, operand)
                                    : expr_convert(old->type, arithmetic(kind, old, operand));
}

static bool yields_old(const node *update)
{
    return update->kind == NODE_STEP && update->at != update->first && !update->is_discarded;
}

static const expr *update_variable(builder *self, const node *update, variable *named,
                                   const expr *value)
{
    const expr *now = expr_variable(named, named->type);
    const expr *result = yields_old(update) ? snapshot(self, now) : now;
    assign(self, named, update->at->kind == '=' ? value : changed(self, update, now, value));
    occurrence *both = (occurrence *)(uintptr_t)named->latest;
    both->reads = update->at->kind != '=';
    both->reduction = reduction_of(update);
    return result;
}

static const expr *build_update(builder *self, const node *update)
{
    const node *target = node_bare(update->left);
    bool is_plain = update->at->kind == '=';
    variable *named =
        target->kind == NODE_NAME && target->symbol ? variable_for(self, target->symbol) : NULL;
    const cell *object = named ? NULL : build_cell(self, target);
    const expr *value = !update->right ? expr_constant(SCALAR_I32, 1)
                        : is_plain     ? build_converted(self, update->right, target->type)
                                       : build_value(self, update->right);
    if (named)
        return update_variable(self, update, named, value);
    access *made = access_to(self, target, object);
    made->update = update;
    const expr *old = is_plain ? NULL : build_read(self, made);
    value = snapshot(self, is_plain ? value : changed(self, update, old, value));
    build_write(self, made, value);
    if (node_is_bit_field(target))
        return expr_unknown(value->type);
    return yields_old(update) ? old : value;
}

/* Constants */

/* Whether its text means the same anywhere in the nest. */
static bool can_be_quoted(const builder *self, const node *constant)
{
    for (const token *word = constant->first; word < constant->end; word++) {
        if (word->name && self->frame->call)
            return false;
        for (const local *each = self->nest->locals; each; each = each->next) {
            if (word->name == each->object->name)
                return false;
        }
    }
    return true;
}

static const expr *quoted(const builder *self, const node *constant)
{
    return can_be_quoted(self, constant)
               ? expr_make((expr){EXPR_SOURCE, scalar_for(constant), .source = constant})
               : expr_unknown(scalar_for(constant));
}

/* Anything else */

void build_possible(builder *self, const node *whole)
{
    for (const node *child = whole->children; child; child = child->next) {
        branch outer = enter_possible_branch(self);
        build_value(self, child);
        leave_branch(self, outer);
    }
}

static const expr *build_other(builder *self, const node *bare)
{
    if (bare->at->kind == '(')
        return build_statements(self, bare->children, bare->block_value);
    if (bare->constancy != VALUE_VARIES && !(bare->traits & (HAS_READ | HAS_WRITE | HAS_CALL)))
        return quoted(self, bare);
    build_possible(self, bare);
    if (bare->at->kind == KEYWORD_VA_ARG)
        add_synchronisation(self, bare,
                            (reason){.cause = arena_printf("va_arg on line %u may change anything",
                                                           bare->first->line)});
    return expr_unknown(scalar_for(bare));
}

static const expr *build_lvalue(builder *self, const node *bare)
{
    variable *named = bare->kind == NODE_NAME ? variable_for(self, bare->symbol) : NULL;
    if (named)
        return read_variable(self, named);
    if (bare->type->kind == TYPE_FUNCTION && bare->kind == NODE_NAME)
        return expr_unknown(SCALAR_U64);
    const cell *object = build_cell(self, bare);
    return node_is_read(bare) ? build_read(self, access_to(self, bare, object)) : object->address;
}

static const expr *build_bare(builder *self, const node *bare)
{
    switch (bare->kind) {
    case NODE_THREADS: return expr_threads();
    case NODE_MYTHREAD: return expr_make((expr){EXPR_MYTHREAD, .type = SCALAR_I32});
    case NODE_CALL: return build_call(self, bare);
    case NODE_ADDRESS: return build_cell(self, bare->left)->address;
    case NODE_UNARY: return build_unary(self, bare);
    case NODE_BINARY: return build_binary(self, bare);
    case NODE_CONDITIONAL: return build_conditional(self, bare);
    case NODE_CAST: return build_converted(self, bare->left, bare->type);
    case NODE_STEP:
    case NODE_ASSIGN: return build_update(self, bare);
    case NODE_OTHER: return build_other(self, bare);
    case NODE_NAME: return bare->symbol ? quoted(self, bare) : expr_unknown(SCALAR_NONE);
    case NODE_SIZE:
    case NODE_SAME_TYPES: return quoted(self, bare);
    default: build_possible(self, bare); return expr_unknown(scalar_for(bare));
    }
}

const expr *build_value(builder *self, const node *expression)
{
    const node *bare = node_bare(expression);
    if (bare->kind >= NODE_DECLARATION || self->nest->obstacle.cause) {
        if (bare->kind == NODE_BRACES && !self->nest->obstacle.cause)
            build_possible(self, bare);
        return expr_unknown(SCALAR_NONE);
    }
    scalar of = scalar_for(bare);
    if (bare->constancy == VALUE_KNOWN && of != SCALAR_NONE && !scalar_is_real(of) &&
        !(bare->traits & (HAS_WRITE | HAS_CALL)))
        return expr_constant(of, (uint64_t)bare->value);
    if (never_returns(bare)) {
        add_dead_end(self, bare, false);
        return expr_unknown(of);
    }
    const expr *value = bare->is_lvalue ? build_lvalue(self, bare) : build_bare(self, bare);
    return expr_convert(of, value);
}
