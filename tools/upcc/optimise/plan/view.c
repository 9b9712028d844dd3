/* Elements at any index of one array, by a formula with no test.
 *
 * Legal if the array is invariant, and as for a stream. An inner loop that is not counted has no
 * bound, so there the access is volatile. */
#include "optimise/analyse/alias.h"
#include "optimise/plan/planner.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

#include <stdlib.h>

/* A thread's own part of a cyclic array */

static bool is_operation(const node *bare, token_kind sign)
{
    scalar of = scalar_of(bare->type);
    return bare->kind == NODE_BINARY && bare->at->kind == sign &&
           (of == SCALAR_I64 || of == SCALAR_U64 ||
            (of == SCALAR_I32 && !unit.optimising.signed_wraps));
}

static bool is_threads(const node *expression)
{
    const node *bare = node_bare(expression);
    return bare->kind == NODE_THREADS ||
           (unit.threads && bare->constancy == VALUE_KNOWN && bare->value == unit.threads);
}

/* The x of a[MYTHREAD + x * THREADS], in any order; or NULL. */
static const node *round_in(const cell *element)
{
    const node *sum = node_bare(element->lvalue->right);
    if (!expr_is(element->block, 1) || (element->whole && element->whole->root) ||
        !is_operation(sum, '+'))
        return NULL;
    const node *a = node_bare(sum->left), *b = node_bare(sum->right);
    const node *product = a->kind == NODE_MYTHREAD ? b : b->kind == NODE_MYTHREAD ? a : NULL;
    if (!product || !is_operation(product, '*'))
        return NULL;
    return is_threads(product->right)  ? product->left
           : is_threads(product->left) ? product->right
                                       : NULL;
}

/* Finding one */

enum { FEWEST_IN_BLOCK = 4 };

static bool has_one_round(const stream *view)
{
    const type *array = view->root->kind == EXPR_OBJECT ? view->root->object->type : NULL;
    int64_t block = known_block(view), count = array ? type_count(array) : -1;
    return count > 0 && block > 0 && type_has_block(array, block) &&
           type_compatible_unqualified(type_element(array), view->cell) == VERDICT_YES &&
           count <= block * (unit.threads ? unit.threads : 1);
}

/* Whether it uses each block several times running. */
static bool lingers(const access *any, const route *way)
{
    const cell *which;
    const polynomial *stride =
        poly_coefficient(affine_position(any->loop, any, &which).index, iteration_of(any->loop));
    int64_t step;
    return stride && which == way->view_cell && poly_is_number(stride, &step) && step != 0 &&
           llabs(step) <= known_block(way->view) / FEWEST_IN_BLOCK;
}

/* Through a pointer that is worked out in the loop, as in *d++ = *p++.
 *
 * Legal if only indefinite arithmetic leads to it from a pointer at the top of the loop, and from
 * that to its own next value. Then it stays in one object on one thread, whose offsets the view
 * turns into addresses. */

/* The one pointer that it comes from in that way, or NULL. */
static const expr *walked_from(const expr *pointer)
{
    while (pointer->kind == EXPR_MEMBER ||
           (pointer->kind == EXPR_ELEMENT && expr_is(pointer->operands[3], 0)))
        pointer = pointer->operands[0];
    if (pointer->kind != EXPR_SELECT)
        return pointer;
    const expr *one = walked_from(pointer->operands[1]);
    return one == walked_from(pointer->operands[2]) ? one : NULL;
}

static const expr *walk_origin(const evolution *at, const cell *part)
{
    bool is_pointed_to =
        part->is_pointee || (part->lvalue && (part->lvalue->kind == NODE_INDEX ||
                                              part->lvalue->kind == NODE_DEREFERENCE));
    const expr *address = at->addresses[part->number];
    const expr *origin = is_pointed_to && expr_is(part->block, 0) && !is_invariant(at, address)
                             ? walked_from(address)
                             : NULL;
    if (!origin || origin->type != SCALAR_GLOBAL || !can_hoist(at, origin) ||
        expr_find(origin, is_shared_load, NULL))
        return NULL;
    const expr *next =
        origin->kind == EXPR_VARIABLE ? at->next_values[origin->variable->number] : NULL;
    return is_invariant(at, origin) || (next && walked_from(next) == origin) ? origin : NULL;
}

static const cell *walked_cell(const loop_plan *self, const access *any)
{
    const cell *part = usable_cell(self->loop, any, any->cell);
    while (part && !walk_origin(self->loop->evolution, part))
        part = usable_cell(self->loop, any, part->whole);
    return part;
}

bool has_walk(const loop_plan *self)
{
    const evolution *at = self->loop->evolution;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const cell *part = is_own_shared(each) ? walked_cell(self, each) : NULL;
        if (part && !is_invariant(at, walk_origin(at, part)))
            return true;
    }
    return false;
}

/* As in p = &a[i], p->member, where a[i].member would have a view. */
static bool hides_subscript(const evolution *at, const access *any)
{
    const cell *outermost = any->cell;
    while (outermost->whole)
        outermost = outermost->whole;
    const expr *address = at->addresses[outermost->number];
    return !outermost->root && address->kind == EXPR_ELEMENT && !is_invariant(at, address) &&
           is_invariant(at, address->operands[0]);
}

static void find_walk(loop_plan *self, const access *any)
{
    const cell *part = walked_cell(self, any);
    route *way = &self->routes[any->number];
    if (!part) {
        if (!way->stream && hides_subscript(self->loop->evolution, any))
            way->why_not = (reason){"it goes through a pointer to an element, not a subscript",
                                    "write the subscript in the access, as in a[i] or a[i].member"};
        return;
    }
    way->view = add_stream(self, (stream){.kind = __upc_viewed,
                                          .cell = part->type,
                                          .root = walk_origin(self->loop->evolution, part),
                                          .size = part->size,
                                          .block = part->block,
                                          .start = poly_number(0),
                                          .stride = poly_number(0)});
    way->view_cell = part;
    way->is_walk = true;
}

/* A loop within another's header stays as it is, so it could not renew a copy that it polls. */
static bool may_poll_in_header(const loop_plan *self, const access *any)
{
    bool is_polling = false;
    for (const loop_ir *each = any->loop; each != self->loop; each = each->outer) {
        is_polling |= may_spin(each);
        if (is_polling && !loop_body_holds(each->outer, each->begin))
            return true;
    }
    return false;
}

void find_view(loop_plan *self, const access *any, bool is_only_in_place)
{
    if (may_poll_in_header(self, any))
        return;
    const evolution *at = self->loop->evolution;
    route *way = &self->routes[any->number];
    const cell *part = any->cell;
    for (; (part = usable_cell(self->loop, any, part)); part = part->whole) {
        const expr *root = at->roots[part->number];
        if (root && is_invariant(at, root) && can_hoist(at, root))
            break;
    }
    if (!part)
        find_walk(self, any);
    if (!part || (may_be_waiting(self->loop) && is_invariant(at, at->addresses[any->cell->number])))
        return;
    stream model = {.kind = __upc_viewed,
                    .cell = part->type,
                    .root = at->roots[part->number],
                    .size = part->size,
                    .block = part->block,
                    .start = poly_number(0),
                    .stride = poly_number(0)};
    const node *round = round_in(part);
    if (round) {
        const expr *me = expr_make((expr){EXPR_MYTHREAD, .type = SCALAR_I32});
        model.root = expr_make((expr){EXPR_ELEMENT, SCALAR_GLOBAL,
                                      .operands = {model.root, me, model.size, model.block}});
        model.block = expr_word(0);
    }
    if (is_only_in_place && known_block(&model) != 0)
        return;
    model.uses = has_one_round(&model) ? __upc_has_one_round : 0;
    way->view = add_stream(self, model);
    way->view_cell = part;
    way->round = round;
    way->has_cursor = way->view && self->form == LOOP_COUNTED &&
                      !(model.uses & __upc_has_one_round) && lingers(any, way);
}

/* Doing without a written view, which cannot open between hosts, so that those that are only read
 * may be mirrored. Each of its updates then tests whether it is open.
 *
 * Legal since a general update goes through to a mirror. */

static bool is_plain_update(const route *way, const access *any)
{
    const node *update = any->update;
    return update && !any->is_atomic && update->is_discarded && !way->stream && !way->is_walk &&
           (update->kind == NODE_ASSIGN || update->kind == NODE_STEP) &&
           any->cell == way->view_cell && type_is_arithmetic(way->view->cell);
}

static bool has_mirrorable_view(const loop_plan *self)
{
    const stream *each = self->streams;
    while (each && (each->kind != __upc_viewed || (each->uses & __upc_is_changed)))
        each = each->next;
    return each && (self->allows & __upc_may_buffer);
}

void find_dispensable_views(loop_plan *self)
{
    if (!has_mirrorable_view(self))
        return;
    for (stream *each = self->streams; each; each = each->next)
        each->uses |= each->kind == __upc_viewed ? __upc_may_stay_closed : 0;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const route *way = &self->routes[each->number];
        if (way->view && !is_plain_update(way, each))
            way->view->uses &= ~(unsigned)__upc_may_stay_closed;
    }
}

/* Reading the thread's own block first, where the view is closed.
 *
 * Legal for any read, since it is as relaxed as a general one. It pays if that block is likely to
 * be the thread's only one. */

enum { SHORTEST_HOME = 256 };

static bool is_word_size(const expr *size)
{
    return expr_is(size, 1) || expr_is(size, 2) || expr_is(size, 4) || expr_is(size, 8);
}

bool find_homes(loop_plan *self)
{
    bool has_any = false;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        route *way = &self->routes[each->number];
        const stream *view = way->view;
        way->has_home = view && self->form == LOOP_COUNTED && !way->stream && !each->writes &&
                        each->cell == way->view_cell && type_is_arithmetic(view->cell) &&
                        is_word_size(view->size) && known_block(view) >= SHORTEST_HOME &&
                        (view->root->kind != EXPR_OBJECT || (view->uses & __upc_has_one_round));
        has_any |= way->has_home;
    }
    return has_any;
}

/* Prefetching on this host.
 *
 * Legal if the index of a later iteration of the strip can be worked out with no fault: from the
 * header's counters, invariants, streams, and private reads that the iteration is certain to make.
 */

static bool blocks_lookahead(const expr *part, const void *context)
{
    const loop_plan *self = context;
    const evolution *at = self->loop->evolution;
    if (part->kind == EXPR_VARIABLE) {
        const induction *moving = induction_of(at, part->variable);
        return is_written_in(part->variable, self->loop) && !(moving && moving->is_in_header);
    }
    if (part->kind != EXPR_LOAD)
        return part->kind == EXPR_CALL || scalar_is_real(part->type);
    const access *from = part->load->access;
    const route *way = &self->routes[from->number];
    if (from->is_shared)
        return !way->stream || way->view || way->stream_cell != from->cell;
    return at->is_conditional[from->number] || part->load->writer || from->loop != self->loop;
}

void find_lookahead(loop_plan *self)
{
    const loop_ir *whole = self->loop;
    const evolution *at = whole->evolution;
    if (self->scope != SCOPE_LEAF || has_real_exit(whole) || whole->effects.noreturn_exits ||
        whole->effects.synchronisation.cause)
        return;
    for (const access *each = NULL; (each = next_access(whole, each));) {
        route *way = &self->routes[each->number];
        const expr *index = way->view ? at->indices[way->view_cell->number] : NULL;
        if (index && !way->stream && !way->round && !at->is_conditional[each->number] &&
            can_hoist(at, index) && !expr_find(index, blocks_lookahead, self))
            way->prefetched = index;
    }
}

/* Prefetching past the end of a short inner loop.
 *
 * Legal if the index can be worked out with no fault from any values of some streams, and those
 * have one range that is known to be mapped. */

static const stream *followable_stream(const loop_plan *self, const access *from)
{
    const route *way = &self->routes[from->number];
    const stream *its = from->is_shared && way->stream_cell == from->cell ? way->stream : NULL;
    return its && its->guard == GUARD_BY_RANGE && its->range == self->ranges &&
                   poly_is(its->stride, 1) && (its->uses & __upc_has_fixed_stride) &&
                   its->local_stride == 1
               ? its
               : NULL;
}

/* If so, and the tree reads a stream, `*followed` is one that it reads. */
static bool can_follow(const loop_plan *self, const expr *part, const stream **followed)
{
    if (part->kind == EXPR_CALL || !scalar_is_integer(part->type))
        return false;
    if (part->kind == EXPR_LOAD)
        return (*followed = followable_stream(self, part->load->access)) != NULL;
    bool is_all = part->kind != EXPR_VARIABLE || !is_written_in(part->variable, self->loop);
    for (int i = 0; is_all && i < MOST_OPERANDS && part->operands[i]; i++)
        is_all = can_follow(self, part->operands[i], followed);
    return is_all;
}

void find_row_lookahead(loop_plan *self, const loop_plan *outer)
{
    const evolution *at = self->loop->evolution;
    if (self->scope != SCOPE_LEAF || self->form != LOOP_COUNTED || !self->guard_scope)
        return;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const route *way = &outer->routes[each->number];
        const expr *index = way->view && !way->round ? at->indices[way->view_cell->number] : NULL;
        const stream *followed = NULL;
        if (index && !self->routes[each->number].stream && can_hoist(at, index) &&
            can_follow(self, index, &followed))
            self->routes[each->number].followed = followed;
    }
}
