#include "optimise/analyse/obstacle.h"

#include "syntax/attribute.h"
#include "syntax/directive.h"
#include "syntax/jumps.h"
#include "syntax/layout.h"
#include "syntax/symbol.h"

/* This keeps the work on a function linear in its length. */
enum { MOST_TOKENS = 20000 };

/* Each copy of a body may have its own space on the stack. */
enum { LARGEST_LOCAL = 32 << 10, LONGEST_UNMEASURED = 256, DEEPEST_UNMEASURED = 3 };

typedef const char *token_judge(const token *word);
typedef const char *node_judge(const node *any);

static const char *first_in_tree(const node *code, node_judge *judge)
{
    const char *found = judge(code);
    for (const node *child = code->children; child && !found; child = child->next)
        found = first_in_tree(child, judge);
    return found;
}

static const char *first_in(const node *code, token_judge *by_token, node_judge *by_node)
{
    const char *found = code->end - code->first > MOST_TOKENS ? "is too large" : NULL;
    for (const token *word = code->first; word < code->end && !found; word++)
        found = by_token(word);
    return found ? found : first_in_tree(code, by_node);
}

/* Hidden effects */

static const char *hidden_at(const token *word)
{
    if (word->kind == TOKEN_DIRECTIVE)
        return "has a #pragma";
    if (word->kind == KEYWORD_ASM)
        return "has assembly code";
    if ((word->kind == KEYWORD_BREAK || word->kind == KEYWORD_CONTINUE) &&
        word[1].kind == TOKEN_NAME)
        return "jumps to a named loop";
    return setjmp_named(word) ? "calls setjmp" : NULL;
}

static const char *hidden_in(const node *any)
{
    if (any->kind == NODE_ATTRIBUTE && any->attribute->role == ROLE_CLEANUP)
        return "has a variable with a cleanup";
    if (any->kind == NODE_DECLARATION && any->right)
        return "defines a function";
    bool is_measured = any->kind == NODE_SIZE && type_has_variable_size(any->left->type);
    bool is_declared = any->kind >= NODE_DECLARATION && any->kind <= NODE_DECLARATOR &&
                       type_is_variably_modified(any->type);
    return is_measured || is_declared ? "has an array of variable length" : NULL;
}

const char *obstacle_to_analysis(const node *code)
{
    return first_in(code, hidden_at, hidden_in);
}

/* Labels */

bool is_case(const node *source)
{
    return source->kind == NODE_STATEMENT &&
           (source->first->kind == KEYWORD_CASE || source->first->kind == KEYWORD_DEFAULT);
}

/* A case is no such label if it stands directly in its switch's block, `depth` nodes down. */
static bool has_label_at(const node *any, int depth)
{
    if (any->kind == NODE_STATEMENT) {
        const token *word = any->first;
        while (depth == 2 && (word->kind == KEYWORD_CASE || word->kind == KEYWORD_DEFAULT)) {
            for (int colons = 1; colons > 0; word++)
                colons += (word->kind == '?') - (word->kind == ':');
        }
        if (word->kind == KEYWORD_CASE || word->kind == KEYWORD_DEFAULT ||
            (word->kind == TOKEN_NAME && word[1].kind == ':'))
            return true;
    }
    token_kind keyword = any->kind == NODE_STATEMENT ? any->at->kind : TOKEN_END;
    int below = keyword == KEYWORD_SWITCH ? 1 : keyword == '{' && depth == 1 ? 2 : 0;
    for (const node *child = any->children; child; child = child->next) {
        if (has_label_at(child, below))
            return true;
    }
    return false;
}

bool has_label(const node *code)
{
    return has_label_at(code, 0);
}

/* Second copies */

static bool may_crowd_stack(const type *object, int depth)
{
    if (layout_size(object) >= 0)
        return layout_size(object) > LARGEST_LOCAL;
    if (object->kind == TYPE_ARRAY) {
        int64_t count = object->length ? type_count(object) : 1;
        return count < 0 || count > LONGEST_UNMEASURED ||
               may_crowd_stack(type_element(object), depth);
    }
    bool is_found = false, has_members = object->kind == TYPE_RECORD && depth < DEEPEST_UNMEASURED;
    for (const member *each = has_members ? object->record->members : NULL; each && !is_found;
         each = each->next)
        is_found = may_crowd_stack(each->type, depth + 1);
    return is_found;
}

static const char *unique_at(const token *word)
{
    if (word->follows_directive)
        return "has a #pragma";
    switch (word->kind) {
    case KEYWORD_EXTERN: return "declares an extern name";
    case KEYWORD_GOTO: return word[1].kind == '*' ? "has a computed goto" : NULL; /* no cleanup */
    case KEYWORD_TYPEDEF: return "declares a type";
    case KEYWORD_STRUCT:
    case KEYWORD_UNION:
    case KEYWORD_ENUM:
        return word[1].kind == '{' || word[2].kind == '{' || word[1].kind == KEYWORD_ATTRIBUTE ||
                       word[1].kind == '['
                   ? "declares a type"
                   : NULL;
    default: return NULL;
    }
}

/* Of constant numbers. Only their addresses could tell two copies apart. */
static bool is_table(const type *object)
{
    const type *element = type_element(object);
    return object->kind == TYPE_ARRAY && type_is_arithmetic(element) &&
           element->qualifiers == IS_CONST && !type_is_shared(object);
}

static const char *unique_in(const node *any)
{
    const type *object = any->kind == NODE_LITERAL                     ? any->type
                         : any->kind == NODE_DECLARATOR && any->symbol ? any->symbol->type
                                                                       : NULL;
    if (object && object->kind == TYPE_FUNCTION)
        return "declares a function";
    if (any->kind == NODE_DECLARATOR && object && node_has_static_storage(any))
        return is_table(object) ? NULL : "declares a static variable";
    if (any->kind == NODE_ATTRIBUTE && any->attribute->role != ROLE_NONE)
        return "has an attribute that changes a type";
    return object && may_crowd_stack(object, 0) ? "has a large local object" : NULL;
}

const char *obstacle_to_copying(const node *code)
{
    const char *found = obstacle_to_analysis(code);
    found = found ? found : first_in(code, unique_at, unique_in);
    return !found && has_label(code) ? "has a label" : found;
}

/* Ways in */

static bool has_word(const token *first, const token *end, token_kind kind)
{
    while (first < end && first->kind != kind)
        first++;
    return first < end;
}

static bool may_define_label(const node *code, const token *label)
{
    const token *word = code->first;
    while (word < code->end && !(word->name == label->name && word[1].kind == ':'))
        word++;
    return word < code->end || label->kind != TOKEN_NAME;
}

bool may_be_jumped_into(const node *code, const node *function)
{
    for (const token *word = function->first; word < function->end; word++) {
        bool is_outside = word < code->first || word >= code->end;
        if (word->kind == KEYWORD_GOTO && (is_outside || word[1].kind != TOKEN_NAME) &&
            may_define_label(code, word + 1))
            return true;
    }
    return has_word(function->first, code->first, KEYWORD_SWITCH) &&
           (has_word(code->first, code->end, KEYWORD_CASE) ||
            has_word(code->first, code->end, KEYWORD_DEFAULT));
}
