#include "optimise/analyse/alias.h"

#include "optimise/analyse/escape.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

enum { DEEPEST_RECORD = 3, LONGEST_CHAIN = 64 };

/* By types */

/* A bit for each family of types that may stand for one another. */
typedef unsigned family_set;
#define ANY_FAMILY (~0U)

static family_set families_in(const type *object, int depth)
{
    const type *element = type_element(object);
    if (element->kind == TYPE_COMPLEX)
        return families_in(element->target, depth);
    if (element->kind >= TYPE_SHORT && element->kind <= TYPE_UINT128)
        return 1U << (element->kind - type_is_unsigned(element));
    if (element->kind >= TYPE_FLOAT && element->kind <= TYPE_POINTER)
        return 1U << element->kind;
    if (element->kind != TYPE_RECORD || depth == DEEPEST_RECORD || !element->record->members)
        return ANY_FAMILY;
    family_set all = 0;
    for (const member *each = element->record->members; each && all != ANY_FAMILY;
         each = each->next)
        all |= families_in(each->type, depth + 1);
    return all;
}

static const node *selection_of(const cell *part)
{
    bool is_member = part && part->lvalue && part->lvalue->kind == NODE_MEMBER && !part->is_pointee;
    return is_member ? part->lvalue : NULL;
}

/* An anonymous member may be a union too. */
static bool is_in_union(const cell *part)
{
    for (; part; part = part->whole) {
        const node *selection = selection_of(part);
        const type *whole = selection ? node_record_of(selection) : NULL;
        if (selection && (!whole || !whole->record || whole->record->keyword == KEYWORD_UNION ||
                          record_step(whole->record, selection->at[1].name) != selection->member))
            return true;
    }
    return false;
}

static bool are_other_members(const node *a, const node *b)
{
    return a && b && node_record_of(a)->record == node_record_of(b)->record &&
           a->member != b->member && !a->member->width && !b->member->width;
}

static bool types_may_alias(const access *a, const access *b)
{
    if (!a->type || !b->type || unit.optimising.aliases_freely || is_in_union(a->cell) ||
        is_in_union(b->cell))
        return true;
    return (families_in(a->type, 0) & families_in(b->type, 0)) &&
           !are_other_members(selection_of(a->cell), selection_of(b->cell));
}

/* By objects */

const expr *origin_of(const expr *address)
{
    for (int steps = 0; steps < LONGEST_CHAIN; steps += address->kind == EXPR_VARIABLE) {
        const variable *named = address->kind == EXPR_VARIABLE ? address->variable : NULL;
        if (address->kind == EXPR_ELEMENT || address->kind == EXPR_MEMBER)
            address = address->operands[0];
        else if (named && named->writes == 1 && named->definition &&
                 named->definition->kind != EXPR_UNKNOWN)
            address = named->definition;
        else
            break;
    }
    return address;
}

static const symbol *restricted_by(const access *any)
{
    const expr *origin = any->cell ? origin_of(any->cell->address) : NULL;
    const symbol *pointer =
        origin && origin->kind == EXPR_VARIABLE ? origin->variable->object : NULL;
    bool is_restricted = pointer && (pointer->type->qualifiers & IS_RESTRICT) &&
                         pointer->depth > 0 && origin->variable->writes == 0;
    return is_restricted ? pointer : NULL;
}

static bool may_reach(const access *by_pointer, const symbol *object)
{
    bool is_constant = (object->type->qualifiers & IS_CONST) && !type_is_shared(object->type);
    return (type_is_shared(object->type) || !by_pointer->is_shared) && may_escape(object) &&
           !(is_constant && by_pointer->writes) && !restricted_by(by_pointer);
}

/* An object with linkage may have a symbol in each scope. */
static bool may_be_same(const symbol *a, const symbol *b)
{
    return a == b ||
           ((a->name == b->name || a->is_alias || b->is_alias) && may_escape(a) && may_escape(b));
}

bool may_alias(const access *a, const access *b)
{
    if (a->is_isolated || b->is_isolated)
        return a->is_isolated && b->is_isolated;
    if (a->object && b->object)
        return may_be_same(a->object, b->object) && types_may_alias(a, b);
    if (a->object || b->object)
        return (a->object ? may_reach(b, a->object) : may_reach(a, b->object)) &&
               types_may_alias(a, b);
    const symbol *x = restricted_by(a), *y = restricted_by(b);
    return (!x || !y || x == y) && types_may_alias(a, b);
}

bool may_conflict(const access *a, const access *b)
{
    return (a->writes || b->writes) && may_alias(a, b);
}

const access *writer_in(const loop_ir *within, const access *any)
{
    const access *each = next_access(within, NULL);
    while (each && !(each->writes && may_alias(each, any)))
        each = next_access(within, each);
    return each;
}

bool is_punned(const loop_ir *within, const access *any, const cell *part)
{
    for (const access *other = NULL; is_in_union(part) && (other = next_access(within, other));) {
        if (other->type && may_conflict(any, other) &&
            type_compatible_unqualified(any->type, other->type) != VERDICT_YES)
            return true;
    }
    return false;
}
