/* Choosing which loops of a nest have strips.
 *
 * Each such loop has up to three versions of its body, so on the way to any access there is at most
 * one outer loop, one box and one leaf; and a box's own version has no strips within it. */
#include "optimise/plan/planner.h"

/* In tokens, of a loop whose inner loops would be copied. */
enum { LONGEST_OUTER = 2000 };

typedef struct enclosure {
    surroundings where;
    const loop_plan *outer; /* which has the views */
    bool has_box;
} enclosure;

static bool has_direct_access(const loop_ir *whole)
{
    const access *each = next_access(whole, NULL);
    while (each && !(is_own_shared(each) && each->loop == whole))
        each = next_access(whole, each);
    return each != NULL;
}

static bool has_better_outer_within(const loop_ir *whole)
{
    const loop_ir *inner = whole->inner;
    while (inner &&
           (is_leaf(inner) || !(has_direct_access(inner) || has_better_outer_within(inner))))
        inner = inner->next;
    return inner != NULL;
}

static bool could_be_outer(const loop_ir *whole)
{
    return whole->source->end - whole->source->first <= LONGEST_OUTER &&
           (has_direct_access(whole) || !has_better_outer_within(whole));
}

/* A upc_forall whose body is not understood, or may change its header's values. */
static skipping skipping_for(const node *source, surroundings where)
{
    const nest *header = analyse_header(source, where);
    return header->obstacle.cause ? (skipping){.why_not = header->obstacle}
                                  : plan_skipping(header->root->evolution);
}

static void plan_loop(nest_plan *self, const loop_ir *whole, enclosure around)
{
    loop_plan *made = &self->loops[whole->number];
    bool may_enclose = self->covers_inner_loops && !around.has_box;
    made->loop = whole;
    if (whole->is_in_call)
        return;
    if (is_leaf(whole))
        plan_strips(made, has_shared_access(whole) || !whole->affinity ? SCOPE_LEAF : SCOPE_NONE,
                    around.outer);
    else if (may_enclose && plan_strips(made, SCOPE_BOX, around.outer))
        around.has_box = true;
    else if (may_enclose && !around.outer && could_be_outer(whole) &&
             plan_strips(made, SCOPE_OUTER, NULL))
        around.outer = made->versions != __upc_general ? made : NULL;
    else if (whole->affinity)
        plan_strips(made, SCOPE_NONE, NULL);
    if (around.outer && around.outer != made)
        find_row_lookahead(made, around.outer);
    if (whole->affinity)
        made->skip = skipping_for(whole->source, around.where);
    around.where.is_in_forall |= whole->affinity != NULL;
    for (const loop_ir *inner = whole->inner; inner && self->covers_inner_loops;
         inner = inner->next)
        plan_loop(self, inner, around);
}

/* A loop with one version reads only by its streams. */
static bool has_general_read(const nest_plan *self)
{
    for (const access *each = NULL; (each = next_access(self->nest->root, each));) {
        const loop_plan *its = &self->loops[own_loop_of(each->loop)->number];
        bool is_streamed = its->form != LOOP_UNCHANGED && !(its->versions & __upc_general) &&
                           its->routes[each->number].stream && !its->loop->outer;
        if (each->is_shared && each->reads && !each->is_atomic && !is_streamed)
            return true;
    }
    return false;
}

nest_plan plan_nest(const node *source, surroundings where)
{
    const nest *found = analyse_nest(source, where);
    nest_plan made = {found, .loops = NEW_ARRAY(loop_plan, found->loop_count + 1),
                      .accesses = NEW_ARRAY(access_plan, found->access_count)};
    if (found->obstacle.cause) {
        made.loops->why_not = found->obstacle;
        made.is_open = found->is_free;
        if (loop_parts(source).affinity && !where.is_in_forall)
            made.loops->skip = skipping_for(source, where);
        return made;
    }
    made.covers_inner_loops = !found->root->effects.synchronisation.cause;
    plan_loop(&made, found->root, (enclosure){.where = where});
    if (made.covers_inner_loops) {
        taints known = find_taints(found);
        plan_inspector(&made, &known);
        plan_pipeline(&made, &known);
        plan_deferral(&made);
        made.is_open = made.allows != 0 || has_general_read(&made);
    }
    find_transports(&made);
    return made;
}
