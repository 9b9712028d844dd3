/* Prefetching for an outer loop that gathers rows: first where each is recorded to begin, and then
 * its first elements. Otherwise those two miss in series, behind a branch that is often mistaken.
 *
 * Legal if the indices of a later iteration of the strip can be worked out with no fault, though
 * that iteration may never run: from the header's counters, invariants, streams, and elements of
 * views, which are read only within the view's `readable` indices. */
#include "optimise/plan/planner.h"

/* An element of the view that is just the access's number. */
static bool is_plainly_viewed(const route *way, const access *any)
{
    return way->view && !way->round && !way->is_walk && way->view_cell == any->cell;
}

static bool can_foresee(const loop_plan *self, const expr *tree);

static bool can_read_early(const loop_plan *self, const load *any)
{
    const loop_ir *whole = self->loop;
    const access *from = any->access;
    const route *way = &self->routes[from->number];
    if (is_plainly_viewed(way, from))
        return can_foresee(self, whole->evolution->indices[from->cell->number]);
    if (whole->evolution->is_conditional[from->number] || from->loop != whole)
        return false;
    if (from->is_shared)
        return way->stream && !way->view && way->stream_cell == from->cell;

    /* A private address is good only if it is the very one that the program will use. */
    return !any->writer && !whole->effects.noreturn_exits && !may_be_waiting(whole) &&
           can_hoist(whole->evolution, any->address) &&
           !expr_find(any->address, is_shared_load, NULL) && can_foresee(self, any->address);
}

static bool can_foresee(const loop_plan *self, const expr *tree)
{
    const evolution *at = self->loop->evolution;
    if (tree->kind == EXPR_CALL || tree->kind > EXPR_LOAD || !scalar_is_integer(tree->type))
        return false;
    if (tree->kind == EXPR_LOAD)
        return can_read_early(self, tree->load);
    if (tree->kind == EXPR_VARIABLE && is_written_in(tree->variable, self->loop)) {
        const induction *moving = induction_of(at, tree->variable);
        if (!moving || !moving->is_in_header)
            return false;
    }
    bool is_all = tree->operands[0] || can_hoist(at, tree);
    for (int i = 0; is_all && i < MOST_OPERANDS && tree->operands[i]; i++)
        is_all = can_foresee(self, tree->operands[i]);
    return is_all;
}

static bool is_load(const expr *part, const void *unused)
{
    (void)unused;
    return part->kind == EXPR_LOAD;
}

/* An inner loop's tree in its first iteration, in the terms of the loop around it. */
static const expr *on_entry(const expr *const entry[], const expr *tree)
{
    if (tree->kind == EXPR_VARIABLE)
        return entry[tree->variable->number] ? entry[tree->variable->number] : tree;
    const expr *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < MOST_OPERANDS && tree->operands[i]; i++)
        operands[i] = on_entry(entry, tree->operands[i]);
    return expr_with(tree, operands);
}

/* Of the first element that an iteration uses, if that depends on memory; or NULL. */
static const expr *gathered_index(const loop_plan *self, const access *any)
{
    const route *way = &self->routes[any->number];
    const loop_ir *whole = self->loop, *own = any->loop;
    if (!way->view || way->round || way->is_walk || way->stream ||
        (own != whole && own->outer != whole))
        return NULL;
    const expr *index = own->evolution->indices[way->view_cell->number];
    if (!index || (own != whole && expr_find(index, is_load, NULL)))
        return NULL;
    if (own != whole)
        index = on_entry(whole->evolution->entry_values[own->number], index);
    return expr_find(index, is_load, NULL) && can_foresee(self, index) ? index : NULL;
}

static void ask_for_bounds(loop_plan *self, const expr *tree)
{
    const access *from = tree->kind == EXPR_LOAD ? tree->load->access : NULL;
    if (from && is_plainly_viewed(&self->routes[from->number], from)) {
        self->routes[from->number].view->uses |= __upc_is_read_early;
        ask_for_bounds(self, self->loop->evolution->indices[from->cell->number]);
    }
    for (int i = 0; !from && i < MOST_OPERANDS && tree->operands[i]; i++)
        ask_for_bounds(self, tree->operands[i]);
}

/* Rows that are taken in order need none of this. */
static bool gathers(const loop_plan *self)
{
    const access *each = next_access(self->loop, NULL);
    while (each && !(each->loop == self->loop && gathered_index(self, each)))
        each = next_access(self->loop, each);
    return each != NULL;
}

void find_row_heads(loop_plan *self)
{
    const loop_ir *whole = self->loop;
    if (self->scope != SCOPE_OUTER || has_real_exit(whole) ||
        whole->effects.synchronisation.cause || !gathers(self))
        return;
    for (const access *each = NULL; (each = next_access(whole, each));) {
        route *way = &self->routes[each->number];
        way->prefetched = gathered_index(self, each);
        if (way->prefetched)
            ask_for_bounds(self, way->prefetched);
    }
}
