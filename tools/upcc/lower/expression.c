/* Which expressions are rewritten, and the size operators. */
#include "lower/emit.h"
#include "lower/update.h"

void emit_operand(const node *whole)
{
    const node *inner = whole->left;
    bool was_unevaluated = lowering.is_unevaluated;
    /* Variable lengths are evaluated even here, and typeof evaluates what points to one. */
    bool may_be_evaluated =
        type_has_variable_size(inner->type) ||
        (whole->kind == NODE_TYPEOF && inner->type->target && !inner->type->mentions_shared);
    if (inner->kind != NODE_DECLARATION && !may_be_evaluated)
        lowering.is_unevaluated = true;
    emit_tokens(whole->first, inner->first);
    if (node_is_shared_lvalue(inner))
        emit_unevaluated(inner);
    else if (inner->traits & HAS_UPC)
        emit_node(inner);
    else
        emit_tokens(inner->first, inner->end);
    emit_tokens(inner->end, whole->end);
    lowering.is_unevaluated = was_unevaluated;
}

static void emit_local_size(const type *object)
{
    int64_t threads = unit.threads ? unit.threads : 1;
    if (object->kind != TYPE_ARRAY || type_has_block(object, 0))
        emit("sizeof($t)", object);
    else /* A block size that only the C compiler knows may yet be 0. */
        emit("$b ? ($c + $b * $dUL - 1) / ($b * $dUL + !$b) * $b * $e : sizeof($t)", object, object,
             object, threads, object, threads, object, object, object, object);
}

static void emit_size(const node *size)
{
    const type *of = size->left->type;
    token_kind keyword = size->at->kind;
    bool is_variable = type_has_variable_size(of);
    if (emit_measure(size))
        return;
    if (keyword == KEYWORD_LOCALSIZEOF && is_variable) {
        emit("(");
        emit_evaluation(size->left);
        emit_local_size(of);
        emit(")");
        return;
    }
    if (!token_is_upc(size->at)) {
        bool is_scaled = keyword == KEYWORD_COUNTOF
                             ? of->length && of->length->is_per_thread
                             : keyword == KEYWORD_SIZEOF && type_threads_factors(of) > 0;
        emit(is_scaled ? "((unsigned long)__upc_threads() * " : "");
        emit_operand(size);
        emit(is_scaled ? ")" : "");
        return;
    }
    /* The operand is kept, so that its names count as used. */
    node plain = *size;
    plain.first++;
    emit(is_variable ? "(0 * __alignof__ " : "(0 * sizeof ");
    emit_operand(&plain);
    emit(" + (unsigned long)(");
    if (size->constancy == VALUE_KNOWN)
        emit("$d", size->value);
    else if (keyword == KEYWORD_BLOCKSIZEOF)
        emit("$b", of);
    else if (keyword == KEYWORD_ELEMSIZEOF)
        emit("$e", of);
    else
        emit_local_size(of);
    emit("))");
}

static bool has_shared_choice(const node *choice)
{
    for (const node *child = choice->children; child; child = child->next) {
        if (child->type->mentions_shared)
            return true;
    }
    return false;
}

/* The operands that were not chosen are kept, so that their names count as used. */
static void emit_choice(const node *choice, const node *part)
{
    while (part && (part == choice->left || part->kind >= NODE_DECLARATION))
        part = part->next;
    if (!part) {
        emit("($v)", choice->left);
        return;
    }
    bool was_unevaluated = lowering.is_unevaluated;
    lowering.is_unevaluated = true;
    emit("__builtin_choose_expr(0, ($v), ", part);
    lowering.is_unevaluated = was_unevaluated;
    emit_choice(choice, part->next);
    emit(")");
}

static bool emit_update(const node *update)
{
    const node *target = update->left;
    if (!lowering.is_unevaluated && update->right && emit_record_copy(update))
        return true;
    if (!lowering.is_unevaluated && !is_private_here(target) && emit_owners_update(update))
        return true;
    if (!lowering.is_unevaluated &&
        (is_shared_lane(target) || (node_is_shared_lvalue(target) && !is_private_here(target))))
        emit_shared_update(update);
    else if (update->at->kind != '=' && type_is_pointer_to_shared(target->type))
        emit_pointer_update(update);
    else
        return false;
    return true;
}

static bool is_pointer_operation(const node *operation)
{
    token_kind sign = operation->at->kind;
    return sign != ',' && sign != TOKEN_AND && sign != TOKEN_OR &&
           (node_yields_pointer_to_shared(operation->left) ||
            node_yields_pointer_to_shared(operation->right));
}

/* gcc lets `a && (b = c);` pass only if it sees the assignment. */
static bool is_guarded_update(const node *operation)
{
    token_kind sign = operation->at->kind;
    return (sign == TOKEN_AND || sign == TOKEN_OR) && operation->is_discarded &&
           (operation->right->traits & HAS_UPC) && (operation->right->traits & HAS_WRITE);
}

static void emit_voided(const node *expression)
{
    emit("(void)(");
    emit_span(expression, expression->first, expression->end);
    emit(")");
}

/* Returns false if the node itself stays as it is. */
static bool emit_rewritten(const node *expression)
{
    const node *left = expression->left;
    node_kind kind = expression->kind;
    if (kind == NODE_ASSIGN || kind == NODE_STEP)
        return emit_update(expression);
    if (kind == NODE_CALL)
        return emit_atomic(expression);
    if (kind == NODE_LITERAL && !type_is_shared(expression->type))
        return emit_pointer_literal(expression);
    if (kind == NODE_CHOICE && has_shared_choice(expression))
        emit_choice(expression, expression->children);
    else if (node_is_shared_lvalue(expression) && expression->type->kind == TYPE_ARRAY)
        emit_address(expression);
    else if (node_is_shared_lvalue(expression))
        emit_load(expression);
    else if (kind == NODE_THREADS)
        emit(expression->constancy == VALUE_KNOWN ? " 1 " : "__upc_threads()");
    else if (kind == NODE_MYTHREAD)
        emit("__upc_mythread()");
    else if (kind == NODE_ADDRESS && node_is_shared_lvalue(left))
        emit_address(left);
    else if (kind == NODE_SIZE)
        emit_size(expression);
    else if (kind == NODE_BINARY && is_pointer_operation(expression))
        emit_pointer_binary(expression);
    else if (kind == NODE_BINARY && is_guarded_update(expression))
        emit_voided(expression);
    else if (kind == NODE_CONDITIONAL && !left && type_is_pointer_to_shared(expression->type))
        emit_pointer_fallback(expression);
    else if (kind == NODE_SAME_TYPES && expression->constancy == VALUE_KNOWN)
        emit("($d)", expression->value);
    else if (kind == NODE_CAST && type_is_pointer_to_shared(expression->type))
        emit("($v)", left);
    else
        return false;
    return true;
}

static void emit_rewritten_or_not(const node *expression)
{
    bool has_upc = expression->traits & HAS_UPC, is_quiet = passes_sentinel(expression);
    const char *closing = has_upc ? open_type_name(expression) : "";
    if (is_quiet)
        suppress_warnings(true);
    if (!has_upc || !emit_rewritten(expression))
        emit_span(expression, expression->first, expression->end);
    if (is_quiet)
        suppress_warnings(false);
    emit("$s", closing);
}

void emit_unconverted(const node *expression)
{
    const token *outer = lowering.place;
    /* The comma would otherwise split the arguments of a call around it. */
    bool is_list =
        expression->kind == NODE_BINARY && expression->at->kind == ',' && expression->converted;
    /* The grammar may need an lvalue's parentheses, as a switch does. */
    bool is_enclosed =
        is_list || (node_is_shared_lvalue(expression) && node_bare(expression) != expression);
    lowering.place = expression->first;
    emit_place(expression->first);
    emit(is_enclosed ? "(" : "");
    if (!emit_static_operand(expression) && !emit_rewrite(expression))
        emit_rewritten_or_not(expression);
    emit(is_enclosed ? ")" : "");
    lowering.place = outer;
}

void emit_value(const node *expression)
{
    if (!emit_has_budget())
        return;
    int paused = temporaries_pause();
    open_host(expression);
    if (lowering.is_blanking && expression->is_initialiser && expression->traits & NEEDS_JOB)
        emit_blank_part(expression);
    else if (expression->converted)
        emit_conversion(expression);
    else
        emit_unconverted(expression);
    close_host(expression);
    temporaries_resume(paused);
}
