/* What a loop's iterations have to do with one another. */
#include "optimise/analyse/alias.h"
#include "optimise/plan/planner.h"
#include "syntax/symbol.h"

/* Reordering, so that a range of a cyclic array is taken a thread at a time.
 *
 * Legal if no iteration uses what another writes, but for integer reductions; the library checks
 * that among streams. The last iteration still comes last, so a variable that each sets before it
 * reads ends with the right value. One failed assertion may be taken for another of the same. */

static bool is_declared_in_body(const loop_ir *whole, const symbol *object)
{
    const node *body = loop_parts(whole->source).body;
    return object->place >= body->first && object->place < body->end;
}

static bool is_carried(const loop_ir *whole, const variable *any)
{
    const occurrence *first = first_occurrence_in(any, whole);
    bool is_reduction = first->reduction != 0;
    for (const occurrence *each = any->latest; each; each = each->earlier)
        is_reduction &= !loop_holds(whole, each->position) || each->reduction == first->reduction;
    return !is_reduction && (first->reads || first->always_in != whole);
}

/* Whether each iteration has an element of its own, which both use. */
static bool are_in_step(const evolution *at, const access *a, const access *b)
{
    if (!a->cell || !b->cell || a->loop != at->loop || a->is_shared || b->is_shared ||
        at->addresses[a->cell->number] != at->addresses[b->cell->number] ||
        a->cell->size != b->cell->size || a->cell->size->kind != EXPR_CONSTANT || !a->type ||
        a->type->kind == TYPE_ARRAY)
        return false;
    lineariser context = {.of = at};
    const polynomial *address = linearise(&context, at->addresses[a->cell->number]);
    int64_t stride, size = (int64_t)a->cell->size->number;
    return poly_is_number(poly_coefficient(address, iteration_of(at->loop)), &stride) &&
           !context.obligations && (stride >= size || stride <= -size);
}

static bool may_depend(const loop_plan *self, const access *write)
{
    if (write->object && write->object->depth > 0 && is_declared_in_body(self->loop, write->object))
        return false;
    bool is_stream = self->routes[write->number].stream != NULL;
    for (const access *other = NULL; (other = next_access(self->loop, other));) {
        bool is_other_stream = self->routes[other->number].stream != NULL;
        bool is_checked = (is_stream || is_other_stream) && (is_stream || !write->is_shared) &&
                          (is_other_stream || !other->is_shared);
        if (!is_checked && may_alias(write, other) &&
            !are_in_step(self->loop->evolution, write, other))
            return true;
    }
    return is_stream && poly_is(self->routes[write->number].stream->stride, 0);
}

bool may_reorder(const loop_plan *self)
{
    const loop_ir *whole = self->loop;
    const evolution *at = whole->evolution;
    const effects *does = &whole->effects;
    if (!(self->allows & __upc_may_delay) || whole->affinity || does->may_reach_forall ||
        does->noreturn_exits > 1 || (does->noreturn_exits == 1 && does->weakest_exit != EXIT_BLIND))
        return false;
    for (const variable *each = at->nest->variables; each; each = each->next) {
        if (each->object && is_written_between(each, whole->body_begin, whole->body_end) &&
            !is_declared_in_body(whole, each->object) && is_carried(whole, each))
            return false;
    }
    for (const access *each = NULL; (each = next_access(whole, each));) {
        if (each->writes && may_depend(self, each))
            return false;
    }
    return true;
}

/* Telling the back end which streams are apart, as it would know of the same arrays in plain C.
 *
 * Legal if only streams touch what a stream writes, or write what one reads; and if the strip is
 * not left by a jump, since a barrier must follow it. Those that may overlap come from one pointer.
 */

static void unite(loop_plan *self, const stream *a, const stream *b)
{
    const stream *first = a->alias_leader, *second = b->alias_leader;
    const stream *leader = first->number < second->number ? first : second;
    for (stream *each = self->streams; each; each = each->next) {
        if (each->alias_leader == first || each->alias_leader == second)
            each->alias_leader = leader;
    }
}

void find_alias_groups(loop_plan *self)
{
    const loop_ir *whole = self->loop;
    bool has_apart = false;
    if (self->scope == SCOPE_OUTER || !(self->allows & __upc_may_delay) ||
        whole->effects.noreturn_exits || (self->is_guarded && self->scope != SCOPE_BOX) ||
        !(self->versions & __upc_by_streams))
        return;
    for (stream *each = self->streams; each; each = each->next)
        each->alias_leader = each;
    for (const access *a = NULL; (a = next_access(whole, a));) {
        const stream *mine = self->routes[a->number].stream;
        if (a->is_shared && !mine && !self->routes[a->number].is_absorbed &&
            loop_body_holds(whole, a->position))
            return;
        for (const access *b = NULL; mine && (b = next_access(whole, b));) {
            const stream *its = self->routes[b->number].stream;
            if (!may_conflict(a, b))
                has_apart |= (a->writes || b->writes) && its != mine && (its || !b->is_shared);
            else if (its)
                unite(self, mine, its);
            else
                return;
        }
    }
    self->is_unaliased = has_apart;
}
