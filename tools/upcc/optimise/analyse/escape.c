#include "optimise/analyse/escape.h"

#include "optimise/analyse/function.h"
#include "optimise/analyse/library.h"
#include "syntax/atomic.h"
#include "syntax/inlined.h"
#include "syntax/symbol.h"

enum { LONGEST_FUNCTION = 20000, DEEPEST_CALL = 4 };

/* An object; or if `is_pointer`, whatever that parameter leads to. */
typedef struct quarry {
    const symbol *named;
    bool is_pointer;
    int depth; /* of calls */
    const node *function;
} quarry;

static bool points_into(const node *value, quarry sought);

static bool is_part_of(const node *lvalue, quarry sought)
{
    const node *bare = node_bare(lvalue);
    if (bare->kind == NODE_NAME)
        return bare->symbol == sought.named && !sought.is_pointer;
    if (bare->kind == NODE_PART || (bare->kind == NODE_MEMBER && bare->at->kind == '.') ||
        (bare->kind == NODE_INDEX && bare->left->type->kind == TYPE_OPAQUE))
        return is_part_of(bare->left, sought);
    return (bare->kind == NODE_INDEX || bare->kind == NODE_MEMBER ||
            bare->kind == NODE_DEREFERENCE) &&
           points_into(bare->left, sought);
}

static bool points_into(const node *value, quarry sought)
{
    const node *bare = node_bare(value);
    if (bare->kind >= NODE_DECLARATION)
        return false;
    if (bare->kind == NODE_NAME && sought.is_pointer)
        return bare->symbol == sought.named;
    if (bare->type->kind == TYPE_ARRAY || bare->kind == NODE_ADDRESS)
        return is_part_of(bare->kind == NODE_ADDRESS ? bare->left : bare, sought);
    if (bare->type->kind != TYPE_POINTER)
        return false;
    if (bare->kind == NODE_BINARY && bare->at->kind != ',')
        return points_into(bare->left, sought) || points_into(bare->right, sought);
    return bare->kind == NODE_CAST && points_into(bare->left, sought);
}

static bool leaks_in(const node *code, quarry sought);

/* The analysis does not follow the value of one that is volatile. */
static bool parameter_leaks(const symbol *named, int depth, const node *function)
{
    return (named->type->qualifiers & (IS_VOLATILE | IS_ATOMIC)) ||
           leaks_in(function, (quarry){named, true, depth, function});
}

static bool call_keeps(const node *call, const node *argument, int depth)
{
    library_role role = library_role_of(call);
    atomic_call atomic;
    if (atomic_call_of(call, &atomic))
        return !atomic_call_blocks(&atomic);
    if (role != LIBRARY_UNKNOWN)
        return !call->is_discarded && !type_is_arithmetic(call->type);
    int place = 0;
    for (const node *each = call->left->next; each != argument; each = each->next)
        place++;
    const symbol *function = depth < DEEPEST_CALL ? callee_of(call) : NULL;
    const node *definition = function ? trusted_definition(function, &(reason){0}) : NULL;
    const symbol *named = definition ? parameter_of(definition, place) : NULL;
    return !named || definition->end - definition->first > LONGEST_FUNCTION ||
           parameter_leaks(named, depth + 1, definition);
}

/* Whether `parent` may keep the pointer, other than as its own value. */
static bool keeps(const node *parent, const node *pointer, quarry sought)
{
    switch (parent->kind) {
    case NODE_PARENTHESES:
    case NODE_INDEX:
    case NODE_MEMBER:
    case NODE_DEREFERENCE:
    case NODE_SIZE: return false;
    case NODE_ADDRESS: return pointer->type->kind != TYPE_ARRAY;
    case NODE_CAST: return parent->type->kind != TYPE_POINTER && parent->type->kind != TYPE_VOID;
    case NODE_BINARY: return parent->at->kind == ',' || parent->type->kind == TYPE_OPAQUE;
    case NODE_DECLARATOR:
        return !parent->symbol || !name_is_inlined(parent->symbol->name, INLINED_PARAMETER) ||
               parameter_leaks(parent->symbol, sought.depth, sought.function);
    case NODE_CALL: return pointer == parent->left || call_keeps(parent, pointer, sought.depth);
    default: return true;
    }
}

static bool names(const node *code, const symbol *named)
{
    const token *word = code->first;
    while (word < code->end && word->name != named->name)
        word++;
    return word < code->end;
}

static bool leaks_in(const node *code, quarry sought)
{
    for (const node *child = code->children; child; child = child->next) {
        bool is_unclear = (child->kind == NODE_OTHER && child->at->kind != '(') ||
                          (child->kind == NODE_DECLARATION && child->right) ||
                          (child->kind == NODE_STATEMENT && child->at->kind == KEYWORD_ASM);
        if (is_unclear ? names(child, sought.named)
                       : (points_into(child, sought) && keeps(code, child, sought)) ||
                             leaks_in(child, sought))
            return true;
    }
    return false;
}

bool may_escape(const symbol *object)
{
    symbol_facts *facts = facts_of(object);
    const node *function = facts->function;
    if (!function || object->depth == 0 || object->storage == KEYWORD_STATIC ||
        object->storage == KEYWORD_EXTERN || object->type->kind == TYPE_OPAQUE)
        return true;
    if (facts->is_reachable == VERDICT_UNSURE) {
        bool leaks = object->place < function->first ||
                     function->end - function->first > LONGEST_FUNCTION ||
                     leaks_in(function, (quarry){.named = object, .function = function});
        facts->is_reachable = leaks ? VERDICT_YES : VERDICT_NO;
    }
    return facts->is_reachable == VERDICT_YES;
}
