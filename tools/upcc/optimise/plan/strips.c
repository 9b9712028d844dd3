/* Strip mining: one loop's streams and views, and the versions of its body. */
#include "optimise/plan/planner.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

#include <stdlib.h>

enum { MOST_ITERATIONS = 1 << 30, FEW_ITERATIONS = 16 };

/* Questions about a loop */

bool has_shared_access(const loop_ir *any)
{
    const access *each = next_access(any, NULL);
    while (each && !is_own_shared(each))
        each = next_access(any, each);
    return each != NULL;
}

bool is_leaf(const loop_ir *any)
{
    const loop_ir *inner = any->inner;
    while (inner && !has_shared_access(inner))
        inner = inner->next;
    return !inner;
}

static bool holds_wait(const loop_ir *whole)
{
    for (const access *each = NULL; (each = next_access(whole, each));) {
        for (const loop_ir *inner = each->loop; inner != whole; inner = inner->outer) {
            if (each->reads && (each->is_shared || each->is_ordered) && has_real_exit(inner))
                return true;
        }
    }
    return whole->effects.may_wait;
}

bool may_be_waiting(const loop_ir *any)
{
    return has_real_exit(any) || holds_wait(any);
}

/* Its form */

static bool can_count(const evolution *at)
{
    bool is_all = at->trips.at_least && can_hoist(at, at->trips.at_least);
    for (const induction *each = at->inductions; each && is_all; each = each->next) {
        const variable *counter = each->variable;
        is_all = !each->is_in_header || !counter->object ||
                 (can_hoist(at, poly_expr(each->step)) &&
                  is_visible_at(at->nest, counter->object, at->loop));
    }
    return is_all;
}

/* A jump in a statement expression would belong to another loop in a copy of the header. */
static bool can_copy_header(const node *whole)
{
    const node *body = loop_parts(whole).body;
    for (const token *word = whole->first; word < whole->end; word++) {
        if ((word->kind == KEYWORD_BREAK || word->kind == KEYWORD_CONTINUE) &&
            (word < body->first || word >= body->end))
            return false;
    }
    return true;
}

static reason choose_form(loop_plan *self)
{
    const loop_ir *whole = self->loop;
    const evolution *at = whole->evolution;
    self->form = can_count(at) ? LOOP_COUNTED : LOOP_UNCOUNTED;
    if (!whole->effects.synchronisation.cause)
        self->allows |=
            __upc_may_buffer |
            (self->form == LOOP_COUNTED && !may_be_waiting(whole) ? __upc_may_delay : 0);
    if (self->form == LOOP_UNCOUNTED || whole->effects.jump_out)
        self->allows |= __upc_may_leave;
    if (self->form == LOOP_COUNTED) {
        self->obligations = at->trips.obligations;
        return whole->affinity ? find_ownership(self) : (reason){0};
    }
    if (whole->affinity || self->scope == SCOPE_BOX || !can_copy_header(whole->source))
        return at->trips.why_not.cause ? at->trips.why_not
                                       : (reason){.cause = "its header is too involved"};
    return (reason){0};
}

/* Its routes */

static bool is_within(const node *part, const node *whole)
{
    return part->first >= whole->first && part->end <= whole->end;
}

/* A counted loop's header runs outside its strips, and a box's inner loops run by their extents. */
static bool is_in_strip(const loop_plan *self, const access *any)
{
    for (const loop_ir *each = any->loop; each != self->loop; each = each->outer) {
        if (self->extents[each->number] && !loop_body_holds(each, any->position))
            return false;
    }
    return self->form == LOOP_UNCOUNTED || loop_body_holds(self->loop, any->position);
}

static bool is_linear_by_itself(const access *any)
{
    const cell *unused;
    const loop_ir *within = any->loop;
    if (!within->evolution->trips.at_least && window_of(within, any).cell)
        return true;
    linear_address found = affine_position(within, any, &unused);
    return found.index && find_iteration(found.index);
}

/* What is invariant in a stream's address is not read again. */
static void absorb(loop_plan *self, const access *any, const cell *whole)
{
    if (whole->lvalue->traits & (HAS_WRITE | HAS_CALL))
        return;
    for (const access *each = NULL; (each = next_access(self->loop, each)) != any;) {
        route *way = &self->routes[each->number];
        way->is_absorbed |= is_within(each->at, whole->lvalue);
    }
}

/* Such as the row[i + 1] of a sparse matrix, for which the inner loop has no stream. */
static bool is_inner_bound(const loop_plan *self, const access *any)
{
    const loop_ir *inner = any->loop;
    return inner->outer == self->loop && any->position < inner->body_begin && !any->writes &&
           can_count(inner->evolution) && self->form == LOOP_COUNTED;
}

/* From the last, so that an access comes before those in its address. */
static void find_streams(loop_plan *self, const access *any)
{
    if (!any)
        return;
    find_streams(self, next_access(self->loop, any));
    route *way = &self->routes[any->number];
    if (!any->is_shared || way->is_absorbed || !is_in_strip(self, any))
        return;
    way->why_not = objection_to(any);
    if (way->why_not.cause ||
        (self->scope == SCOPE_OUTER && any->loop != self->loop && !is_inner_bound(self, any)))
        return;
    if (self->form == LOOP_UNCOUNTED)
        find_window(self, any);
    bool is_viewed = self->outer && self->outer->routes[any->number].view;
    if (!way->stream && !(is_viewed && self->form == LOOP_UNCOUNTED))
        find_affine_stream(self, any);
    if (way->stream && way->stream->kind == __upc_affine &&
        !(way->stream->uses & __upc_is_optional))
        absorb(self, any, way->stream_cell);
}

static bool changes_thread_in_own_loop(const access *any)
{
    const cell *unused;
    linear_address found = affine_position(any->loop, any, &unused);
    stream model = {.block = any->cell->block, .start = poly_number(0), .stride = poly_number(1)};
    if (found.index)
        model = (stream){.block = found.block,
                         .start = poly_without(found.index, iteration_of(any->loop)),
                         .stride = poly_coefficient(found.index, iteration_of(any->loop))};
    return !model.stride || changes_thread_often(&(loop_plan){.loop = any->loop}, &model);
}

/* Whether its own loop will have a stream for it that is likely to open, with a guard. One guard
 * is for all of a loop's streams. */
static bool has_own_stream(const access *any)
{
    const loop_ir *within = any->loop;
    bool is_counted = within->evolution->trips.at_least != NULL;
    if (!is_leaf(within) || !is_linear_by_itself(any) ||
        (!is_counted && !window_of(within, any).cell))
        return false;
    for (const access *each = NULL; !within->affinity && (each = next_access(within, each));) {
        bool is_rival = is_counted && is_own_shared(each) && !objection_to(each).cause &&
                        is_linear_by_itself(each);
        if ((each == any || is_rival) && changes_thread_in_own_loop(each))
            return false;
    }
    return true;
}

/* Returns whether one is for an access that has no stream. */
static bool find_views(loop_plan *self)
{
    bool has_irregular = false, is_only_in_place = !(self->allows & __upc_may_buffer);
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        route *way = &self->routes[each->number];
        if (!is_own_shared(each) || way->is_absorbed || objection_to(each).cause ||
            !is_in_strip(self, each) || (way->stream && !(way->stream->uses & __upc_is_optional)) ||
            (each->loop != self->loop && self->scope == SCOPE_OUTER && has_own_stream(each)))
            continue;
        find_view(self, each, is_only_in_place);
        has_irregular |= way->view && !way->stream;
    }
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const route *way = &self->routes[each->number];
        if (way->stream && !way->view)
            way->stream->uses &= ~(unsigned)__upc_is_optional;
    }
    return has_irregular;
}

static bool covers_box(const loop_plan *self)
{
    bool has_inner_stream = false;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const route *way = &self->routes[each->number];
        if (each->loop == self->loop || !is_own_shared(each) || objection_to(each).cause)
            continue;
        if (!way->stream && !way->is_absorbed && is_linear_by_itself(each))
            return false;
        has_inner_stream |= way->stream != NULL;
    }
    return has_inner_stream;
}

/* Its versions */

static bool has_kind(const loop_plan *self, unsigned kind)
{
    const stream *each = self->streams;
    while (each && (each->kind != kind || !each->cell))
        each = each->next;
    return each != NULL;
}

static bool has_optional(const loop_plan *self)
{
    const stream *each = self->streams;
    while (each && !(each->uses & __upc_is_optional))
        each = each->next;
    return each != NULL;
}

/* A loop with no affinity may be short, and then it is better off with general accesses. */
static void choose_versions(loop_plan *self, bool has_irregular)
{
    bool has_views = has_kind(self, __upc_viewed);
    bool has_streams = has_kind(self, __upc_affine) || has_kind(self, __upc_window);
    self->versions = has_views ? __upc_by_views : 0;
    if (has_streams && (!has_views || self->scope == SCOPE_LEAF))
        self->versions |= __upc_by_streams;
    if (!(self->versions & __upc_by_streams) || !self->affinity || !is_always_served(self) ||
        self->scope != SCOPE_LEAF)
        self->versions |= __upc_general;
    if (find_homes(self) && !has_optional(self))
        self->versions |= __upc_by_streams;
    self->allows |= has_irregular ? __upc_prefers_views : 0;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        if (each->is_shared &&
            (each->is_in_call || (each->loop != self->loop && self->scope == SCOPE_OUTER)))
            self->allows |= __upc_encloses;
    }
}

/* A shared value that is read once for them all is read again after a strip's worth. A counter that
 * cannot wrap moves by no more than an int holds. */
static void limit_iterations(loop_plan *self)
{
    const evolution *at = self->loop->evolution;
    int64_t most = self->is_guarded || self->form == LOOP_UNCOUNTED ? __upc_longest_strip
                                                                    : MOST_ITERATIONS,
            step;
    for (const induction *each = at->inductions; each; each = each->next) {
        if (poly_is_number(each->step, &step) && llabs(step) <= MOST_ITERATIONS &&
            llabs(step) * most > INT32_MAX)
            most = INT32_MAX / llabs(step);
    }
    self->most_iterations = expr_word((uint64_t)most);
    const expr *rounds = self->affinity ? expr_convert(SCALAR_U64, expr_threads()) : expr_word(1);
    const load *hoisted = at->loads;
    while (hoisted &&
           !(hoisted->access->is_shared && !hoisted->writer && is_invariant(at, hoisted->address)))
        hoisted = hoisted->next;
    if (hoisted)
        self->most_iterations =
            expr_least(self->most_iterations,
                       expr_binary(EXPR_MULTIPLY, rounds, expr_word(__upc_longest_strip)));
    self->iterations =
        confined(at,
                 self->form == LOOP_COUNTED ? expr_least(at->trips.at_least, self->most_iterations)
                                            : self->most_iterations,
                 self->obligations);
    self->is_exact = self->form == LOOP_COUNTED && at->trips.is_exact && !self->obligations &&
                     !has_active_tests(at);

    /* That costs two more calls, so it is not for an inner loop, which may be short and often run.
     */
    const loop_ir *whole = self->loop;
    self->is_whole = self->is_exact && !hoisted && most >= __upc_longest_part &&
                     (!whole->outer || self->affinity) && !(self->allows & __upc_may_leave) &&
                     !(self->affinity && whole->effects.may_reach_forall);
    if (self->is_whole)
        self->iterations = at->trips.at_least;
}

static bool crosses_small_array(const stream *any)
{
    if (any->kind != __upc_affine || !any->cell || (any->uses & __upc_is_conditional) ||
        any->root->kind != EXPR_OBJECT || poly_is(any->stride, 0))
        return false;
    const int64_t count = type_count(any->root->object->type);
    return count > 0 && count <= (int64_t)FEW_ITERATIONS * (unit.threads ? unit.threads : 1);
}

/* Whether a thread has so few iterations that a loop over each strip would gain less than it costs
 * to compile. */
static bool has_few_iterations(const loop_plan *self)
{
    const stream *each = self->streams;
    while (each && !crosses_small_array(each))
        each = each->next;
    return each && self->is_whole && self->affinity && self->versions == __upc_by_streams;
}

static reason plan_routes(loop_plan *self)
{
    find_streams(self, next_access(self->loop, NULL));
    if (self->scope == SCOPE_BOX && !covers_box(self))
        return (reason){.cause = "its inner loops are not rectangular"};
    bool has_streams = has_kind(self, __upc_affine) || has_kind(self, __upc_window);
    bool wants_views =
        !self->outer && (self->form == LOOP_COUNTED || has_streams || self->scope == SCOPE_OUTER ||
                         has_walk(self) || self->loop->evolution->inductions);
    bool has_irregular = wants_views && find_views(self);
    find_uses(self);
    if (self->form == LOOP_COUNTED && (self->allows & __upc_may_buffer))
        find_predicates(self);
    find_dispensable_views(self);
    choose_versions(self, has_irregular);
    if (self->versions == __upc_general && !self->affinity)
        return (reason){.cause = "none of its accesses is regular enough"};
    if (self->scope == SCOPE_LEAF && self->form == LOOP_COUNTED && first_scattered(self) &&
        may_reorder(self))
        self->allows |= __upc_may_reorder;
    return (reason){0};
}

bool plan_strips(loop_plan *self, loop_scope scope, const loop_plan *outer)
{
    const evolution *at = self->loop->evolution;
    *self = (loop_plan){self->loop, .scope = scope, .outer = outer,
                        .routes = NEW_ARRAY(route, at->nest->access_count),
                        .extents = NEW_ARRAY(const expr *, at->nest->loop_count)};
    reason why_not = choose_form(self);
    if (!why_not.cause && scope == SCOPE_NONE)
        self->versions = __upc_general;
    else if (!why_not.cause)
        why_not = plan_routes(self);
    if (!why_not.cause) {
        choose_steps(self);
        find_guard(self);
        find_bypass(self);
        find_alias_groups(self);
        find_lookahead(self);
        find_row_heads(self);
        limit_iterations(self);
        self->is_stepped = has_few_iterations(self);
        why_not.cause = can_hoist(at, self->iterations) ? NULL : "its indices are too involved";
    }
    if (!why_not.cause)
        return true;
    for (const access *each = NULL; (each = next_access(self->loop, each));)
        self->routes[each->number] = (route){.why_not = self->routes[each->number].why_not};
    *self = (loop_plan){self->loop, .why_not = why_not, .routes = self->routes};
    return false;
}
