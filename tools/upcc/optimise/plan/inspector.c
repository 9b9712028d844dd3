/* Irregular reads of other hosts' memory, kept in flight together.
 *
 * When a read misses the nest's cache, a slice of the nest runs ahead from the next iteration, and
 * asks for what the reads to come will need. An inner loop that only moves along a row is not run:
 * the row is asked for. A value that has yet to arrive is unknown, so each level of indirection
 * takes a pass.
 *
 * Always legal, since a wrong guess costs only time. The slice writes nothing, and does nothing
 * that could fail unless the program is certain to do the same. */
#include "optimise/plan/planner.h"
#include "syntax/atomic.h"

/* In elements, of a row whose end is not known. */
enum { GUESSED_ROW = 16 };

static reason objection_by_taint(unsigned found)
{
    if (found & TAINT_FETCHED)
        return (reason){.cause = "it depends on an atomic's result"};
    if (found & TAINT_OPAQUE)
        return (reason){"it depends on a value that cannot be worked out early, such as rand()'s",
                        "put the indices in an array first"};
    return (reason){0};
}

/* Rows */

/* Of a window that a test keeps below a bound. */
static const expr *length_of(const loop_ir *within, const window *creeping)
{
    const evolution *at = within->evolution;
    for (const loop_test *each = at->tests; each && creeping->direction > 0; each = each->next) {
        const expr *test = each->value;
        lineariser context = {at, .is_by_variables = true};
        int64_t lowest, highest;
        if ((test->kind != EXPR_LESS && test->kind != EXPR_AT_MOST && test->kind != EXPR_UNEQUAL) ||
            !is_invariant(at, test->operands[1]))
            continue;
        const polynomial *now =
            without_slack(linearise(&context, test->operands[0]), &lowest, &highest);
        const polynomial *room = poly_subtract(linearise(&context, test->operands[1]), now);
        if (room && !find_moving(at, poly_add(room, creeping->span.moving)))
            return poly_expr(poly_add(room, poly_number(test->kind == EXPR_AT_MOST)));
    }
    return expr_word(GUESSED_ROW);
}

static prefetch row_at(linear_address start, const polynomial *stride, const expr *count)
{
    const expr *first = expr_make(
        (expr){EXPR_ELEMENT, SCALAR_GLOBAL,
               .operands = {start.root, poly_expr(start.index), start.size, start.block}});
    return (prefetch){first, poly_expr(stride), count, start.size, start.block, NULL};
}

/* What its own loop reads, in terms of the variables on entry; `first` is NULL if that is no row.
 */
static prefetch row_of(const access *any)
{
    const loop_ir *within = any->loop;
    const evolution *at = within->evolution;
    const expr *n = iteration_of(within);
    const cell *unused;
    window creeping = at->trips.at_least ? (window){0} : window_of(within, any);
    if (creeping.cell) {
        const range *span = &creeping.span;
        linear_address start = {
            at->roots[creeping.cell->number],
            poly_add(poly_add(span->moving, span->fixed), poly_number((uint64_t)span->lowest)),
            creeping.cell->size, creeping.cell->block};
        if (!loop_body_holds(within, any->position) && span->lowest > 0)
            start.index = poly_add(span->moving, span->fixed);
        return row_at(start, poly_number((uint64_t)(int64_t)creeping.direction),
                      length_of(within, &creeping));
    }
    linear_address start = affine_position(within, any, &unused);
    const polynomial *stride = poly_coefficient(start.index, n);
    if (!stride)
        return (prefetch){0};
    start.index = poly_without(start.index, n);
    const expr *count = at->trips.at_least ? at->trips.at_least : expr_word(GUESSED_ROW);
    if (has_real_exit(within))
        count = expr_least(count, expr_word(GUESSED_ROW));
    return row_at(start, stride, poly_is(stride, 0) ? expr_word(1) : count);
}

static void add_row(slice *self, const loop_ir *inner, prefetch row)
{
    const prefetch *same = self->prefetches[inner->number];
    while (same &&
           (same->first != row.first || same->stride != row.stride || same->count != row.count))
        same = same->next;
    row.next = self->prefetches[inner->number];
    if (!same)
        self->prefetches[inner->number] = arena_copy(&row, sizeof row);
}

/* Chains */

static bool is_moving_shared_load(const expr *part, const void *context)
{
    return is_shared_load(part, NULL) && !is_invariant(context, part->operands[0]);
}

static bool is_link(const expr *part, const void *context)
{
    const evolution *at = context;
    const expr *next = part->kind == EXPR_VARIABLE ? at->next_values[part->variable->number] : NULL;
    return next && expr_find(next, is_moving_shared_load, at);
}

/* Whether the loop cannot get to its next iteration's read without the value of this one's. */
static bool is_chained(const loop_ir *within, const access *any)
{
    const evolution *at = within->evolution;
    bool is_found = expr_find(at->addresses[any->cell->number], is_link, at) != NULL;
    for (const loop_test *each = at->tests; each && !is_found; each = each->next)
        is_found = expr_find(each->value, is_moving_shared_load, at) != NULL;
    return is_found;
}

/* Choosing */

static bool is_regular_in(const loop_ir *within, const access *any)
{
    const cell *unused;
    return affine_position(within, any, &unused).index != NULL;
}

static bool is_read_ahead(const access *any, const prefetch *row)
{
    const loop_ir *within = any->loop;
    return row->first && (!within->outer || within->affinity || is_regular_in(within->outer, any));
}

static void consider(nest_plan *self, slice *made, const taints *known, const access *any)
{
    access_plan *chosen = &self->accesses[any->number];
    prefetch row = row_of(any);
    if (is_read_ahead(any, &row)) {
        chosen->transport = TRANSPORT_READ_AHEAD;
        return;
    }
    bool is_row = row.first && any->loop->tests_first;
    int at = is_row ? any->loop->begin - 1 : known->positions[any->number];
    unsigned found =
        known->of_control[at] |
        (is_row
             ? taint_of(known, row.first) | taint_of(known, row.count) | taint_of(known, row.stride)
             : taint_of(known, any->cell->address) | taint_of(known, any->cell->size));
    const reason chained = {.cause = "each read decides the next"};
    chosen->why_not = is_chained(self->nest->root, any) ? chained
                      : node_is_bit_field(any->at)      ? objection_to(any)
                                                        : objection_by_taint(found);
    if (chosen->why_not.cause)
        return;
    bool is_search = !is_row && is_chained(any->loop, any);
    chosen->transport = is_search ? TRANSPORT_SEARCH : TRANSPORT_IN_FLIGHT;
    chosen->why_not = is_search ? chained : (reason){0};
    chosen->anchor = own_loop_of(is_row ? any->loop->outer : any->loop);
    if (is_row)
        add_row(made, any->loop, row);
    else
        made->is_wanted[any->number] = true;
}

bool is_sent(const access *any)
{
    return any->update && !any->is_atomic && node_is_owners_update(any->update);
}

void plan_inspector(nest_plan *self, const taints *known)
{
    const loop_ir *root = self->nest->root;
    slice *made = new_slice(self->nest, false);
    bool has_any = false;
    for (const access *each = NULL; (each = next_access(root, each));) {
        if (!each->is_shared || !each->reads || each->is_atomic || is_sent(each))
            continue;
        self->accesses[each->number].transport = TRANSPORT_CACHED;
        if (each->cell && each->type)
            consider(self, made, known, each);
        else
            self->accesses[each->number].why_not.cause = "its address is hidden within the call";
        has_any |= self->accesses[each->number].anchor != NULL;
    }
    if (!has_any)
        return;
    complete_slice(made, known);
    self->hint = made;
}
