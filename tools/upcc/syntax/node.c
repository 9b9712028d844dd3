#include "syntax/node.h"

const node *node_bare(const node *expression)
{
    while (expression->kind == NODE_PARENTHESES || expression->kind == NODE_CHOICE)
        expression = expression->left;
    return expression;
}

bool node_is_read(const node *expression)
{
    type_kind kind = expression->type->kind;
    return expression->is_lvalue && kind != TYPE_ARRAY && kind != TYPE_FUNCTION;
}

bool node_is_constexpr(const node *expression)
{
    const node *bare = node_bare(expression);
    while (bare->kind == NODE_MEMBER && bare->at->kind == '.')
        bare = node_bare(bare->left);
    return (bare->kind == NODE_NAME || bare->kind == NODE_LITERAL) &&
           bare->constancy != VALUE_VARIES;
}

bool node_takes_place(const node *operation)
{
    return operation->kind == NODE_ADDRESS || operation->kind == NODE_PART ||
           (operation->kind == NODE_MEMBER && operation->at->kind == '.');
}

bool node_is_shared_lvalue(const node *expression)
{
    return expression->is_lvalue && type_is_shared(expression->type);
}

bool node_is_strict(const node *lvalue)
{
    qualifier_set qualifiers = lvalue->type->qualifiers;
    return (qualifiers & IS_STRICT) || (!(qualifiers & IS_RELAXED) && lvalue->first->is_strict);
}

bool node_is_null_constant(const node *expression)
{
    const type *of = expression->type;
    return expression->constancy == VALUE_KNOWN && expression->value == 0 &&
           (type_is_integer(of) || of->kind == TYPE_OPAQUE ||
            (of->kind == TYPE_POINTER && of->target->kind == TYPE_VOID && !of->target->qualifiers));
}

const type *node_record_of(const node *access)
{
    return access->at->kind == '.' ? access->left->type : access->left->type->target;
}

bool node_is_bit_field(const node *expression)
{
    const node *bare = node_bare(expression);
    return bare->kind == NODE_MEMBER && bare->member && bare->member->width;
}

bool node_yields_pointer_to_shared(const node *expression)
{
    const type *of = expression->type;
    return (of->kind == TYPE_POINTER || of->kind == TYPE_ARRAY) && type_is_shared(of->target);
}

bool node_is_while(const node *statement)
{
    token_kind keyword = statement->kind == NODE_STATEMENT ? statement->at->kind : TOKEN_END;
    return keyword == KEYWORD_WHILE ||
           (keyword == KEYWORD_DO && !node_is_null_constant(statement->children->next));
}

loop loop_parts(const node *statement)
{
    const node *first = statement->children;
    if (statement->kind == NODE_LOOP)
        return *statement->loop;
    return (loop){.body = statement->at->kind == KEYWORD_DO ? first : first->next};
}

const node *loop_condition(const node *statement)
{
    const node *first = statement->children;
    if (statement->kind == NODE_LOOP)
        return statement->condition;
    return statement->at->kind == KEYWORD_DO ? first->next : first;
}

bool node_is_declaring_selection(const node *statement)
{
    token_kind keyword = statement->kind == NODE_STATEMENT ? statement->at->kind : TOKEN_END;
    return (keyword == KEYWORD_IF || keyword == KEYWORD_SWITCH) &&
           statement->children->kind == NODE_DECLARATION;
}

bool node_declares_shared_object(const node *declared)
{
    return declared->declarator->place <= IN_FOR &&
           declared->declarator->storage != KEYWORD_TYPEDEF && type_is_shared(declared->type);
}

bool node_has_static_storage(const node *declared)
{
    const declarator *facts = declared->declarator;
    return facts->place == IN_FILE || facts->storage == KEYWORD_STATIC ||
           facts->storage == KEYWORD_EXTERN;
}
