/* Evaluating an invariant before the iterations that use it.
 *
 * Legal if nothing in the loop may write what it reads; a call that may synchronise counts as
 * writing everything. The program may never evaluate it, so it must not fail: arithmetic is emitted
 * in forms that cannot, and a read that is not certain is checked first. */

#include "optimise/plan/planner.h"
#include "syntax/symbol.h"

static bool is_hidden(const expr *part, const void *context)
{
    const evolution *at = context;
    const symbol *object = part->kind == EXPR_VARIABLE ? part->variable->object : part->object;
    if (part->kind != EXPR_VARIABLE && part->kind != EXPR_OBJECT && part->kind != EXPR_CALL)
        return part->kind == EXPR_UNKNOWN;
    return !object || !is_visible_at(at->nest, object, at->loop) ||
           (part->kind == EXPR_OBJECT && object->storage == KEYWORD_REGISTER);
}

bool can_hoist(const evolution *at, const expr *tree)
{
    return !expr_find(tree, is_hidden, at);
}

static bool needs_probe(const expr *part, const void *unused)
{
    (void)unused;
    return part->kind == EXPR_LOAD && !part->load->is_certain && !part->load->access->is_shared &&
           !bounding_object(part) && !part->load->fixed_for;
}

bool is_cheap(const evolution *at, const expr *tree)
{
    return can_hoist(at, tree) && !expr_find(tree, needs_probe, NULL);
}

const expr *hoisted_origin(const evolution *at, const access *any)
{
    const expr *pointer = any->cell ? at->addresses[any->cell->number] : NULL;
    if (any->object)
        pointer = expr_make((expr){EXPR_OBJECT, any->is_shared ? SCALAR_GLOBAL : SCALAR_U64,
                                   .object = any->object});
    while (pointer && (pointer->kind == EXPR_ELEMENT || pointer->kind == EXPR_MEMBER ||
                       pointer->kind == EXPR_INDUCTION))
        pointer = pointer->operands[0];
    bool is_stepped =
        pointer && pointer->kind == EXPR_VARIABLE && induction_of(at, pointer->variable);
    return pointer && (is_stepped || is_invariant(at, pointer)) && can_hoist(at, pointer) ? pointer
                                                                                          : NULL;
}
