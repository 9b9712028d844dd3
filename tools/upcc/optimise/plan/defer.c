/* Queueing a nest's irregular updates, on this host as on others, until it ends.
 *
 * Legal if they return nothing, the nest does not synchronise, and nothing else in it touches their
 * targets, but others that are queued with them. Where two pointers may or may not lead into one
 * object, the library finds out. */
#include "optimise/analyse/alias.h"
#include "optimise/plan/planner.h"
#include "syntax/atomic.h"

enum { MOST_PAIRS = 16 };

/* The library can tell private memory from the heap, but not one private object from another. */
bool separate(const nest *within, const pair **pairs, const access *a, const access *b)
{
    const evolution *at = within->root->evolution;
    const expr *x = hoisted_origin(at, a), *y = hoisted_origin(at, b);
    const expr *anywhere = expr_constant(SCALAR_GLOBAL, 0); /* in the heap */
    x = !x && a->is_shared && !b->is_shared ? anywhere : x;
    y = !y && b->is_shared && !a->is_shared ? anywhere : y;
    if (!x || !y || x == y || (!a->is_shared && !b->is_shared))
        return false;
    int count = 0;
    for (const pair *each = *pairs; each; each = each->next, count++) {
        if ((each->a == x && each->b == y) || (each->a == y && each->b == x))
            return true;
    }
    if (count < MOST_PAIRS)
        *pairs = NEW(pair, x, y, *pairs);
    return count < MOST_PAIRS;
}

/* By which queue an access goes. */
typedef enum deferral { DEFERRAL_NONE, DEFERRAL_MARKED, DEFERRAL_ATOMICS } deferral;

static bool has_called_atomic(const loop_ir *root)
{
    const access *each = next_access(root, NULL);
    while (each && !(each->is_atomic && each->is_in_call && !each->fetches))
        each = next_access(root, each);
    return each != NULL;
}

/* An indefinite view opens between hosts too. */
static bool is_ever_in_place(const nest_plan *self, const access *any)
{
    for (const loop_ir *each = any->loop; each; each = each->outer) {
        const route *routes = self->loops[each->number].routes;
        const route *way = routes ? &routes[any->number] : &(route){0};
        if (way->stream || (way->view && known_block(way->view) <= 0))
            return true;
    }
    return false;
}

static deferral deferral_for(const nest_plan *self, const access *any)
{
    if (any->is_atomic && (any->fetches || (self->exact && self->exact->is_wanted[any->number])))
        return DEFERRAL_NONE;
    if (any->is_atomic && has_called_atomic(self->nest->root))
        return self->exact ? DEFERRAL_NONE : DEFERRAL_ATOMICS;
    bool is_update =
        any->is_atomic || is_sent(any) || (any->update && node_is_word_assignment(any->update));
    return is_own_shared(any) && is_update && (self->exact || !is_ever_in_place(self, any))
               ? DEFERRAL_MARKED
               : DEFERRAL_NONE;
}

/* A pair that turned out not to be apart would stop a pipeline too. */
static bool is_isolated(const nest_plan *self, const deferral chosen[], const access *any,
                        const pair **pairs)
{
    for (const access *other = NULL; (other = next_access(self->nest->root, other));) {
        const pair *before = *pairs;
        if (chosen[other->number] != chosen[any->number] && may_alias(any, other) &&
            (!separate(self->nest, pairs, any, other) || (self->exact && *pairs != before)))
            return false;
    }
    return true;
}

/* Returns whether it had to withdraw one. */
static bool withdraw_one(const nest_plan *self, deferral chosen[], const pair **pairs)
{
    const loop_ir *root = self->nest->root;
    *pairs = self->pairs;
    for (const access *each = NULL; (each = next_access(root, each));) {
        deferral its = chosen[each->number];
        if (its == DEFERRAL_NONE || is_isolated(self, chosen, each, pairs))
            continue;
        for (const access *other = NULL; (other = next_access(root, other));) {
            if (other == each || (its == DEFERRAL_ATOMICS && chosen[other->number] == its))
                chosen[other->number] = DEFERRAL_NONE;
        }
        return true;
    }
    return false;
}

void plan_deferral(nest_plan *self)
{
    const loop_ir *root = self->nest->root;
    deferral *chosen = NEW_ARRAY(deferral, self->nest->access_count);
    for (const access *each = NULL; (each = next_access(root, each));)
        chosen[each->number] = deferral_for(self, each);
    const pair *pairs;
    while (withdraw_one(self, chosen, &pairs)) {}
    self->pairs = pairs;
    for (const access *each = NULL; (each = next_access(root, each));) {
        deferral its = chosen[each->number];
        self->accesses[each->number].is_marked = its == DEFERRAL_MARKED;
        self->allows |= its == DEFERRAL_MARKED    ? __upc_defers_marked
                        : its == DEFERRAL_ATOMICS ? __upc_defers_atomics
                                                  : 0;
    }
}
