/* Scalar promotion: a global number, or one whose address is taken, is a variable like any other
 * for the analysis of a nest.
 *
 * Legal if the nest reaches it only as a whole and by name, whenever either side writes; and if no
 * call writes it where C leaves the order of evaluation open, since the back end's may differ. */
#include "optimise/analyse/alias.h"
#include "optimise/analyse/builder.h"
#include "syntax/layout.h"
#include "syntax/symbol.h"

enum { LARGEST_AGGREGATE = 512 }; /* in bytes */

void resolve_objects(nest *self)
{
    for (access *each = self->accesses; each; each = each->next) {
        const expr *origin = each->cell ? origin_of(each->cell->address) : NULL;
        if (origin && origin->kind == EXPR_OBJECT)
            each->object = origin->object;
    }
}

static bool is_whole(const access *any, const symbol *object)
{
    const expr *address = any->cell ? any->cell->address : NULL;
    while (address && address->kind == EXPR_VARIABLE && any->object == object)
        address = address->variable->definition;
    return address && address->kind == EXPR_OBJECT && address->object == object && any->type &&
           !any->is_ordered && scalar_of(any->type) == scalar_of(object->type);
}

static bool holds(const node *code, const node *part)
{
    return part->first >= code->first && part->end <= code->end;
}

static bool orders_operands(const node *any)
{
    token_kind sign = any->at->kind;
    return any->kind >= NODE_STATEMENT || any->kind == NODE_DECLARATION ||
           any->kind == NODE_CONDITIONAL || (any->kind == NODE_OTHER && sign == '(') ||
           (any->kind == NODE_BINARY && (sign == ',' || sign == TOKEN_AND || sign == TOKEN_OR));
}

/* Whether the least node that holds both leaves their order open. Arguments come before their call,
 * and a plain assignment after its value. */
static bool are_unsequenced(const node *code, const node *a, const node *b)
{
    for (const node *child = code->children; child; child = child->next) {
        if (holds(child, a) && holds(child, b))
            return are_unsequenced(child, a, b);
    }
    bool is_stored = code->kind == NODE_ASSIGN && code->at->kind == '=' &&
                     (node_bare(code->left) == a || node_bare(code->left) == b);
    return code != a && code != b && !is_stored && !orders_operands(code);
}

/* Within a callee, its own text tells. */
static bool may_race(const nest *self, const access *write, const access *other)
{
    for (const call_site *x = write->callers; x; x = x->caller) {
        const call_site *y = other->callers;
        while (y && y->caller != x->caller)
            y = y->caller;
        const node *code = x->caller ? x->caller->definition : self->root->source;
        const node *second = y ? y->call : other->callers == x->caller ? other->source : NULL;
        if (second && second != x->call && are_unsequenced(code, x->call, second))
            return true;
    }
    const node *code = write->callers ? write->callers->definition : self->root->source;
    return write != other && write->callers == other->callers && write->source != other->source &&
           are_unsequenced(code, write->source, other->source);
}

static bool can_promote(const nest *self, const access *first)
{
    const symbol *object = first->object;
    for (const access *each = first; each; each = each->next) {
        for (const access *other = self->accesses; other && is_whole(each, object);
             other = other->next) {
            if (is_whole(other, object)
                    ? each->writes && may_race(self, each, other)
                    : loop_holds(self->root, other->position) && may_conflict(each, other))
                return false;
        }
    }
    return true;
}

static void convert_access(statement *any, variable *named)
{
    const access *made = any->access;
    bool writes = any->kind == STATEMENT_WRITE;
    char reduction = (char)(made->update && !made->is_atomic ? reduction_of(made->update) : '\0');
    note_occurrence(named,
                    (occurrence){any->position, !writes, writes, made->always_in, reduction, NULL});
    any->kind = STATEMENT_ASSIGN;
    any->access = NULL;
    any->value = writes ? expr_convert(named->type, any->value) : expr_variable(named, named->type);
    if (writes)
        any->target = named;
    else
        any->target->definition = any->value;
}

static void convert(statement *any, void *context)
{
    variable *const *promoted = context;
    if (any->access && promoted[any->access->number])
        convert_access(any, promoted[any->access->number]);
}

static void skip_promoted(loop_ir *first, variable *const promoted[])
{
    for (loop_ir *each = first; each; each = each->next) {
        while (each->accesses && promoted[each->accesses->number])
            each->accesses = each->accesses->next;
        skip_promoted(each->inner, promoted);
    }
}

static bool is_first_whole(const nest *self, const access *any)
{
    const access *first = self->accesses;
    while (first != any && !is_whole(first, any->object))
        first = first->next;
    return first == any && is_whole(any, any->object);
}

void promote_objects(nest *self)
{
    variable **promoted = NEW_ARRAY(variable *, self->access_count);
    for (const access *each = self->accesses; each; each = each->next) {
        const symbol *object = each->object;
        if (!object || each->is_shared || object->is_weak ||
            scalar_of(object->type) == SCALAR_NONE ||
            (object->type->qualifiers & (IS_VOLATILE | IS_ATOMIC)) || !is_first_whole(self, each) ||
            !can_promote(self, each))
            continue;
        variable *named = new_variable(self, scalar_of(object->type), object);
        for (const access *same = each; same; same = same->next)
            promoted[same->number] = is_whole(same, object) ? named : promoted[same->number];
    }
    visit_statements(self->statements, convert, promoted);
    skip_promoted(self->root, promoted);
    for (access **link = &self->accesses; *link;) {
        if (promoted[(*link)->number])
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

/* A small private array or record that the nest writes, and reaches only by its name. */
static bool is_aggregate(const nest *self, const access *write)
{
    int64_t bytes = write->object && !write->is_shared ? layout_size(write->object->type) : -1;
    bool is_all = bytes > 0 && bytes <= LARGEST_AGGREGATE && !write->object->is_weak &&
                  write->object->storage != KEYWORD_REGISTER;
    for (const access *each = NULL; is_all && (each = next_access(self->root, each));) {
        for (const access *other = NULL;
             each->object == write->object && (other = next_access(self->root, other));)
            is_all &= other->object == write->object ? other->cell && !other->is_ordered
                                                     : !may_conflict(each, other);
    }
    return is_all;
}

void find_aggregates(nest *self)
{
    for (const access *each = NULL; (each = next_access(self->root, each));) {
        const access *first = next_access(self->root, NULL);
        while (first != each && !(first->writes && first->object == each->object))
            first = next_access(self->root, first);
        if (!each->writes || first != each || !is_aggregate(self, each))
            continue;
        variable *made = new_variable(self, SCALAR_NONE, each->object);
        made->bytes = layout_size(each->object->type);
        for (access *same = self->accesses; same; same = same->next)
            same->aggregate = same->object == each->object ? made : same->aggregate;
    }
}
