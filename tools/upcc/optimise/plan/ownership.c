/* Visiting only the iterations of a upc_forall that the thread owns.
 *
 * Legal if the loop is counted and its affinity, which has no effects, is linear. An iteration that
 * is another thread's runs only the header, so any number of them can be skipped at once. If the
 * body may change the counter or the bound, they are skipped afresh after each of the thread's. */
#include "optimise/plan/planner.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

enum { MOST_SKIPPED = 1 << 30, LONGEST_JOINED_BLOCK = 32, SHORTEST_WHOLE_BLOCK = 64 };

/* Pointer arithmetic is exact up to here. */
#define LARGEST_AFFINITY (INT64_C(1) << 42)

static reason follow_affinity(lineariser *context, linear_affinity *found, stream *as_stream)
{
    const evolution *of = context->of;
    const expr *n = iteration_of(of->loop);
    *found = linearise_affinity(context);
    linear_address at = found->at;
    *as_stream = (stream){.kind = __upc_affine,
                          .root = at.root,
                          .size = at.size,
                          .block = at.block,
                          .start = poly_without(at.index, n),
                          .stride = poly_coefficient(at.index, n)};
    if (as_stream->stride && can_hoist(of, at.root) && can_hoist(of, poly_expr(at.index)) &&
        can_hoist(of, at.size) && can_hoist(of, at.block))
        return (reason){0};
    const char *cause = explain_variant(of, of->affinity);
    return (reason){cause ? cause : "its affinity is not linear in its counter",
                    "make the affinity i, i / B or &a[i], for a counter i"};
}

reason find_ownership(loop_plan *self)
{
    lineariser context = {self->loop->evolution, .obligations = self->obligations};
    linear_affinity found;
    stream model;
    reason why_not = follow_affinity(&context, &found, &model);
    if (why_not.cause)
        return why_not;
    self->obligations = context.obligations;
    self->affinity = add_stream(self, model);
    self->affinity->is_own = true;
    self->allows |= __upc_has_affinity | (found.is_integer ? __upc_is_integer_affinity : 0) |
                    (found.is_unsigned ? __upc_is_unsigned_affinity : 0) |
                    (found.is_floored ? __upc_is_floored_affinity : 0);
    return why_not;
}

/* Skipping */

static bool can_step(const evolution *of)
{
    const induction *each = of->inductions;
    while (each && (!each->is_in_header || can_hoist(of, poly_expr(each->step))))
        each = each->next;
    return !each;
}

skipping plan_skipping(const evolution *of)
{
    skipping made = {of, .why_not = of->trips.why_not};
    lineariser context = {of, .obligations = of->trips.obligations};
    linear_affinity found;
    stream at;
    if (!made.why_not.cause)
        made.why_not = follow_affinity(&context, &found, &at);
    if (!made.why_not.cause && !(can_hoist(of, of->trips.at_least) && can_step(of)))
        made.why_not.cause = "its header uses a name that is hidden here";
    if (made.why_not.cause)
        return made;
    const expr *count = expr_least(of->trips.at_least, expr_word(MOST_SKIPPED));
    if (found.is_integer) {
        const expr *is_block =
            expr_binary(EXPR_LESS, expr_binary(EXPR_SUBTRACT, at.block, expr_word(1)),
                        expr_word(MOST_BLOCK_SIZE));
        context.obligations =
            NEW(obligation, found.at.index, 0, LARGEST_AFFINITY, context.obligations);
        at.block = expr_select(is_block, at.block, expr_word(1));
        count = expr_select(is_block, count, expr_word(1));
    }
    const expr *first =
        expr_make((expr){EXPR_ELEMENT, SCALAR_GLOBAL,
                         .operands = {at.root, poly_expr(at.start), at.size, at.block}});
    count = expr_make((expr){EXPR_INTRINSIC, SCALAR_U64, .name = "__upc_others_after",
                             .operands = {confined(of, count, context.obligations), first,
                                          poly_expr(at.stride), at.block}});
    made.count = can_hoist(of, count) ? count : NULL;
    made.why_not.cause = made.count ? NULL : "its header is too involved";
    return made;
}

/* Steps between a strip's iterations */

static bool is_streamed(const loop_plan *self, const node *code)
{
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const route *way = &self->routes[each->number];
        if (way->stream && way->stream_cell->lvalue == code)
            return true;
    }
    return false;
}

static bool sees_counter(const loop_plan *self, const node *code)
{
    bool is_seen = false;
    for (const induction *each = self->loop->evolution->inductions; each; each = each->next)
        is_seen |=
            code->kind == NODE_NAME && each->is_in_header && code->symbol == each->variable->object;
    for (const node *child = code->children; child && !is_seen; child = child->next)
        is_seen = !is_streamed(self, child) && sees_counter(self, child);
    return is_seen;
}

/* A thread's blocks lie end to end, so streams can run on through them all. The counters then jump,
 * which a back end cannot vectorise, so long blocks are joined only if the body does not use those.
 */
void choose_steps(loop_plan *self)
{
    const stream *leader =
        self->allows & __upc_may_reorder ? first_scattered(self) : self->affinity;
    if (!leader)
        return;
    int64_t block = known_block(leader), stride;
    bool is_known = poly_is_number(leader->stride, &stride);
    if (block > 1 && is_known && stride == 1 &&
        (block <= LONGEST_JOINED_BLOCK || self->versions == __upc_general ||
         !sees_counter(self, loop_parts(self->loop->source).body)))
        self->joined_block = block;
    else if (!is_known || block < SHORTEST_WHOLE_BLOCK || stride < -1 || stride > 1)
        self->allows |= __upc_has_period;
}
