/* What each access of a planned nest costs between hosts, for the report. */
#include "optimise/plan/planner.h"

static const loop_plan *streaming_plan(const nest_plan *self, const access *any)
{
    const loop_plan *found = NULL;
    for (const loop_ir *each = any->loop; each; each = each->outer) {
        const loop_plan *its = &self->loops[each->number];
        if (its->routes &&
            (its->routes[any->number].stream || its->routes[any->number].is_absorbed))
            found = its;
    }
    return found;
}

const route *plain_route(const nest_plan *self, const access *any)
{
    for (const loop_ir *each = any->loop; each; each = each->outer) {
        const route *routes = self->loops[each->number].routes;
        const route *way = routes ? &routes[any->number] : NULL;
        if (way && (way->stream || way->view || way->is_absorbed))
            return way;
    }
    return NULL;
}

static bool is_mine(const expr *part, const void *unused)
{
    (void)unused;
    return part->kind == EXPR_MYTHREAD;
}

/* a[MYTHREAD + n * THREADS], for a static cyclic array. */
static bool is_own_by_index(const stream *any)
{
    const expr *me = poly_find(any->start, is_mine, NULL);
    return me && any->root->kind == EXPR_OBJECT && known_block(any) == 1 && !any->dimensions &&
           rounds_of(any) && poly_rounds(poly_subtract(any->start, poly_atom(me)), 1);
}

/* a[MYTHREAD], where each element of a static array is one block; or a part of that. */
static bool is_own_element(const access *any)
{
    const cell *part = any->cell;
    while (part && part->whole && part->whole->whole)
        part = part->whole;
    const node *element =
        part && part->root && part->root->kind == EXPR_OBJECT ? part->lvalue : NULL;
    return element && node_bare(element->right)->kind == NODE_MYTHREAD &&
           type_threads_factors(element->type) == 0 && type_count(element->type) > 0 &&
           type_has_block(element->type, type_count(element->type));
}

/* Returns TRANSPORTS, with the reason, if its stream cannot have a buffer. */
static transport by_stream(const loop_plan *plan, const access *any, reason *why_not)
{
    const route *way = &plan->routes[any->number];
    const stream *its = way->stream;
    if (way->is_absorbed || its->is_own || is_own_by_index(its))
        return way->is_absorbed ? TRANSPORT_BULK : TRANSPORT_NONE;
    bool is_written = its->uses & (__upc_is_filled | __upc_is_changed);
    if (!(plan->allows & __upc_may_buffer))
        *why_not = plan->loop->effects.synchronisation;
    else if (its->uses & __upc_stays_put)
        *why_not = way->why_unbuffered.cause
                       ? way->why_unbuffered
                       : (reason){.cause = "something else may touch the same elements"};
    else if (its->size->kind == EXPR_CONSTANT && its->size->number > __upc_largest_buffered)
        *why_not = (reason){arena_printf("its elements have over %d bytes", __upc_largest_buffered),
                            "move them with upc_memget"};
    else if (is_written && !(plan->allows & __upc_may_delay))
        *why_not = (reason){.cause = "its array is written, and the loop may end early or wait"};
    else
        return its->dimensions ? TRANSPORT_STRIDED : TRANSPORT_BULK;
    return TRANSPORTS;
}

static void find_transport(nest_plan *self, const access *any)
{
    access_plan *chosen = &self->accesses[any->number];
    if (is_own_element(any) && chosen->transport != TRANSPORT_PIPELINED) {
        chosen->transport = TRANSPORT_NONE;
        return;
    }
    const loop_plan *plan = self->exact ? NULL : streaming_plan(self, any);
    reason why_not = {0};
    transport found = plan ? by_stream(plan, any, &why_not) : TRANSPORTS;
    bool waits = any->is_atomic ? any->fetches : (any->reads && !is_sent(any)) || any->is_ordered;
    bool is_row_in_flight = found == TRANSPORT_BULK && chosen->transport == TRANSPORT_IN_FLIGHT;
    if (found != TRANSPORTS && !is_row_in_flight) {
        bool is_short_row =
            found == TRANSPORT_BULK && chosen->transport == TRANSPORT_CACHED && any->loop->outer;
        chosen->transport = is_short_row ? TRANSPORT_TRIP_PER_ROW : found;
    } else if (!waits) {
        chosen->transport = TRANSPORT_BATCHED;
    } else if (!self->covers_inner_loops) {
        chosen->transport = TRANSPORT_ROUND_TRIP;
        chosen->why_not = self->nest->root->effects.synchronisation;
    }
    if (!chosen->why_not.cause)
        chosen->why_not = why_not;
}

void find_transports(nest_plan *self)
{
    for (const access *each = NULL; (each = next_access(self->nest->root, each));) {
        if (each->is_shared)
            find_transport(self, each);
    }
}
