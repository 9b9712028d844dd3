/* Telling the library which iterations cannot use a conditional stream, as in
 *
 *     if (i >= w) ... a[i - w] ...
 *
 * so that it fetches nothing for them.
 *
 * Legal if every access of the stream is under one comparison, whose sides are exactly linear in
 * the iteration, and depend on nothing that another thread could change. They have at most 32 bits,
 * so their difference, the *margin*, does not wrap. */
#include "optimise/plan/planner.h"

/* NULL unless all its accesses have the same. */
static const expr *common_predicate(const loop_plan *self, const stream *any)
{
    const expr *common = NULL;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        if (self->routes[each->number].stream != any)
            continue;
        const expr *its = self->loop->evolution->predicates[each->number];
        if (!its || (common && its != common))
            return NULL;
        common = its;
    }
    return common;
}

static bool is_uncertain(const expr *part, const void *unused)
{
    return part->kind == EXPR_BOUNDED || part->kind == EXPR_ITERATION ||
           is_shared_load(part, unused);
}

static bool is_known_beforehand(const evolution *at, const polynomial *any)
{
    return any && !expr_find(poly_expr(any), is_uncertain, NULL) && is_cheap(at, poly_expr(any));
}

static void set_margin(const evolution *at, stream *any, const expr *test)
{
    const expr *lesser = test->operands[0], *greater = test->operands[1];
    if (!scalar_is_integer(lesser->type) || scalar_bits(lesser->type) > 32)
        return;
    lineariser context = {.of = at};
    const polynomial *low = linearise(&context, lesser), *high = linearise(&context, greater);
    const polynomial *margin =
        poly_subtract(poly_subtract(high, low), poly_number(test->kind == EXPR_LESS));
    any->margin = poly_without(margin, iteration_of(at->loop));
    any->margin_stride = poly_coefficient(margin, iteration_of(at->loop));
    if (!context.obligations && is_known_beforehand(at, any->margin) &&
        is_known_beforehand(at, any->margin_stride))
        any->uses |= __upc_has_predicate;
}

void find_predicates(loop_plan *self)
{
    for (stream *each = self->streams; each; each = each->next) {
        const bool may_gain =
            each->kind == __upc_affine && (each->uses & __upc_is_conditional) && !each->is_own;
        const expr *test = may_gain ? common_predicate(self, each) : NULL;
        if (test)
            set_margin(self->loop->evolution, each, test);
    }
}
