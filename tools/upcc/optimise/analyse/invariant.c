/* Questions about an evolution: above all, what stays the same throughout a loop. */
#include "optimise/analyse/alias.h"
#include "optimise/analyse/evolution.h"
#include "source/arena.h"
#include "syntax/inlined.h"
#include "syntax/symbol.h"

const induction *induction_of(const evolution *self, const variable *any)
{
    const induction *each = self->inductions;
    while (each && each->variable != any)
        each = each->next;
    return each;
}

static bool varies(const expr *part, const void *context)
{
    const evolution *self = context;
    switch (part->kind) {
    case EXPR_VARIABLE:
        return is_written_in(part->variable, self->loop) || scalar_is_real(part->type);
    case EXPR_LOAD: return part->load->writer || scalar_is_real(part->type);
    case EXPR_UNKNOWN:
    case EXPR_ITERATION:
    case EXPR_INDUCTION:
    case EXPR_BOUNDED: return true;
    default: return scalar_is_real(part->type);
    }
}

const expr *find_variant(const evolution *self, const expr *tree)
{
    return expr_find(tree, varies, self);
}

static bool is_to_blame(const expr *part, const void *context)
{
    const evolution *self = context;
    if (part->kind == EXPR_LOAD)
        return part->load->writer && is_invariant(self, part->operands[0]);
    return part->kind == EXPR_VARIABLE && part->variable->object &&
           is_written_in(part->variable, self->loop) && !induction_of(self, part->variable);
}

const char *explain_variant(const evolution *self, const expr *tree)
{
    const expr *part = expr_find(tree, is_to_blame, self);
    if (!part)
        return NULL;
    if (part->kind == EXPR_VARIABLE)
        return arena_printf("'%s' does not change by a fixed step",
                            name_as_written(part->variable->object->name));
    return arena_printf("%s may change '%s'", describe_access(part->load->writer),
                        quote(part->load->access->source));
}

bool has_active_tests(const evolution *self)
{
    const variable *each = self->nest->variables;
    while (each && !(each->object && !each->is_transient &&
                     is_written_between(each, self->loop->begin, self->loop->body_begin)))
        each = each->next;
    return each != NULL;
}

bool is_regular(const loop_ir *any)
{
    return any->evolution->trips.is_exact && !any->affinity && !any->effects.jump_out &&
           !any->header_has_exit && !has_active_tests(any->evolution);
}

bool is_shared_load(const expr *part, const void *unused)
{
    (void)unused;
    return part->kind == EXPR_LOAD && part->load->access->is_shared;
}

const symbol *bounding_object(const expr *loaded)
{
    const expr *origin = loaded->operands[0];
    while (origin->kind == EXPR_ELEMENT || origin->kind == EXPR_MEMBER)
        origin = origin->operands[0];
    const symbol *object = origin->kind == EXPR_OBJECT ? origin->object : NULL;
    const member *last = object && object->type->record ? object->type->record->members : NULL;
    while (last && last->next)
        last = last->next;
    bool is_flexible = last && last->type->kind == TYPE_ARRAY && type_count(last->type) <= 0;
    return object && !object->is_weak && !type_is_shared(object->type) && !is_flexible &&
                   object->storage != KEYWORD_EXTERN && !type_has_variable_size(object->type) &&
                   type_is_complete_at(object->type, loaded->load->access->at->first)
               ? object
               : NULL;
}

bool has_real_exit(const loop_ir *any)
{
    return any->effects.jump_out || !any->evolution->trips.at_least;
}

bool may_spin(const loop_ir *any)
{
    return has_real_exit(any) ||
           (any->effects.noreturn_exits && any->effects.weakest_exit != EXIT_BLIND);
}

/* A loop that may be left could be waiting for a shared value to change. */
static bool may_change_in(const expr *part, const void *context)
{
    const loop_ir *outer = context;
    if (part->kind == EXPR_VARIABLE)
        return is_written_in(part->variable, outer);
    if (part->kind == EXPR_OBJECT)
        return !is_visible_at(outer->evolution->nest, part->object, outer);
    return part->kind == EXPR_LOAD && (writer_in(outer, part->load->access) ||
                                       (part->load->access->is_shared &&
                                        (has_real_exit(outer) || outer->effects.noreturn_exits)));
}

bool is_fixed_in(const loop_ir *outer, const expr *tree)
{
    return !expr_find(tree, may_change_in, outer);
}
