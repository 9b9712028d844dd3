#include "optimise/inline/candidate.h"

#include "optimise/analyse/function.h"
#include "optimise/analyse/obstacle.h"
#include "syntax/attribute.h"
#include "syntax/symbol.h"

enum { LONGEST_INLINED = 700 }; /* in tokens */

/* Its heading */

static const node *declarator_in(const node *declaration)
{
    const node *each = declaration->children;
    while (each && each->kind != NODE_DECLARATOR)
        each = each->next;
    return each;
}

const token *parameter_name(const node *declaration)
{
    const node *declared = declarator_in(declaration);
    return declared ? declared->declarator->name : NULL;
}

const node *next_parameter(const node *definition, const node *previous)
{
    const node *each = previous ? previous->next : definition->right->children;
    while (each && (each->kind != NODE_DECLARATION || !parameter_name(each)))
        each = each->next;
    return each;
}

bool is_in_result_type(const node *definition, const token *word)
{
    const node *each = definition->children->children;
    while (each && !(each->kind == NODE_KEPT && word >= each->first && word < each->end))
        each = each->next;
    return !each;
}

/* Its text, with the first dimension of an array as a pointer, must declare a like variable. */
static bool can_be_variable(const node *declaration)
{
    const token *called = parameter_name(declaration);
    bool is_derived = called[-1].kind == '*' || called[1].kind == '[';
    for (const token *word = declaration->first; word < declaration->end; word++) {
        const symbol *named =
            word->kind == TOKEN_NAME && word != called ? word->name->symbol : NULL;
        if ((word->kind == '[' && word[1].kind == '*') || word->kind == '{' ||
            (named && named->kind == SYMBOL_TYPEDEF && !is_derived &&
             (named->type->kind == TYPE_ARRAY || named->type->kind == TYPE_FUNCTION)))
            return false;
    }
    return called[1].kind != '(' &&
           (called + 1 == declaration->end || called[1].kind != ')' || called[-1].kind == '*');
}

static bool has_plain_result(const node *definition)
{
    const token *called = definition->right->declarator->name;
    const type *result = definition->right->type->target;
    bool has_type = false;
    for (const token *word = definition->first; word < called; word++) {
        if (is_in_result_type(definition, word) &&
            (word->kind == '{' || word->kind == '(' || word->kind == KEYWORD_ATTRIBUTE))
            return false;
        has_type |= is_in_result_type(definition, word);
    }
    return has_type && !result->qualifiers && !(result->record && result->record->has_const_member);
}

/* Others, such as `target` and `noinline`, ask for a function of its own. */
static bool has_plain_attributes(const node *code)
{
    bool is_plain =
        code->kind != NODE_ATTRIBUTE ||
        attribute_is_among(code->at, "always_inline pure const hot unused maybe_unused nonnull "
                                     "nodiscard warn_unused_result fallthrough");
    for (const node *child = code->children; child && is_plain; child = child->next)
        is_plain = has_plain_attributes(child);
    return is_plain;
}

/* Its names */

static bool declares(const node *code, const name *sought)
{
    bool is_found = code->kind == NODE_DECLARATOR && code->declarator->name &&
                    code->declarator->name->name == sought;
    for (const token *word = code->first;
         code->kind == NODE_NAMING && code->end[-1].kind != TOKEN_NAME && word < code->end; word++)
        is_found |= word->name == sought;
    for (const node *child = code->children; child && !is_found; child = child->next)
        is_found = declares(child, sought);
    return is_found;
}

static bool is_visible_in(const node *host, const symbol *meaning)
{
    return !meaning || !meaning->place ||
           (meaning->place < host->first &&
            !(meaning->is_hidden_somewhere &&
              (meaning->kind == SYMBOL_TAG || declares(host, meaning->name))));
}

static bool is_free_in(const node *code, const token *word)
{
    if ((code->kind == NODE_NAME && code->at == word) ||
        (code->kind == NODE_DECLARATOR && code->declarator->name == word))
        return !code->symbol || code->symbol->depth == 0;
    const node *child = code->children;
    while (child && !(word >= child->first && word < child->end))
        child = child->next;
    return !child || is_free_in(child, word);
}

/* A word counts as a use of what it means at file scope, unless it is a member or the callee's own.
 */
static bool means_the_same(const node *definition, const node *host, const token *place)
{
    for (const token *word = definition->first; word < definition->end; word++) {
        token_kind before = word[-1].kind;
        bool is_tag = before == KEYWORD_STRUCT || before == KEYWORD_UNION || before == KEYWORD_ENUM;
        bool is_name = word->kind == TOKEN_NAME && before != '.' && before != TOKEN_ARROW;
        const symbol *meaning = !is_name ? NULL : is_tag ? word->name->tag : word->name->symbol;
        if (word->is_strict != place->is_strict || word->is_c_code != place->is_c_code ||
            (word != definition->right->declarator->name && !is_visible_in(host, meaning) &&
             (is_tag || is_free_in(definition, word))))
            return false;
    }
    return true;
}

/* A callee that comes later could need a type that is completed in between. */
static bool defines_type_between(const token *first, const token *end)
{
    const token *word = first;
    while (word < end &&
           !((word->kind == KEYWORD_STRUCT || word->kind == KEYWORD_UNION) && word[2].kind == '{'))
        word++;
    return word < end;
}

/* The call */

static bool has_literal(const node *code)
{
    bool is_found = code->kind == NODE_LITERAL;
    for (const node *child = code->children; child && !is_found; child = child->next)
        is_found = has_literal(child);
    return is_found;
}

/* A return becomes a break, which would there belong to a loop's header or to the caller. */
static bool returns_from_expression(const node *code, bool is_in_expression)
{
    bool is_found = is_in_expression && code->first->kind == KEYWORD_RETURN;
    for (const node *child = code->children; child && !is_found; child = child->next)
        is_found =
            returns_from_expression(child, is_in_expression || code->kind < NODE_DECLARATION);
    return is_found;
}

static bool uses_shared_memory(const summary *known)
{
    const access *each = known->accesses;
    while (each && !each->is_shared)
        each = each->next;
    return each != NULL;
}

/* A compound literal among the arguments would not live as long. */
const node *inlinable_callee(const node *call, const node *host)
{
    const symbol *function = callee_of(call);
    const node *definition = function ? trusted_definition(function, &(reason){0}) : NULL;
    if (!definition || definition->end - definition->first > LONGEST_INLINED ||
        definition->first->file->is_system || defines_type_between(host->end, definition->first))
        return NULL;
    const summary *known = summary_of(function);
    if (!known->may_be_inlined || known->effects.synchronisation.cause ||
        !uses_shared_memory(known) || !has_plain_result(definition) ||
        !has_plain_attributes(definition) || has_literal(call) || !function->type->has_prototype ||
        !means_the_same(definition, host, call->first))
        return NULL;
    const node *argument = call->left->next, *each = next_parameter(definition, NULL);
    for (; each && argument && can_be_variable(each); argument = argument->next)
        each = next_parameter(definition, each);
    bool is_copyable = !each && !argument;
    for (each = first_statement_of(definition); each && is_copyable; each = each->next)
        is_copyable = !obstacle_to_copying(each) && !returns_from_expression(each, false);
    return is_copyable ? definition : NULL;
}
