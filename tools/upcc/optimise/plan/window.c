/* Indices that creep through an array, as in a merge: they move by a little or not at all.
 *
 * All that an iteration may use is then within a few elements of what the variables give at its
 * top. One comparison there shows that a private pointer serves for it. Legal as for any stream. */
#include "optimise/plan/planner.h"

enum { WIDEST_WINDOW = 64 };

/* Which way it goes, if it only creeps; otherwise 0. */
static int direction_of(const evolution *at, const expr *atom)
{
    const expr *next = at->next_values[atom->variable->number];
    lineariser context = {at, .is_by_variables = true};
    int64_t lowest, highest;
    if (!next ||
        !poly_equal(without_slack(linearise(&context, next), &lowest, &highest), poly_atom(atom)) ||
        lowest < -WIDEST_WINDOW || highest > WIDEST_WINDOW)
        return 0;
    return highest > 0 ? 1 : lowest < 0 ? -1 : 0;
}

/* Returns the direction, or 0. */
static int split(const evolution *at, const polynomial *index, range *into)
{
    int direction = 0;
    into->fixed = without_slack(index, &into->lowest, &into->highest);
    into->moving = poly_number(0);
    for (const expr *atom; (atom = find_moving(at, into->fixed));) {
        int64_t times;
        int its = direction_of(at, atom);
        if (!poly_is_number(poly_coefficient(into->fixed, atom), &times) || its == 0 ||
            times < -WIDEST_WINDOW || times > WIDEST_WINDOW)
            return 0;
        direction = times < 0 ? -its : its;
        into->moving =
            poly_add(into->moving, poly_multiply(poly_number((uint64_t)times), poly_atom(atom)));
        into->fixed = poly_without(into->fixed, atom);
    }
    return into->fixed && into->highest - into->lowest < WIDEST_WINDOW ? direction : 0;
}

window window_of(const loop_ir *within, const access *any)
{
    const evolution *at = within->evolution;
    for (const cell *part = any->cell; (part = usable_cell(within, any, part));
         part = part->whole) {
        lineariser context = {at, .is_by_variables = true};
        window found = {.cell = part};
        if (!part->root || !is_invariant(at, at->roots[part->number]))
            continue;
        found.direction = split(at, linearise(&context, at->indices[part->number]), &found.span);
        found.obligations = context.obligations;
        if (found.direction != 0)
            return found;
    }
    return (window){0};
}

range *add_range(loop_plan *self, range model)
{
    model.number = self->ranges ? self->ranges->number + 1 : 0;
    model.next = self->ranges;
    return self->ranges = arena_copy(&model, sizeof model);
}

static bool can_test(const evolution *at, const range *any)
{
    return can_hoist(at, poly_expr(any->moving)) && can_hoist(at, poly_expr(any->fixed));
}

/* Its obligations become ranges too. */
static bool add_bounds(loop_plan *self, const obligation *all)
{
    const evolution *at = self->loop->evolution;
    for (; all; all = all->next) {
        range model = {.bounds = all};
        if (split(at, all->value, &model) == 0 || !can_test(at, &model))
            return false;
        const range *same = self->ranges;
        while (same && !(same->bounds && poly_equal(same->bounds->value, all->value) &&
                         same->bounds->highest == all->highest))
            same = same->next;
        if (!same)
            add_range(self, model);
    }
    return true;
}

static bool widen(range *span, const range *more)
{
    int64_t lowest = more->lowest < span->lowest ? more->lowest : span->lowest;
    int64_t highest = more->highest > span->highest ? more->highest : span->highest;
    if (highest - lowest >= WIDEST_WINDOW)
        return false;
    span->lowest = lowest;
    span->highest = highest;
    return true;
}

void find_window(loop_plan *self, const access *any)
{
    const evolution *at = self->loop->evolution;
    window found = window_of(self->loop, any);
    if (!found.cell)
        return;
    stream model = {.kind = __upc_window,
                    .cell = found.cell->type,
                    .root = at->roots[found.cell->number],
                    .size = found.cell->size,
                    .block = found.cell->block,
                    .start = poly_add(found.span.moving, found.span.fixed),
                    .stride = poly_number((uint64_t)(int64_t)found.direction)};
    int64_t block = known_block(&model);
    if ((block > 0 && block < SHORTEST_BLOCK) || !can_hoist(at, model.root) ||
        !can_test(at, &found.span) || !add_bounds(self, found.obligations))
        return;
    stream *made = add_stream(self, model);
    if (made && !made->range) {
        made->range = add_range(self, found.span);
        made->range->model = made;
    }
    if (made && widen(made->range, &found.span))
        self->routes[any->number] = (route){.stream = made, .stream_cell = found.cell};
}
